"""Passwords on a command line, where only the program tells what an argument is."""

import re

from earmark.redact.places import matcher, matcher_before
from earmark.redact.tokens import Span, compiled

_ARGUMENT = r"""(?: "([^"\n]{1,200})" | '([^'\n]{1,200})' | ([^\s"'`|<>&;-][^\s"'`]{0,200}) )"""
_next_word = matcher(rf"[ =]? {_ARGUMENT}")
# With a space after its `-p`, such a program asks for the password.
_attached_word = matcher(_ARGUMENT)
_after_user = matcher(
    r"""[ =]? (?: "[^\s:%"]{0,99}[:%]([^"\n]{1,200})" | '[^\s:%']{0,99}[:%]([^'\n]{1,200})'
                | ["']? [^\s:%]{0,99}[:%]([^\s"'`]{1,200}) | \w{1,99},([^\s"'`]{1,200}) )"""
)

# A row is a flag, the programs to which it gives a password, and a matcher for what follows the flag.
_FLAGS = (
    ("--user", "curl", _after_user),
    ("--user", "smbclient", _after_user),
    ("--proxy-user", "curl", _after_user),
    ("--auth", "https?|xh", _after_user),
    ("--body", "secret set", _next_word),
    ("-su", "curl", _after_user),
    ("-u", "curl|lftp", _after_user),
    ("-U", "curl|smbclient|rpcclient", _after_user),
    ("-a", "https?|xh", _after_user),
    ("-a", "(?:redis|valkey)-cli", _next_word),
    ("-p", r"mysql\w*|mariadb[\w-]*|7za?|(?:un)?rar", _attached_word),
    (
        "-p",
        r"sshpass(?= -p)|login(?= -| \S+ -)|mongo(?:sh|dump|restore|export|import)?|twine|cqlsh|useradd",
        _next_word,
    ),
    ("-P", r"sqlcmd|bcp|[io]sql|(?:un)?zip|mosquitto_[ps]ub|ipmitool|ssh-keygen", _next_word),
    ("-N", "ssh-keygen", _next_word),
    ("-w", r"ldap\w+|add-(?:generic|internet)-password", _next_word),
    ("-k", "openssl (?:enc|aes\\S+)", _next_word),
    ("-b", "secret set", _next_word),
)

_READS_PASSWORD = r"(?i)pass[\w-]*-(?:stdin|fd)|passwd(?<!/passwd)|(?-i:-S)\b(?<=sudo -S)|--with-token"
_before_pipe = matcher_before(
    rf"""(?:echo|printf) (?:[ ]-[ne]+ | [ ]["']?%s(?:\\n)?["']?)? [ ] {_ARGUMENT} [ ]?\| [^\n|;&]*"""
)
_here_string = matcher(rf"[^\n<|;]{{0,120}}+ <<<[ ]? {_ARGUMENT}")
_secure_string = matcher_before(rf"SecureString[ ] (?:-String[ ])? {_ARGUMENT} [ ]")

as_argument = matcher(
    rf"""(?: (?<=vault[ ])login[ ] (?!\w+=) (?=\S*\d)
           | (?<=[ ])pass: (?=\S)
           | (?<=ht)passwd (?:[ ]-\w+)*? [ ]-(?: \w*n\w*b\w* | \w*b\w*n\w* ) [ ]\S+[ ]
           | (?<=ht)passwd (?:[ ]-\w+)*? [ ]-\w*b\w* (?:[ ]-\w+)*+ [ ]\S+[ ]\S+[ ]
           | (?<=wpa_)passphrase [ ](?:"[^"\n]{{1,99}}"|\S+)[ ]
           | (?<=change_)password [ ]\S+[ ]
           | (?<=[ ]/p): | (?<=[ ]/user):\S+[ ](?![/*])
    ) {_ARGUMENT}"""
)


def on_standard_input(text: str, at: int) -> Span | None:
    """Match what `echo` or `<<<` hands to a program that reads a password."""
    if not compiled(_READS_PASSWORD).match(text, at):
        return None
    return _before_pipe(text, at) or _here_string(text, at)


def after_flag(text: str, at: int) -> Span | None:
    """Match a flag that gives a password only to certain programs: `curl -u dev:…`, `mysql -p…`."""
    if text.startswith("-AsPlainText", at):
        return _secure_string(text, at)
    command = ""
    for flag, programs, match_value in _FLAGS:
        if not text.startswith(flag, at):
            continue
        command = command or _command_before(text, at) + flag
        found = re.search(rf"\b(?:{programs})(?:\.exe)? ", command)
        if found and (span := match_value(text, at + len(flag))):
            return span
    return None


def _command_before(text: str, at: int) -> str:
    """Return the start of the shell command that goes on at an offset."""
    line = text[max(0, at - 300) : at].replace("\\\n", " ").rpartition("\n")[2]
    return re.split(r" \|\|? |; | && ", line)[-1]
