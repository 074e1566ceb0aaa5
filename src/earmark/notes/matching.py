"""Which items somebody means by an id, a label or words quoted from a brief."""

from collections.abc import Iterable

from earmark.conversation.contents import Contents
from earmark.conversation.items import fact_items, message_item
from earmark.conversation.sentences import sentences_of
from earmark.model.errors import AmbiguityError, EarmarkError
from earmark.model.items import Item
from earmark.model.limits import SHORTEST_PREFIX
from earmark.model.messages import Message
from earmark.model.text import one_line

_DECORATION = dict.fromkeys(map(ord, "*`\"“”'‘’\\"))


def items_called(reference: str, items: Iterable[Item]) -> list[Item]:
    """Return those with that id, start of an id, or `DEC-` label."""
    wanted = reference.strip().lower()
    return [
        item
        for item in items
        if (len(wanted) >= SHORTEST_PREFIX and item.id.startswith(wanted))
        or (item.label and f"{item.label.lower()}-".startswith(f"{wanted}-") and wanted.startswith("dec-"))
    ]


def items_with(words: str, items: Iterable[Item]) -> list[Item]:
    """Return those that say exactly that, or else those that have the words."""
    wanted = comparable(words)
    found = [item for item in items if wanted and wanted in comparable(item.text)]
    return [item for item in found if comparable(item.text) == wanted] or found


def one_meaning(words: str, found: list[Item]) -> list[Item]:
    """Return the items that the words found, if they all say the same. Anything else is an error."""
    if not found:
        raise EarmarkError(
            f"No item matches {one_line(words, 80)!r}", way_out="Run `earmark show` to see them"
        )
    if len({comparable(item.text) for item in found}) > 1:
        raise AmbiguityError(
            f"{len(found)} items match {one_line(words, 80)!r}",
            {item.id: f"{item.kind}: {one_line(item.text, 100)}" for item in found},
        )
    return found


def find_by_id(reference: str, contents: Contents, *, facts: bool = True) -> list[Item]:
    stored = stored_by_id(reference, contents) if facts else items_called(reference, contents.items)
    return stored or said_by_id(reference, contents)


def stored_by_id(reference: str, contents: Contents) -> list[Item]:
    """Look among the stored items, and then the facts."""
    return items_called(reference, contents.items) or items_called(reference, fact_items(contents.facts))


def said_by_id(reference: str, contents: Contents) -> list[Item]:
    """Look among the messages, and then their sentences."""
    if len(reference.strip()) < SHORTEST_PREFIX or reference.strip().lower().strip("0123456789abcdef"):
        return []
    messages = contents.conversation()
    sentences = (message_item(m, (one.start, one.end)) for m in messages for one in sentences_of(m))
    return items_called(reference, map(message_item, messages)) or items_called(reference, sentences)


def find_by_words(words: str, contents: Contents, *, facts: bool = True) -> list[Item]:
    """Look among the notes, then the facts, then the sentences of the conversation."""
    notes = [item for item in contents.items if item.noted]
    return (
        items_with(words, notes)
        or items_with(words, fact_items(contents.facts) if facts else ())
        or sentences_with(words, contents.conversation())
        or items_with(words, contents.items)
    )


def with_their_sources(items: list[Item], contents: Contents) -> list[Item]:
    """Add the sentences that a rule quotes or a note copies, or it would live on in the conversation."""
    notes = [item for item in items if item.noted]
    messages = contents.conversation() if notes else []
    prompts = [message for message in messages if message.is_users]
    sources = []
    for note in notes:
        if note.kind == "rule":
            sources += sentences_with(note.text, prompts)
        else:
            found = sentences_with(note.text, messages)
            sources += [one for one in found if comparable(one.text) == comparable(note.text)]
    return items + sources


def sentences_with(words: str, messages: Iterable[Message]) -> list[Item]:
    """Return as an item each shortest run of sentences that has the words."""
    wanted, found = comparable(words), []
    for message in messages:
        if not wanted or wanted not in comparable(message.text):
            continue
        sentences, first = sentences_of(message), 0
        for last in range(len(sentences)):
            # Going back from each sentence finds the shortest run, and never far.
            for start in range(last, first - 1, -1):
                text = comparable(" ".join(one.text for one in sentences[start : last + 1]))
                if wanted in text:
                    found.append(message_item(message, (sentences[start].start, sentences[last].end)))
                    first = last + 1
                    break
                if len(text) > len(wanted) + len(sentences[last].text):
                    break
    return found


def comparable(text: str) -> str:
    """Return the text without what quoting it may change: case, spacing, quote marks and Markdown."""
    return " ".join(text.translate(_DECORATION).casefold().split()).strip("-.。 ")
