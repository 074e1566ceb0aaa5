"""Secrets that their own shape gives away: an issuer's prefix, or a long random run."""

import re
from functools import cache

Span = tuple[int, int]
"""The start and end of a secret in a text."""

compiled = cache(re.compile)
"""Compiles a pattern when it is first needed, and finds it again quicker than `re` does."""

# Tried only around long words, so their number costs next to nothing.
_ISSUER_PATTERNS = (
    r"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter, Langfuse
    r"sk[-_][A-Za-z0-9]{20,}",
    r"[sr]k_(?:live|test|prod)_\w{10,}|whsec_[\w+/]{20,}",  # Stripe
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}",
    r"gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-[\w-]{20,}(?:\.\w\w\.\w+)?|GR1348941[\w-]{20,}",  # GitLab
    r"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}|1//0[\w-]{30,}",  # Google
    r"xox[a-z](?:\.xox[a-z])?-\d[\w-]{10,}|xapp-\d[\w-]{10,}",  # Slack
    r"eyJ[\w-]{8,2000}+={0,2}\.[\w-]{8,}+={0,2}\.[\w.-]*[\w-]",  # JSON Web Token
    r"SG\.[\w-]{20,24}\.[\w-]{30,}",  # SendGrid
    r"(?:SK|AC)[a-z0-9]{32}\b",  # Twilio
    r"[0-9a-z]{32}-us\d\d?\b|key-[0-9a-z]{32}\b",  # Mailchimp, Mailgun
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}",  # Discord
    r"(?<=\d{8}:)[\w-]{35}(?![\w-])",  # Telegram
    r"(?:pypi-Ag|sq0[a-z]{3}-|dckr_pat_|sntry[su]_|ops_eyJ|ATATT3|AGE-SECRET-KEY-1|PMAK-|NRAK-)[\w+/=-]{20,}",
    r"(?:hv[sbr]|dp\.(?:pt|st|sa|ct))\.[\w.-]{20,}[\w-]",  # Vault, Doppler
    r"(?:npm|hf|gsk|r8|sbp|glsa|figd|rubygems|lin_api|do[opr]_v1|shp(?:at|ss|ca|pa)|lsv2_(?:pt|sk)|nfp|ntn)_"
    r"[A-Za-z0-9]{30,}\w*",
    r"(?:xai|pplx|nvapi|tvly|xkeysib|pul)-[A-Za-z0-9]{30,}[\w-]*",
    r"(?:sb_secret_|pscale_(?:tkn|pw)_|tskey-[a-z]{3,8}-)[\w-]{20,}",
    r"dapi[0-9a-f]{32}\b|AKC[A-Za-z0-9]{20,}|AP[\dA-F](?=[A-Z]{0,20}[a-z])(?=[A-Za-z]{0,24}\d)[A-Za-z0-9]{22,}",
)
_LONG_WORD = b"x" * 20
# Turns each small letter into "a", each capital into "A" and each digit into "0".
_CLASSES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", b"a" * 26 + b"A" * 26 + b"0" * 10
)
# These turn each character into "x" or a space. A run is one or more words joined by slashes or dots.
_WORD_MASK = bytes(ord("x" if kind in b"aA0_-+" else " ") for kind in _CLASSES)
_RUN_MASK = bytes(ord("x" if kind in b"aA0_-+/." else " ") for kind in _CLASSES)
_PUBLIC_LABEL = r"(?i)(?:sha-?\d+|md5|h1|hash|digest|checksum|integrity|ssh-\w+|nistp\d+|base64)\W{0,4}$"


def find_tokens(text: str, ascii_text: bytes) -> list[Span]:
    """Return the spans of the tokens in a text. `ascii_text` has one byte for each of its characters."""
    spans: list[Span] = []
    word_mask = ascii_text.translate(_WORD_MASK) + b" "
    run_mask = b""
    end = 0
    while (start := word_mask.find(_LONG_WORD, end)) >= 0:
        end = word_mask.find(b" ", start)
        if not _may_be_token(ascii_text[start:end]):
            continue
        run_mask = run_mask or ascii_text.translate(_RUN_MASK) + b" "
        start = run_mask.rfind(b" ", 0, start) + 1
        end = run_mask.find(b" ", end)
        # Take in Base64's padding, but not the "=" before a value.
        while ascii_text[end : end + 1] == b"=" and run_mask[end + 1 : end + 2] != b"x":
            end += 1
        issued = [match.span() for match in _issuer_pattern().finditer(text, start, end)]
        spans += issued or _random_run(text, start, end)
    return spans


def looks_random(word: str) -> bool:
    """Return whether a word switches between small letters, capitals and digits as often as chance does."""
    classes = word.encode("ascii", "replace").translate(_CLASSES, b"_-+/=.")
    switches = sum(map(classes.count, (b"aA", b"Aa", b"a0", b"0a", b"A0", b"0A")))
    has_both_cases = min(classes.count(b"a"), classes.count(b"A")) > len(word) / 6
    return has_both_cases and switches > 0.42 * len(classes)


def _may_be_token(word: bytes) -> bool:
    """Return False for most long words, which are names, UUIDs and commit hashes."""
    if len(word) in {36, 40, 64} and not word.strip(b"0123456789abcdef-"):
        return False
    classes = word.translate(_CLASSES).decode()
    return "0" in classes or "aAA" in classes or "A" * 16 in classes or "a" * 20 in classes


def _random_run(text: str, start: int, end: int) -> list[Span]:
    """Return the span of a run if it is random and stands alone. In a path or an address, it is a name."""
    run = text[start:end].rstrip(".")
    if "." in run or run.startswith(("//", "sha1-", "sha256-", "sha384-", "sha512-")):
        return []
    if not looks_random(run):
        return []
    ends_private_key = re.match(r"\s+-----END [A-Z ]*PRIVATE", text[end : end + 40])
    if not (32 <= len(run) <= 512 or ends_private_key):
        return []
    is_folder_or_call_id = re.search(r"(?:^|/)[a-z]{3,}/|^[a-z]+_(?:01)?\w{24}$", run)
    if is_folder_or_call_id or re.search(_PUBLIC_LABEL, text[max(0, start - 16) : start]):
        return []
    return [(start, start + len(run))]


@cache
def _issuer_pattern() -> re.Pattern[str]:
    # In logs and addresses a token may follow `\n` or `%3D` with nothing between.
    return re.compile(
        rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))(?:{'|'.join(_ISSUER_PATTERNS)})", re.ASCII
    )
