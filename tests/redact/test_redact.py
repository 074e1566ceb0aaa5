import hashlib
import json
import uuid
from base64 import b64encode
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.secret_kinds import Secret, generate, survives
from earmark.redact import redact

SECRETS = list(generate(0))
FORMS_FILE = Path(__file__).parents[2] / "benchmarks" / "secret_forms.jsonl"
FORMS = [json.loads(line) for line in FORMS_FILE.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("index", range(len(SECRETS)), ids=[secret.kind for secret in SECRETS])
@pytest.mark.parametrize(
    "setting", ["{}", "Gebruik één van deze: {}\nand go on.", "```\r\n{}\r\n```", "İ 🔑 `{}`."]
)
def test_every_kind_of_secret_goes_and_the_text_around_it_stays(index, setting):
    before, after = setting.split("{}")
    for seed in range(3):
        secret = list(generate(seed))[index]
        text = redact(before + secret.text + after)
        assert not survives(secret, text)
        assert text.startswith(before)
        assert text.endswith(after)
        assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("DB_PASSWORD=hunter2 make up", "DB_PASSWORD=[redacted] make up"),
        ("DB_PASS=swordfish", "DB_PASS=[redacted]"),
        ('password = "correct horse battery"', 'password = "[redacted]"'),
        ("db:\n  password: swordfish\n  port: 5432", "db:\n  password: [redacted]\n  port: 5432"),
        ('connect(user="app", password="swordfish")', 'connect(user="app", password="[redacted]")'),
        ('const password: string = "swordfish";', 'const password: string = "[redacted]";'),
        ('if password == "swordfish":', 'if password == "[redacted]":'),
        (f'maps_key = "{"0a" * 16}"', 'maps_key = "[redacted]"'),
        ("My password is hunter2.", "My password is [redacted]."),
        ("**Password:** hunter2", "**Password:** [redacted]"),
        ("Das Passwort ist hunter2", "Das Passwort ist [redacted]"),
        ("数据库密码是hunter2，别改", "数据库密码是[redacted]，别改"),
        ("Пароль: hunter2", "Пароль: [redacted]"),
        ("psql --password swordfish -h db", "psql --password [redacted] -h db"),
        ("sshpass -p swordfish ssh db", "sshpass -p [redacted] ssh db"),
        ("docker login -u dev -p swordfish", "docker login -u dev -p [redacted]"),
        ("amqp://app:p@ss:w0rd@mq.example.com/a@b", "amqp://app:[redacted]@mq.example.com/a@b"),
        ("?password=hunter2&page=2", "?password=[redacted]&page=2"),
        ("DB_PASSWORD=my-Pa55w0rd!", "DB_PASSWORD=[redacted]"),
        ("DB_PASSWORD=open;gate&now=1", "DB_PASSWORD=[redacted]"),
        ("Use SMTP_PASS=Tiger.Lily and go on", "Use SMTP_PASS=[redacted] and go on"),
        ("(with PASSWORD=Pass(word)99)", "(with PASSWORD=[redacted])"),
        ("password: blue moon rising  # prod\nport: 1", "password: [redacted]  # prod\nport: 1"),
        ("Password:\r\nWinter25!zz and go on", "Password:\r\n[redacted] and go on"),
        ("The password is swordfish.", "The password is [redacted]."),
        ("postgres://app:Zebra8/Stripes@db/shop", "postgres://app:[redacted]@db/shop"),
        (f"/weather?q=1&appid={'9f' * 16}&lang=en", "/weather?q=1&appid=[redacted]&lang=en"),
        ("echo 'a b c' | docker login --password-stdin", "echo '[redacted]' | docker login --password-stdin"),
        ("sqlcmd -U sa -P swordfish -d shop", "sqlcmd -U sa -P [redacted] -d shop"),
        ("API_TOKEN=" + "a1" * 400 + " next", "API_TOKEN=[redacted] next"),
    ],
    ids=lambda text: text[:30],
)
def test_only_the_value_is_taken_out(text, left):
    assert redact(text) == left


@pytest.mark.parametrize(
    "text",
    [
        f"commit {hashlib.sha1(b'a').hexdigest()}",
        f"image@sha256:{hashlib.sha256(b'a').hexdigest()}",
        f'"integrity": "sha512-{b64encode(hashlib.sha512(b"a").digest()).decode()}"',
        f"cache key: {hashlib.md5(b'a').hexdigest()}",
        f"Fix the token {hashlib.sha1(b'a').hexdigest()[:9]} broke",
        f"session {uuid.uuid5(uuid.NAMESPACE_DNS, 'a')}",
        "src/main/java/com/shop/AbstractOAuth2TokenRefresherFactoryBean.java",
        "/var/folders/zz/Xk3Jq9LmN2pQr7StUv4WxYz8AbCd0EfG/T/out",
        "https://docs.example.com/d/1Xk3Jq9LmN2pQr7StUv4WxYz8AbCd0EfGh5IjK/edit",
        "git@example.com:shop/vat.git and ssh://git@example.com:22/shop",
        "http://localhost:3000/@vite/client",
        "PWD=/home/dev/shop",
        "PRIVATE_KEY=~/.ssh/id_ed25519",
        "password = os.environ['DB_PASSWORD']",
        "login(user, password=password)",
        "password: str",
        "const token = await getToken2();",
        "API_KEY=$OPENAI_API_KEY DB_PASSWORD=${DB_PASSWORD} TOKEN=<your token>",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "Authorization: Bearer $TOKEN",
        "postgres://app:${PASSWORD}@db/shop",
        "max_tokens=10000000 input_tokens: 12345678",
        "Never log the password. The password is required, and the secret is rotated.",
        "The password is wrong, so try again",
        "The password is wrong. Try again",
        'errors = {"password": "Password is required"}',
        "PASS: test_round_2dp",
        "mkdir -p build && mysql -u root -p shop",
        "docker login --password-stdin example.com",
        "The sk-learn-based-classifier-pipeline is fine",
        "A file starts with -----BEGIN PRIVATE KEY----- and must never be committed.",
    ],
)
def test_hashes_ids_paths_code_and_prose_survive(text):
    assert redact(text) == text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_secret_with_a_name_or_a_place_goes(line_end):
    secrets = [Secret("", form["text"], form["secret"]) for form in FORMS if form["secret"]]
    texts = {secret: f"Here it is.\n{secret.text}\nGo on.".replace("\n", line_end) for secret in secrets}
    assert [secret.text for secret, text in texts.items() if survives(secret, redact(text))] == []


def test_what_only_looks_like_a_named_secret_stays():
    look_alikes = [form["text"] for form in FORMS if not form["secret"]]
    assert [redact(text) for text in look_alikes] == look_alikes


def test_a_private_key_that_was_cut_short_still_goes():
    secret = next(secret for secret in SECRETS if secret.kind == "RSA key")
    assert not survives(secret, redact(secret.text[:150]))
    assert not survives(secret, redact(secret.text[-240:]))


PIECES = [
    "password",
    "token",
    "=",
    ": ",
    '"',
    "\\",
    "://",
    "@",
    "[",
    "]",
    "[redacted]",
    " ",
    "\n",
    "a1",
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES) | st.sampled_from([secret.text for secret in SECRETS]) | st.text()))
def test_redacting_twice_is_redacting_once(pieces):
    once = redact("".join(pieces))
    assert redact(once) == once
