"""Making a title or a name out of what somebody said.

The word lists are English. Other languages lose no words, and are only cut to length.
"""

import re
import unicodedata
from itertools import dropwhile

from earmark.model.threads import slug

_GREETINGS = (
    "hi|hello|hey|good morning|good afternoon|good evening|how are you|are you there|there(?=[,.!]|$)"
    "|thanks|thank you|ok|okay|alright|so|well|hm+|yes|yeah|please|continue(?=[,.!]|$)|go on(?=[,.!]|$)"
)
_OPENING = rf"(?i)(?:(?:{_GREETINGS})(?:[\s,.!?]+|$))*"
_ADDRESS = r"\w+://\S*"
_SENTENCE_END = r"(?<=[.!?؟])\s+|(?<=[。！？])|\n"
_CLAUSE_END = r"[.!?,;:](?:\s|$)|[。！？，、；：]"
_FILLERS = (
    "a an the i im id ive we you me us my our your it its this that these those there is are was were be "
    "been am do does did have has had can could would should will shall lets let please just now ok okay "
    "so some want need like think seem seems"
)
_JOINING_WORDS = "a an the and or but of to in on at by for from with as into about if when then than"
_NAME_WORDS = 5
_UNSPACED_NAME_LENGTH = 20
_SHORTEST_UNSPACED_REQUEST = 12  # bytes
_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop", "HEAD")


def is_request(prompt: str) -> bool:
    """Return whether a prompt says what the work is. A bare command, a number or a greeting does not."""
    text = re.sub(r"^/\S+|" + _ADDRESS, "", _without_greeting(prompt))
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    if len(words) == 1 and _is_unspaced(words[0]):
        return len(words[0].encode()) >= _SHORTEST_UNSPACED_REQUEST
    return len(words) > 1


def is_topic_branch(branch: str) -> bool:
    return any(map(str.isalpha, branch)) and branch not in _DEFAULT_BRANCHES


def title_of_branch(branch: str) -> str:
    """Return "Round vat" for `fix/round-vat`, or the whole name if its last part has no word."""
    words = re.sub("[-_]+", " ", branch.rpartition("/")[2]).strip()
    return words[0].upper() + words[1:] if any(map(str.isalpha, words)) else branch


def title_of_request(request: str) -> str:
    """Return a request without its greeting. Addresses are cut short, as they would fill the line."""
    return _with_short_addresses(_without_greeting(request))


def sentences_in(text: str) -> list[str]:
    """Return the sentences and lines of a short text that hold a word, without Markdown's marks."""
    text = _with_short_addresses(re.sub(r"\*\*|(?<!`)`(?!`)", "", text))
    parts = (part.strip(" \t#*_>-") for part in re.split(_SENTENCE_END, text))
    return [part for part in parts if any(map(str.isalpha, part)) and not part.startswith("```")]


def name_of_title(title: str) -> str:
    """Return a title's first words as a name. Where it is cut, it does not end in "for" or "the"."""
    name = slug(title)
    is_cut = name != slug(title, words=len(title), length=len(title))
    return "-".join(_without_loose_end(name.split("-"))) if is_cut else name


def name_of_request(request: str) -> str:
    """Return `fix-rounding-of-totals` for "OK, can you fix the rounding of the totals? They are off."."""
    words: list[str] = []
    for end in re.finditer(_CLAUSE_END + "|$", request[:400]):
        words = telling_words(request[: end.end()])
        if len(words) > 2 or any(len(word) > 3 and _is_unspaced(word) for word in words):
            break
    name = slug(" ".join(words), words=_NAME_WORDS)
    if _is_unspaced(name):
        name = slug(name, length=_UNSPACED_NAME_LENGTH)
    return "-".join(_without_loose_end(name.split("-")))


def telling_words(text: str) -> list[str]:
    """Return the words of a text that a name may keep, spelled as in a name."""
    plain = re.sub(_ADDRESS, "", _without_greeting(text))
    fillers, joining = {"", *_FILLERS.split()}, _JOINING_WORDS.split()
    words = slug(plain, words=len(plain), length=len(plain)).split("-")
    return list(dropwhile(joining.__contains__, (word for word in words if word not in fillers)))


def _without_greeting(text: str) -> str:
    return re.sub(_OPENING, "", text, count=1)


def _with_short_addresses(text: str) -> str:
    """Return the text with a link's words in place of the link, and of a bare address only the host."""
    text = re.sub(r"\[([^\[\]]+)\]\([^()\s]+\)", r"\1", text)
    return re.sub(r"https?://([^/\s]+)/\S+", r"\1/…", text)


def _without_loose_end(words: list[str]) -> list[str]:
    while len(words) > 1 and words[-1] in _JOINING_WORDS.split():
        words = words[:-1]
    return words


def _is_unspaced(text: str) -> bool:
    """Return whether the text is in a script that puts no spaces between words."""
    scripts = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
    return not text.isascii() and any(unicodedata.name(c, "").startswith(scripts) for c in text)
