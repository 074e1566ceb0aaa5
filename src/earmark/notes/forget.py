"""Retracting items, and purging text."""

from msgspec import Struct

from earmark.model.errors import EarmarkError
from earmark.model.items import Item
from earmark.model.records import PROJECT, Purge, Retraction
from earmark.model.threads import Thread
from earmark.notes.matching import items_called, items_meant, items_with
from earmark.project import Project
from earmark.sessions.save import catch_up
from earmark.store.fold import fold
from earmark.store.masks import MASK
from earmark.threads.names import named

_SHORTEST_PURGE = 4
_LOCATIONS_PER_RECORD = 10_000


class Forgotten(Struct, frozen=True):
    items: list[Item]
    places: int = 0
    """How many occurrences a purge erased."""


def forget(
    project: Project,
    *,
    item: str | None = None,
    match: str | None = None,
    thread: str | None = None,
    every: bool = False,
    purge: bool = False,
) -> Forgotten:
    """Retract the item with that id or label, or with those words; with `every`, all that have the words."""
    if match is not None and len(match.strip()) < (_SHORTEST_PURGE if purge else 1):
        raise EarmarkError("That text is too short to match safely", way_out="Give more of it")
    if not project.store.path.is_dir():
        raise EarmarkError("Nothing has been saved here", way_out="There is nothing to forget")
    if not purge:
        _find(project.dry_run(), item, match, thread, every=every, purge=False)
    with project.writing():
        found = _find(project, item, match, thread, every=every or purge, purge=purge)
        for owner, items in found:
            retract(project, owner, items)
        items = [one for _, items in found for one in items]
        texts = [match] if match else [text for one in items for text in (one.text, one.why)]
        return Forgotten(items, _erase(project, texts) if purge else 0)


def retract(project: Project, thread: Thread, items: list[Item]) -> None:
    done = {retraction.item for retraction in project.retractions}
    for item in items:
        if item.id not in done:
            where = {"session": item.session, "event": item.event, "span": item.span}
            project.record(Retraction, thread.id, item=item.id, kind=item.kind, **where)


def _find(
    project: Project, item: str | None, match: str | None, name: str | None, *, every: bool, purge: bool
) -> list[tuple[Thread, list[Item]]]:
    """The thread in hand is searched first, since labels and common words recur on others."""
    in_hand = named(project, name) if name else project.current_thread
    if in_hand:
        catch_up(project, in_hand)
    first = [project.threads.by_id(in_hand.id)] if in_hand else []
    scopes = (
        [first] if name else [list(project.threads)] if purge and match else [first, list(project.threads)]
    )
    for threads in scopes:
        # A purge reaches retracted items too.
        held = {
            t.id: fold(project.store.snapshots(t.heads), [] if purge else project.retractions)
            for t in threads
        }
        known = [one for items in held.values() for one in items]
        if item is not None:
            found = items_called(item, known) and items_meant(item, known)
        elif purge:
            found = [
                one
                for one in known
                if " ".join((match or "").lower().split()) in " ".join(one.text.lower().split())
            ]
        else:
            found = items_with(match or "", known)
            found = found if every or not found else items_meant(match or "", found)
        if found:
            ids = {one.id for one in found}
            return [(thread, [one for one in held[thread.id] if one.id in ids]) for thread in threads]
    if purge and match:
        return []
    what = f"is called {item!r}" if item is not None else "has those words"
    raise EarmarkError(f"No item {what}", way_out="Run `earmark show` to see the items and their ids")


def follow_purges(project: Project) -> bool:
    """Carry out the purges that were fetched or cut short, if any. Call it while `writing`.

    This machine may hold the text in places that the purging one never saw, such as its own events.
    """
    if not any(isinstance(mark, Purge) for mark in project.store.catalog().marks):
        return False
    from earmark.store import purge

    pending = purge.pending_purges(project.store)
    if pending:
        project.store.reload(trust_cache=False)
        _erase(project, [purge.text_at(project.store, one) for one in pending])
    return bool(pending)


def _erase(project: Project, texts: list[str]) -> int:
    from earmark.store import purge

    store, places = project.store, 0
    store.reload(trust_cache=False)
    marks = store.catalog().marks
    known = {location for mark in marks if isinstance(mark, Purge) for location in mark.locations}
    for text in dict.fromkeys(texts):
        if len(text.strip(MASK + " ")) >= _SHORTEST_PURGE:
            needle = purge.Needle(text)
            found = [location for location in purge.locations_of(store, needle) if location not in known]
            places += len(found) + purge.hide_elsewhere(store, needle)
            for start in range(0, len(found), _LOCATIONS_PER_RECORD):
                project.record(Purge, PROJECT, locations=tuple(found[start : start + _LOCATIONS_PER_RECORD]))
    purge.apply_purges(store)
    return places
