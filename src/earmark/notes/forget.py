"""Retracting items, and purging text."""

from collections.abc import Collection

from msgspec import Struct

from earmark.conversation.contents import Contents
from earmark.conversation.items import fact_items
from earmark.model.errors import EarmarkError
from earmark.model.items import Item
from earmark.model.records import PROJECT, Purge, Retraction
from earmark.model.threads import Thread
from earmark.notes import matching
from earmark.project import Project
from earmark.sessions.save import catch_up
from earmark.store import purged_texts
from earmark.store.fold import fold
from earmark.store.masks import MASK

_SHORTEST_PURGE = 4
_LOCATIONS_PER_RECORD = 10_000


class Forgotten(Struct, frozen=True):
    items: list[Item]
    places: int = 0
    """How many occurrences a purge erased."""
    texts: list[str] = []
    """What it erased."""


def forget(
    project: Project,
    *,
    item: str | None = None,
    match: str | None = None,
    thread: Thread | None = None,
    every: bool = False,
    purge: bool = False,
) -> Forgotten:
    """Retract the item with that id or label, or with those words; with `every`, all that have the words."""
    if match is not None and len(match.strip()) < (_SHORTEST_PURGE if purge else 1):
        raise EarmarkError("That text is too short to match safely", way_out="Give more of it")
    if not project.store.path.is_dir() and not (purge and match):  # A session may be waiting with the text.
        raise EarmarkError("Nothing has been saved here", way_out="There is nothing to forget")
    if not purge:
        _find(project.dry_run(), item, match, thread, every=every, purge=False)
    with project.writing():
        found = _find(project, item, match, thread, every=every or purge, purge=purge)
        for owner, items in found:
            retract(project, owner, items)
        items = [one for _, items in found for one in items]
        if not purge:
            return Forgotten(items)
        asked_for = matching.items_called(item or "", items)
        texts = [match] if match else [text for one in asked_for for text in (one.text, one.why)]
        return Forgotten(items, _erase(project, texts), list(filter(_is_long_enough, texts)))


def retract(project: Project, thread: Thread, items: list[Item]) -> None:
    done = {retraction.item for retraction in project.retractions}
    for item in items:
        if item.id not in done:
            where = {"session": item.session, "event": item.event, "span": item.span}
            project.record(Retraction, thread.id, item=item.id, kind=item.kind, **where)


def _find(
    project: Project, item: str | None, match: str | None, thread: Thread | None, *, every: bool, purge: bool
) -> list[tuple[Thread, list[Item]]]:
    """Return what is to be retracted, by thread."""
    current = thread or project.current_thread
    if current:
        catch_up(project, current)
    own = [project.threads.by_id(current.id)] if current else []
    all_threads = list(project.threads)
    if thread:
        scopes = [own]
    elif purge and match:
        scopes = [all_threads]  # A secret must go from every thread.
    else:
        scopes = [own, all_threads]  # DEC labels repeat across threads, so try the current one first.
    for threads in scopes:
        searched = [Contents(project, one) for one in threads]
        found = [(contents, _matches(contents, item, match, purge=purge)) for contents in searched]
        if items := [one for _, items in found for one in items]:
            if item is not None or not every:
                matching.one_meaning(item or match or "", items)
            return [
                (contents.thread, matching.with_their_sources(items, contents)) for contents, items in found
            ]
    if purge and match:
        return []
    what = f"is called {item!r}" if item is not None else "has those words"
    raise EarmarkError(f"No item {what}", way_out="Run `earmark show` to see the items and their ids")


def _matches(contents: Contents, item: str | None, match: str | None, *, purge: bool) -> list[Item]:
    if not purge:
        return (
            matching.find_by_id(item, contents)
            if item is not None
            else matching.find_by_words(match or "", contents)
        )
    stored = fold(contents.snapshots)  # A purge reaches retracted items too.
    if item is not None:
        return matching.find_by_id(item, contents) or matching.find_by_id(item, contents.with_retracted())
    # In the conversation, the mask is enough: the rest of the sentence may still be wanted.
    wanted = " ".join((match or "").lower().split())
    return [
        one for one in [*stored, *fact_items(contents.facts)] if wanted in " ".join(one.text.lower().split())
    ]


def follow_purges(project: Project, texts: Collection[str] = ()) -> bool:
    """Carry out the purges that were fetched or cut short, and erase `texts`. Call it while `writing`.

    This machine may hold the text in places that the purging one never saw, such as its own events.
    """
    if not texts and not project.store.catalog().records_of(Purge):
        return False
    from earmark.store import purge

    pending = purge.pending_purges(project.store)
    if pending or texts:
        project.store.reload(trust_cache=False)
        _erase(project, [*texts, *(purge.text_at(project.store, one) for one in pending)])
    return bool(pending or texts)


def _is_long_enough(text: str) -> bool:
    return len(text.strip(MASK + " ")) >= _SHORTEST_PURGE


def _erase(project: Project, texts: list[str]) -> int:
    from earmark.store import purge
    from earmark.work.cleanup import purge_work

    store, places = project.store, 0
    store.reload(trust_cache=False)
    records = store.catalog().thread_records
    known = {location for record in records if isinstance(record, Purge) for location in record.locations}
    for text in dict.fromkeys(texts):
        if _is_long_enough(text):
            purged_texts.remember(store, text)
            needle = purge.Needle(text)
            found = [location for location in purge.locations_of(store, needle) if location not in known]
            places += len(found) + purge.hide_elsewhere(store, needle)
            for start in range(0, len(found), _LOCATIONS_PER_RECORD):
                project.record(Purge, PROJECT, locations=tuple(found[start : start + _LOCATIONS_PER_RECORD]))
    needles = [purge.Needle(text) for text in texts if len(text.strip(MASK + " ")) >= _SHORTEST_PURGE]
    places += purge_work(project, [needle.spans for needle in needles])
    purge.apply_purges(store)
    return places
