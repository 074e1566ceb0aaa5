"""YAML in front matter, settings and indexes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from earmark.model.limits import NESTING, too_deep

if TYPE_CHECKING:
    from ruamel.yaml import YAML

_FENCE = re.compile(r"^(?:---+|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"\s*[\w\"'-]+\s*:")
_HEADING = re.compile(r"^#{2,6} ", re.MULTILINE)
# The parser takes seconds for so many characters. Only an index, which is edited in place, grows.
_LONGEST = {"base": 65_536, "rt": 500_000}
_TOO_DEEP = f"it is nested over the limit of {NESTING} levels"


@contextmanager
def parser(kind: str, text: str) -> "Iterator[YAML]":
    """Yield a YAML parser, and turn whatever is wrong with the document into a one-line ValueError."""
    if too_deep(text.encode()):  # The parser would be slow to find that out for brackets.
        raise ValueError(_TOO_DEEP)
    if len(text) > _LONGEST[kind]:
        raise ValueError(f"it is over the limit of {_LONGEST[kind]:,} characters of YAML")
    from ruamel.yaml import YAML
    from ruamel.yaml.composer import MaxDepthExceededError
    from ruamel.yaml.error import YAMLError

    yaml = YAML(typ=kind, pure=True)
    yaml.max_depth = NESTING + 1  # It counts the innermost value as a level.
    try:
        yield yaml
    except (MaxDepthExceededError, RecursionError) as error:
        raise ValueError(_TOO_DEEP) from error
    except (YAMLError, AssertionError, TypeError, LookupError) as error:
        raise ValueError(str(getattr(error, "problem", None) or error).split("\n")[0]) from error


def load(text: str) -> Any:
    """Parse YAML with every scalar as a string, so that `08` and `no` stay as they were written."""
    with parser("base", text) as yaml:
        return yaml.load(text)


def cut_front_matter(text: str) -> tuple[str, str]:
    """Return the front matter and the rest. Text may lie above it, and its closing line may be missing."""
    heading = _HEADING.search(text)
    end = heading.start() if heading else len(text)
    opening = _FENCE.search(text, 0, end)
    if not opening or not _KEY.match(text, opening.end()):
        return "", text
    closing = _FENCE.search(text, opening.end(), end)
    stop, rest = closing.span() if closing else (end, end)
    return text[opening.end() : stop], text[: opening.start()] + text[rest:]


def read_front_matter(text: str) -> dict[str, tuple[str, str]]:
    """Return each key's value, if that is a scalar, and its source lines. Aliases are never expanded."""
    with parser("base", text) as yaml:
        mapping = yaml.compose(text)
    if mapping is None or mapping.id != "mapping" or any(key.id != "scalar" for key, _ in mapping.value):
        raise ValueError("it is not a list of keys and values")
    ends = [key.start_mark.index for key, _ in mapping.value[1:]] + [len(text)]
    return {
        key.value: (value.value if value.id == "scalar" else "", text[key.start_mark.index : end].strip())
        for (key, value), end in zip(mapping.value, ends, strict=True)
    }
