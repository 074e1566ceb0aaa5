"""Made-up secrets of many kinds, generated on each run so that none lies in the repository."""

import base64
import json
import random
import string
import uuid
from collections.abc import Iterator
from typing import NamedTuple

ALNUM = string.ascii_letters + string.digits
URLSAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


class Secret(NamedTuple):
    kind: str
    text: str
    """As someone would paste it."""
    value: str
    """The part that must not survive."""


def generate(seed: int) -> Iterator[Secret]:
    chance = random.Random(seed)

    def some(count: int, alphabet: str = ALNUM) -> str:
        return "".join(chance.choices(alphabet, k=count))

    def encoded(data: str) -> str:
        return base64.urlsafe_b64encode(data.encode()).decode().rstrip("=")

    def password() -> str:
        return some(7, string.ascii_lowercase) + some(2, string.digits) + some(1, "!#%^+") + some(4)

    def pem(label: str, newline: str = "\n") -> tuple[str, str]:
        body = newline.join([*(some(64, BASE64) for _ in range(5)), some(22, BASE64) + "=="])
        return f"-----BEGIN {label}-----{newline}{{}}{newline}-----END {label}-----", body

    tokens = {
        "Anthropic": "sk-" + f"ant-api03-{some(93, URLSAFE)}AA",
        "OpenAI": f"sk-{some(20)}T3Blbk" + f"FJ{some(20)}",
        "OpenAI project": f"sk-proj-{some(120, URLSAFE)}",
        "OpenRouter": f"sk-or-v1-{some(64, HEX)}",
        "DeepSeek": f"sk-{some(32, HEX)}",
        "Groq": f"gsk_{some(52)}",
        "xAI": f"xai-{some(80)}",
        "Hugging Face": f"hf_{some(34, string.ascii_letters)}",
        "Google API": f"AIza{some(35, URLSAFE)}",
        "Google OAuth token": f"ya29.{some(100, URLSAFE)}",
        "Google client secret": f"GOCSPX-{some(28, URLSAFE)}",
        "AWS key id": f"AKIA{some(16, UPPER)}",
        "AWS temporary key id": f"ASIA{some(16, UPPER)}",
        "GitHub": f"ghp_{some(36)}",
        "GitHub app": f"ghs_{some(36)}",
        "GitHub fine-grained": f"github_pat_{some(22)}_{some(59)}",
        "GitLab": f"glpat-{some(20, URLSAFE)}",
        "Slack": f"xoxb-{some(12, string.digits)}-{some(12, string.digits)}-{some(24)}",
        "Stripe": f"sk_live_{some(24)}",
        "Stripe webhook": f"whsec_{some(32)}",
        "Square": f"sq0csp-{some(43, URLSAFE)}",
        "Shopify": f"shpat_{some(32, HEX)}",
        "SendGrid": f"SG.{some(22, URLSAFE)}.{some(43, URLSAFE)}",
        "Mailchimp": f"{some(32, HEX)}-us14",
        "Mailgun": f"key-{some(32, HEX)}",
        "Twilio": f"SK{some(32, HEX)}",
        "Discord": f"M{some(23)}.{some(6)}.{some(27)}",
        "npm": f"npm_{some(36)}",
        "PyPI": "pypi-" + f"AgEIcHlwaS5vcmc{some(80, URLSAFE)}",
        "Docker Hub": f"dckr_pat_{some(27, URLSAFE)}",
        "DigitalOcean": f"dop_v1_{some(64, HEX)}",
        "Databricks": f"dapi{some(32, HEX)}",
        "Vault": f"hvs.{some(90, URLSAFE)}",
        "Artifactory": f"AKC{some(70)}",
        "Linear": f"lin_api_{some(40)}",
        "age": f"AGE-SECRET-KEY-1{some(58, UPPER)}",
        "JWT": f"{encoded(json.dumps({'alg': 'HS256'}))}.{encoded(json.dumps({'sub': some(9)}))}.{some(43)}",
    }
    settings = {
        "Telegram": (some(10, string.digits) + ":{}", "AA" + some(33, URLSAFE)),
        "Slack webhook": (
            f"https://hooks.slack.com/services/T{some(8, UPPER)}/B{some(8, UPPER)}/{{}}",
            some(24),
        ),
        "RSA key": pem("RSA PRIVATE KEY"),
        "OpenSSH key": pem("OPENSSH PRIVATE KEY"),
        "PGP key": pem("PGP PRIVATE KEY BLOCK", "\r\n"),
        "key inside JSON": pem("PRIVATE KEY", "\\n"),
        "AWS secret": ("aws_secret_access_key = {}", some(40, BASE64)),
        "Azure storage": (
            "AccountName=shop;AccountKey={};EndpointSuffix=example.net",
            some(86, BASE64) + "==",
        ),
        "signed address": ("https://files.example.com/a.pdf?sv=2024&sig={}&se=1", some(43) + "%3D"),
        "database address": ("postgres://app:{}@db.example.com:5432/shop", some(12)),
        "address without a user": ("redis://:{}@cache.example.com", some(9, string.ascii_lowercase)),
        "token as a user": ("https://{}@errors.example.com/7", some(32, HEX)),
        "query parameter": ("https://example.com/v1?page=2&api_key={}&q=vat", some(32, HEX)),
        "bearer header": ('curl -H "Authorization: Bearer {}" example.com', some(40, HEX)),
        "basic header": ("Authorization: Basic {}", encoded(f"dev:{password()}")),
        "key header": ("X-Api-Key: {}", some(32, HEX)),
        "cookie": ("Cookie: sid={}; theme=dark", some(26)),
        "environment password": ("export DB_PASSWORD={}", password()),
        "plain-word password": ("PGPASSWORD={} psql shop", some(9, string.ascii_lowercase)),
        "environment token": ("DEPLOY_TOKEN='{}'", some(40, HEX)),
        "UUID as a key": ("HEROKU_API_KEY={}", str(uuid.UUID(int=chance.getrandbits(128)))),
        "JSON field": ('{{"clientSecret": "{}", "id": 7}}', some(32, URLSAFE)),
        "escaped JSON field": ('{{\\"password\\":\\"{}\\"}}', password()),
        "YAML field": ("password: {}", password()),
        "Python assignment": ('SECRET_KEY = "{}"', some(50, ALNUM + "!@#^&*-_=+")),
        "XML element": ("<password>{}</password>", password()),
        "connection string": ("Server=db;User Id=sa;Pwd={};Encrypt=true", password()),
        "npmrc": ("//packages.example.com/:_authToken={}", some(36, HEX)),
        "netrc": ("machine example.com login dev password {}", password()),
        "flag": ("deploy --token {} --region eu", some(32, HEX)),
        "curl user": ("curl -s -u dev:{} https://example.com", password()),
        "mysql flag": ("mysql -u root -p{} shop", password()),
        "SQL": ("CREATE USER app WITH PASSWORD '{}';", password()),
        "sentence": ("the password for staging is {}", password()),
        "unknown issuer": ("{}", some(48)),
    }
    for kind, token in tokens.items():
        yield Secret(kind, token, token)
    for kind, (template, value) in settings.items():
        yield Secret(kind, template.format(value), value)


def survives(secret: Secret, text: str) -> bool:
    """Return whether eight characters in a row of the secret, or all of a shorter one, are still there."""
    pieces = [secret.value[at : at + 8] for at in range(max(1, len(secret.value) - 7))]
    # A piece may also stand outside the secret, as "password" does in `password: mypassword`.
    around = secret.text.replace(secret.value, "\n")
    return any(text.count(piece) > around.count(piece) for piece in pieces)
