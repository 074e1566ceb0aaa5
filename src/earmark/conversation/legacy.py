"""Format 1 stored sentences that it had picked, not excerpts. Where its events are absent, they stand in.

Only the words and their speaker are used. What format 1 took a sentence to be was a guess.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import cast, get_args

from earmark.model.events import StepStatus
from earmark.model.facts import Change, Fact, File, Todo
from earmark.model.items import CustomWord, Item
from earmark.model.messages import Message, Piece, Role
from earmark.model.records import Retraction, Snapshot
from earmark.model.text import one_line


def messages_in(snapshot: Snapshot, items: Iterable[Item], after: Collection[Message]) -> list[Message]:
    """Return the sentences of a snapshot that are still among the thread's `items`, as messages."""
    own = {item.id for item in snapshot.items}
    said = [i for i in items if i.id in own and not i.noted and i.source != "tool" and i.kind != "task"]
    said.sort(key=lambda item: (item.at, item.event, item.span))
    turn = max((message.turn for message in after), default=0)
    messages = []
    for number, (event, group) in enumerate(groupby(said, key=lambda item: item.event), len(after)):
        sentences = list(group)
        question = sentences[0].details.get(CustomWord("question"), "")
        role: Role = "prompt" if sentences[0].source == "user" else "answer" if question else "reply"
        turn += role == "prompt"
        pieces = _pieces(sentences)
        length = pieces[-1][0] + len(pieces[-1][1])
        # Numbers go up in twos, as something may be missing between any two.
        messages.append(
            Message(
                event=event,
                at=sentences[0].at,
                role=role,
                turn=turn,
                number=2 * number,
                pieces=pieces,
                length=length,
                question=question,
            )
        )
    return messages


def facts_in(items: Iterable[Item]) -> list[Fact]:
    """Return the changed files and the to-do list. Format 1 kept its other facts only as sentences."""
    facts: list[Fact] = []
    for item in items:
        event, place, at = item.event, item.span[0], item.at
        if not item.noted and item.kind == "file" and item.status in get_args(Change):
            facts.append(
                File(event=event, place=place, at=at, path=item.text, change=cast(Change, item.status))
            )
        elif not item.noted and item.kind == "task" and item.status in get_args(StepStatus):
            status = cast(StepStatus, item.status)
            facts.append(Todo(event=event, place=place, at=at, text=item.text, status=status))
    return facts


def without_retracted(
    facts: list[Fact], snapshots: Iterable[Snapshot], retractions: Iterable[Retraction]
) -> list[Fact]:
    """Drop the files and steps that were retracted as items of format 1, unless they have changed since.

    They are matched by their text, since format 1 tied them to other events than facts are tied to.
    """
    when = {one.item: one.at for one in retractions if one.kind in ("file", "task")}
    if not when:
        return facts
    items = (item for snapshot in snapshots for item in snapshot.items if not item.noted)
    retracted_at = {item.text: when[item.id] for item in items if item.id in when}
    kept = []
    for fact in facts:
        text = fact.path if isinstance(fact, File) else fact.text if isinstance(fact, Todo) else ""
        if text not in retracted_at or fact.at > retracted_at[text]:
            kept.append(fact)
    return kept


def inferred_texts(snapshots: Iterable[Snapshot]) -> Iterator[str]:
    """Yield the sentences that format 1 inferred, which its exports put under headings by guesswork."""
    for item in (item for snapshot in snapshots for item in snapshot.items if not item.noted):
        if item.kind == "document":
            title = one_line(item.details.get(CustomWord("title")) or item.text.partition("\n")[0], 120)
            yield f"{title} (`earmark show {item.id}`)"
        else:
            yield item.text


def _pieces(sentences: list[Item]) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    end = -1
    for item in sentences:
        if item.span[0] < end:
            continue  # The same words were kept twice, as two kinds of item.
        if pieces and item.span[0] - end <= 2:
            pieces[-1] = pieces[-1][0], f"{pieces[-1][1]} {item.text}"
        else:
            pieces.append(
                (max(item.span[0], pieces[-1][0] + len(pieces[-1][1]) + 1 if pieces else 0), item.text)
            )
        end = item.span[1]
    return tuple(pieces)
