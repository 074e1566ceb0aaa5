"""Export then import keeps every item that a layout can hold, from each layout to each other."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.layouts import LAYOUTS
from earmark.layouts.formats.lines import is_placeholder
from earmark.model.text import one_line
from earmark.redact import redact
from tests.layouts.support import item, parse, rendered

AWKWARD = [
    *(
        "|",
        " | ",
        "\\|",
        "\\",
        "---",
        "\n",
        "\n\n## Key Decisions\n",
        "# ",
        "- ",
        "1. ",
        "> ",
        "```",
        "~~~",
        "`=",
    ),
    *(
        "<!--",
        "-->",
        "**",
        "**Open Questions**:",
        "decisions:",
        ": ",
        ", ",
        "; ",
        "(",
        ")",
        "(why: x)",
        "(about: x)",
        "(why:",
    ),
    *(
        "Rule: ",
        "Finding 2: ",
        "[x] ",
        "[P1] ",
        "[constraint] ",
        "📅 2026-01-02",
        "❌",
        "✅ ",
        "(None)",
        "none",
    ),
    *(
        "{TIMESTAMP}",
        "Blocker: ",
        "REQ-A-1",
        "(supersedes DEC-001)",
        "Session Save",
        "_",
        "status: done",
        "—",
    ),
    *("label", "printer", "é", "หยุด", "标签", "🙂", "Task #4: ", "ID", '"', "=", "*"),
]
texts = (
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), min_size=1, max_size=4)
    .map("".join)
    .filter(lambda text: one_line(text).strip() and one_line(text) == one_line(one_line(text)))
    .filter(lambda text: redact(text) == text)
)
maybe = st.just("") | texts


def facts(**strategies):
    return st.fixed_dictionaries(strategies).map(
        lambda found: {name: text for name, text in found.items() if text}
    )


def of(kind, **fields):
    return st.builds(item, st.just(kind), texts, **fields)


LISTED = st.one_of(
    *(of(kind) for kind in ("question", "blocker", "dead_end", "remark", "next", "environment", "report")),
    of("rule", details=facts(about=maybe)),
    of("file", details=facts(role=maybe)).filter(lambda file: file.text.count("`") != 2),
    of("discovery", details=facts(evidence=maybe, impact=maybe)),
    of(
        "decision",
        why=maybe.filter(lambda why: not is_placeholder(one_line(why)) or not why),
        rejected=st.lists(texts, max_size=2).map(tuple),
        details=facts(
            confidence=st.sampled_from(["", "high"]), reversibility=st.sampled_from(["", "irreversible"])
        ),
    ),
    of(
        "task",
        status=st.sampled_from(["not-started", "in-progress", "done", "blocked"]),
        tags=st.lists(st.just("REQ-F-1") | texts.filter(lambda text: "REQ" not in text), max_size=1).map(
            tuple
        ),
        files=st.lists(texts, max_size=2).map(tuple),
        details=facts(due=st.sampled_from(["", "2026-07-01", "Friday"])),
    ),
    of("task", status=st.just("blocked"), details=facts(blocked_by=texts)),
)
one_sentence = texts.filter(lambda text: not set(text) & set(".!?。！？"))
PROSE = st.tuples(*(st.builds(item, st.just(kind), one_sentence) for kind in ("goal", "stopped", "summary")))
threads = st.builds(lambda prose, rest: [*prose, *rest], PROSE, st.lists(LISTED, max_size=5))


def held(items, *names):
    """As much of each item as all these layouts can hold."""
    lacking = {"onebrain": {"file", "environment", "report"}}
    kept = [one for one in items if not any(one.kind in lacking.get(name, ()) for name in names)]
    return Counter(
        (
            one.kind,
            *map(one_line, (one.text, one.status, one.why)),
            *(tuple(map(one_line, several)) for several in (one.rejected, one.tags, one.files)),
            frozenset((name, one_line(text)) for name, text in one.details.items()),
        )
        for one in kept
        if one.kind != "extra"
    )


def through(name, root, items):
    document = rendered(name, root, items)
    assert document.left_out == 0
    back = parse(name, document.text, document.path)
    assert not back.unplaced and not back.problems, document.text
    return back.items


@pytest.mark.parametrize("name", LAYOUTS)
@given(items=threads)
def test_a_layout_gives_back_what_it_was_given(name, tmp_path, items):
    assert held(through(name, tmp_path, items), name) == held(items, name)


@pytest.mark.sample(10)
@pytest.mark.parametrize(("one", "other"), [(a, b) for a in LAYOUTS for b in LAYOUTS if a != b])
@given(items=threads)
def test_items_survive_the_way_from_one_layout_to_another(one, other, tmp_path, items):
    arrived = through(other, tmp_path, through(one, tmp_path, items))
    assert held(arrived, one, other) == held(items, one, other)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("mark", ["`=", '"', "'", "./", "`"])
@pytest.mark.parametrize("bold", ["**", "__"])
def test_a_bold_label_behind_a_mark_stays_text(name, mark, bold, tmp_path):
    items = [item("goal", "Ship"), item("summary", f"{mark}{bold}Open Questions{bold}: none of note")]
    assert held(through(name, tmp_path, items), name) == held(items, name)


@pytest.mark.parametrize("name", LAYOUTS)
@given(title=texts.map(one_line))
def test_a_title_comes_back_as_it_was(name, tmp_path, title):
    document = rendered(name, tmp_path, [item("goal", "Ship")], title=title)
    assert parse(name, document.text, document.path).title == title
