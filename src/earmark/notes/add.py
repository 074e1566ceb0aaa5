"""Turning notes into items, checked against the thread. Nothing is written here."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict, replace

from earmark.conversation.contents import Contents
from earmark.model.errors import EarmarkError
from earmark.model.facts import Answered, Rejected
from earmark.model.items import CLOSED, Details, Item, ItemContent, Kind, Source, random_id
from earmark.model.limits import NOTES_BYTES, refuse_above
from earmark.model.notes import DecisionNote, DiscoveryNote, FileNote, Notes, RuleNote, TaskNote, notes_from
from earmark.model.text import one_line, strip_control_chars
from earmark.notes import matching
from earmark.notes.current import current_notes
from earmark.notes.verify import Verifier
from earmark.project import TICK, Project
from earmark.redact import redact
from earmark.store.labels import Labeller
from earmark.system.encoding import decode_text

_TITLE_LENGTH = 100


class NewNotes(Struct, frozen=True, kw_only=True):
    title: str = ""
    items: list[Item] = []
    closed: list[Item] = []
    """Earlier items that full notes left out, each as a new version."""
    dropped: list[Item] = []
    still_open: list[Item] = []
    """Earlier questions, blockers and tasks that full notes did not settle."""
    failures: list[str] = []


def parse_notes(data: bytes) -> Notes:
    """Read JSON as people and models type it: with comments, trailing commas, or a Markdown fence."""
    refuse_above(NOTES_BYTES, len(data), "The notes")
    from earmark.system.jsonc import JsonText

    try:
        text = re.sub(r"\A```\w*|```\Z", "", decode_text(data, "The notes").strip())
        if not text.strip():
            raise ValueError("there is nothing in them")
        return notes_from(JsonText(text).data)
    except ValueError as error:
        raise EarmarkError(f"The notes are not JSON: {error}", way_out="Give one JSON object") from error


def prepare_notes(
    project: Project,
    contents: Contents,
    notes: Notes,
    *,
    message: str = "",
    session_key: str = "",
    as_of: datetime | None = None,
) -> NewNotes:
    """Return what the notes, and then a `pause -m` message, change. Raise if they cannot be taken.

    `as_of` is when their writer read the thread, if that was not just now. Later notes then stand.
    """
    # Full notes are a model's work, whoever hands them in.
    source: Source = "agent" if notes.is_full else project.note_source
    dropped = _dropped(notes, contents)
    known = [item for item in contents.items if item not in dropped]
    at = as_of or project.after(contents.thread.latest, *(item.at for item in known))
    verifier = Verifier(project, contents)

    written: list[Item] = []
    marked: Details = {"given_as": "message"} if project.note_source == "agent" else {}
    pause_message = ItemContent("stopped", message, details=marked)
    for writer, batch in (source, list(_contents_of(notes))), (project.note_source, [pause_message]):
        note = partial(Item, source=writer, session=session_key, event=random_id(), noted=True)
        for given in batch:
            content = _cleaned(given)
            if not content.text:
                continue
            if given.supersedes:
                replaced = _decision_meant(given.supersedes, known, written, contents)
                content = replace(content, supersedes=replaced.id)
            written.append(note(**asdict(content), id=random_id(), at=at))
            at += TICK

    items = _merged_with_earlier(written, known, verifier)
    closed, still_open = _settled(notes, items, known, at) if notes.is_full else ([], [])
    return NewNotes(
        title=one_line(_clean(notes.title), _TITLE_LENGTH),
        items=items,
        closed=closed,
        dropped=dropped,
        still_open=still_open,
        failures=list(dict.fromkeys(verifier.failures)),
    )


def _contents_of(notes: Notes) -> Iterator[ItemContent]:
    plain: dict[Kind, list[str] | None] = {
        "goal": [notes.goal],
        "summary": [notes.summary],
        "stopped": [notes.stopped],
        "next": notes.next,
        "question": notes.questions,
        "blocker": notes.blockers,
        "dead_end": notes.dead_ends,
        "environment": notes.environment,
    }
    for kind, texts in plain.items():
        yield from (ItemContent(kind, text) for text in texts or ())
    for rule in (RuleNote(note) if isinstance(note, str) else note for note in notes.rules or ()):
        yield ItemContent("rule", rule.text, details={"about": rule.about})
    for file in (FileNote(note) if isinstance(note, str) else note for note in notes.files):
        yield ItemContent("file", file.path, details={"role": file.role})
    for found in (DiscoveryNote(note) if isinstance(note, str) else note for note in notes.discoveries):
        yield ItemContent(
            "discovery", found.text, details={"evidence": found.evidence, "impact": found.impact}
        )
    for choice in (DecisionNote(note) if isinstance(note, str) else note for note in notes.decisions):
        yield ItemContent(
            "decision",
            choice.text,
            why=choice.why,
            rejected=tuple(choice.rejected),
            supersedes=choice.supersedes,
            details={"confidence": choice.confidence or "", "reversibility": choice.reversibility or ""},
        )
    for task in (TaskNote(note) if isinstance(note, str) else note for note in notes.tasks or ()):
        yield ItemContent(
            "task",
            task.text,
            status=task.status or ("blocked" if task.blocked_by else "not-started"),
            tags=tuple(task.tags),
            files=tuple(task.files),
            details={"blocked_by": task.blocked_by, "due": task.due},
        )


def _cleaned(content: ItemContent) -> ItemContent:
    return replace(
        content,
        text=_clean(content.text),
        why=_clean(content.why),
        rejected=tuple(filter(None, map(_clean, content.rejected))),
        tags=tuple(filter(None, map(_clean, content.tags))),
        files=tuple(filter(None, map(_clean, content.files))),
        details={name: _clean(text) for name, text in content.details.items() if text},
    )


def _clean(text: str) -> str:
    return text and redact(strip_control_chars(text)).strip()


def _dropped(notes: Notes, contents: Contents) -> list[Item]:
    """Return the items that `drop` names.

    No note can hide a fact, so only notes and words of the conversation can be dropped.
    """
    wanted = list(filter(str.strip, notes.drop))
    if not wanted:
        return []
    choices = {(fact.session, fact.event) for fact in contents.facts if isinstance(fact, Answered | Rejected)}
    found: list[Item] = []
    for words in wanted:
        meant = matching.find_by_id(words, contents, facts=False)
        meant = meant or matching.find_by_words(words, contents, facts=False)
        droppable = [item for item in meant if (item.session, item.event) not in choices]
        if meant and not droppable:
            raise EarmarkError(
                f"{one_line(words, 80)!r} is the user's answer or refusal, which no note can drop",
                way_out="Note what holds now, or have the user run `earmark forget`",
            )
        found += matching.one_meaning(words, droppable)
    found = matching.with_their_sources(found, contents)
    return list({item.id: item for item in found if (item.session, item.event) not in choices}.values())


def _merged_with_earlier(written: list[Item], known: list[Item], verifier: Verifier) -> list[Item]:
    """Return the items to store.

    Noting the same words again makes a new version of the item, as when a task gets done.
    """
    earlier = {_identity(item): item for item in known if item.noted}
    items: dict[str, Item] = {}
    new_ids: dict[str, str] = {}
    for item in written:
        old = earlier.get(_identity(item))
        is_repeated_rule = old and old.kind == "rule" and item.source == "agent" and old.source != "agent"
        has_new_context = old and "checked" in old.details and not item.details.items() <= old.details.items()
        if old and (old.at > item.at or (is_repeated_rule and not has_new_context)):
            continue  # An agent that repeats a rule does not become its author.
        if item.source == "agent":
            item = verifier.verify(item)
        item = replace(item, supersedes=new_ids.get(item.supersedes, item.supersedes))
        if old:
            new_ids[item.id] = old.id
            item = _updated(old, item)
        earlier[_identity(item)] = items[item.id] = item
    return list(items.values())


def _identity(item: Item) -> tuple[str, str]:
    return item.kind, matching.comparable(item.text) if item.kind == "rule" else " ".join(item.text.split())


def _updated(old: Item, new: Item) -> Item:
    outdated = {"unknown_paths", "given_as"} | (set() if new.status == "blocked" else {"blocked_by"})
    details = {name: text for name, text in old.details.items() if name not in outdated}
    return replace(
        new,
        id=old.id,
        source="user" if old.source == "user" and old.kind != "stopped" else new.source,
        why=new.why or old.why,
        rejected=new.rejected or old.rejected,
        supersedes=old.supersedes if new.supersedes in ("", old.id) else new.supersedes,
        tags=new.tags or old.tags,
        files=new.files or old.files,
        details=details | new.details,
    )


def _settled(
    notes: Notes, items: list[Item], known: list[Item], at: datetime
) -> tuple[list[Item], list[Item]]:
    """Return the earlier items that full notes close, and those that stay open."""
    lists = {"question": notes.questions, "blocker": notes.blockers, "task": notes.tasks}
    repeated = {item.id for item in items}
    closed, still_open = [], []
    for item in current_notes(known):
        if item.id in repeated or item.at > at or item.status == "done":
            continue
        is_replaced = item.source == "agent" and lists.get(item.kind) is not None
        # New steps replace old ones anyway. Closing a person's makes the answer name them.
        if is_replaced or (item.kind == "next" and (not notes.next or item.source == "user")):
            closed.append(replace(item, status=CLOSED, author="", label=""))
        elif item.kind in lists:
            still_open.append(item)
    return closed, still_open


def _decision_meant(words: str, known: list[Item], new: list[Item], contents: Contents) -> Item:
    """Return the decision that `supersedes` names.

    It may be an earlier one of the same notes, by the label that it is about to get.
    """
    labels = Labeller(contents.snapshot_infos).label([*known, *new])
    items = known + [replace(item, label=labels.get(item.id, "")) for item in new]
    decisions = [item for item in items if item.kind == "decision"]
    try:
        found = matching.items_called(words, decisions) or matching.items_with(words, decisions)
        return matching.one_meaning(words, found)[-1]
    except EarmarkError as error:
        raise EarmarkError(f"`supersedes`: {one_line(error.cause)}", way_out=error.way_out) from error
