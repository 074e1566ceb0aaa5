"""What must hold for any order of records."""

from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from earmark.brief.input import BriefInput, Size
from earmark.brief.render import render
from earmark.model.items import Item
from earmark.model.records import Join, Merge, Name, Refile, Retraction, Snapshot, State, record_id
from earmark.model.threads import info_of
from earmark.notes.current import current_notes
from earmark.store.fold import fold
from earmark.store.threads import Threads

START = datetime(2026, 3, 1, tzinfo=UTC)
THREADS, SESSIONS = st.sampled_from("abcd"), st.sampled_from(["claude:1", "codex:2"])
TIMES = st.integers(0, 5).map(lambda hours: START + timedelta(hours=hours))
ITEM_IDS = st.sampled_from([f"{number:012}" for number in range(8)])
ITEMS = st.builds(
    Item,
    id=ITEM_IDS,
    kind=st.sampled_from(["goal", "rule", "next", "decision", "stopped"]),
    text=st.sampled_from(["Round per line.", "Use Decimal.", "Keep the docs short."]),
    source=st.just("user"),
    at=TIMES,
    noted=st.booleans(),
)
CONTENTS = st.one_of(
    st.tuples(st.just(kind), st.fixed_dictionaries(fields))
    for kind, fields in {
        Snapshot: {
            "trigger": st.just("pause"),
            "items": st.lists(ITEMS, max_size=3).map(tuple),
            "removed": st.lists(ITEM_IDS, max_size=1).map(tuple),
            "labels": st.dictionaries(ITEM_IDS, st.sampled_from(["DEC-001", "DEC-002"]), max_size=1),
        },
        Name: {"name": st.sampled_from(["vat", "tax"]), "by_hand": st.booleans()},
        State: {"status": st.sampled_from(["active", "done"])},
        Merge: {"into": THREADS},
        Join: {"session": SESSIONS},
        Refile: {"session": SESSIONS, "snapshots": st.just(())},
        Retraction: {"item": ITEM_IDS, "kind": st.just("rule")},
    }.items()
)


def record(content, thread, author, at):
    kind, fields = content
    return kind(format=1, id=record_id(at), thread=thread, author=author, at=at, **fields)


def briefs(records):
    snapshots = [one for one in records if isinstance(one, Snapshot)]
    thread_records = [one for one in records if not isinstance(one, Snapshot)]
    retractions = [record for record in thread_records if isinstance(record, Retraction)]
    found = []
    for thread in Threads(thread_records, map(info_of, snapshots)):
        items = fold([one for one in snapshots if one.thread in thread.ids], retractions)
        brief = render(BriefInput(name=thread.name, notes=current_notes(items), now=START), Size())
        found.append((thread, items, brief.text))
    return found


@given(
    st.lists(st.builds(record, CONTENTS, THREADS, st.sampled_from(["a@x", "b@x"]), TIMES), max_size=14),
    st.data(),
)
def test_records_in_any_order_fold_to_the_same_threads_and_briefs(records, data):
    assert briefs(data.draw(st.permutations(records))) == briefs(records)


def test_equal_names_are_one_thread_only_if_one_author_gave_them_by_hand():
    def names(*given):
        records = [
            record((Name, {"name": "vat", "by_hand": by_hand}), thread, author, START)
            for thread, (author, by_hand) in zip("ab", given, strict=True)
        ]
        return [thread.name for thread in Threads(records, [])]

    assert names(("a@x", True), ("a@x", True)) == ["vat"]
    assert names(("a@x", True), ("b@x", True)) == names(("a@x", True), ("a@x", False)) == ["vat-a", "vat-b"]


def test_labels_that_clash_after_a_merge_both_show_a_suffix():
    def decided(item_id):
        item = Item(id=item_id, kind="decision", text="Use Decimal.", source="user", at=START)
        return record(
            (Snapshot, {"trigger": "note", "items": (item,), "labels": {item_id: "DEC-001"}}), "a", "", START
        )

    assert [item.label for item in fold([decided("aaaaaa"), decided("bbbbbb")])] == [
        "DEC-001-aaaa",
        "DEC-001-bbbb",
    ]


def test_a_retraction_hides_later_inferred_items_of_its_kind_that_overlap_it():
    def rule(item_id, span, kind="rule"):
        return Item(
            id=item_id, kind=kind, text="x", source="user", at=START, session="s", event="e", span=span
        )

    items = (rule("overlaps", (5, 30)), rule("beside", (20, 30)), rule("other kind", (0, 20), "goal"))
    where = {"item": "old", "kind": "rule", "session": "s", "event": "e", "span": (0, 20)}
    snapshot = record((Snapshot, {"trigger": "pause", "items": items}), "a", "", START)
    assert [item.id for item in fold([snapshot], [record((Retraction, where), "a", "", START)])] == [
        "beside",
        "other kind",
    ]
