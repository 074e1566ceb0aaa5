"""Which items somebody means by an id, a label or words quoted from a brief."""

from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.items import Item
from earmark.model.limits import SHORTEST_PREFIX
from earmark.model.text import one_line


def items_called(reference: str, items: list[Item]) -> list[Item]:
    """By id, the start of an id, or `DEC-` label."""
    wanted = reference.strip().lower()
    return [
        item
        for item in items
        if (len(wanted) >= SHORTEST_PREFIX and item.id.startswith(wanted))
        or (item.label and f"{item.label.lower()}-".startswith(f"{wanted}-") and wanted.startswith("dec-"))
    ]


def items_with(words: str, items: list[Item]) -> list[Item]:
    wanted = _plain(words)
    whole = [item for item in items if _plain(item.text) == wanted]
    partly = [item for item in items if wanted and wanted in _plain(item.text)]
    return whole or partly


def items_meant(words: str, items: list[Item]) -> list[Item]:
    """One item, or several that say the same. Anything else is an error."""
    found = items_called(words, items) or items_with(words, items)
    if not found:
        raise EarmarkError(
            f"No item matches {one_line(words, 80)!r}", way_out="Run `earmark show` to see them"
        )
    if len({_plain(item.text) for item in found}) > 1:
        raise AmbiguityError(
            f"{len(found)} items match {one_line(words, 80)!r}",
            {item.id: f"{item.kind}: {one_line(item.text, 100)}" for item in found},
        )
    return found


def _plain(text: str) -> str:
    return " ".join(text.translate(dict.fromkeys(map(ord, "*`\"“”'‘’"))).casefold().split()).strip("-. ")
