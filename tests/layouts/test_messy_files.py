"""Files as people and models really leave them, and as nobody would."""

import random
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.layouts import LAYOUTS
from earmark.layouts.aisdlc.tasks import read_tasks
from earmark.layouts.formats import jsonfile
from earmark.layouts.formats.dates import parse_time
from earmark.model.errors import EarmarkError
from tests.layouts.support import FIXTURES, folder, kinds_and_texts, parse
from tests.layouts.test_round_trips import AWKWARD

SAMPLES = {
    "onebrain": next(FIXTURES.rglob("*-labels-pause-02.md")),
    "context": next(FIXTURES.rglob("CONTEXT-stock-llm.md")),
    "aisdlc": next(FIXTURES.rglob("*_refunds.md")),
    "supercodex": next(FIXTURES.rglob("session-*.md")),
}


def lines(pattern, replacement):
    return lambda text: re.sub(pattern, replacement, text, flags=re.MULTILINE)


def reordered(text):
    head, *sections = re.split(r"^(?=## )", text, flags=re.MULTILINE)
    return head + "\n".join(reversed(sections))


VARIATIONS = {
    "upper case": lines(r"^##.*|^\*\*.*?\*\*:$", lambda match: match[0].upper()),
    "lower case": lines(r"^#.*", lambda match: match[0].lower()),
    "deeper": lines("^#", "##"),
    "all one level": lines("^#+", "#"),
    "no space": lines("^(##+) ", r"\1"),
    "closed": lines("^(##+)( .*)", r"\1\2 \1"),
    "bold headings": lines("^##+ (.*)", r"**\1**"),
    "bold with a colon": lines("^##+ (.*)", r"**\1:**"),
    "underlined": lines("^## (.*)", "\\1\n------"),
    "labels as headings": lines(r"^\*\*([^*]+)\*\*:$|^(\w+):$", r"### \1\2"),
    "emoji": lines("^(#+) ", r"\1 🚀 "),
    "numbered headings": lines("^(##) ", r"\1 3. "),
    "word order": lines("(Key|Open|Hot) (Decisions|Questions|Files)", r"\2 (\1)"),
    "reordered": reordered,
    "numbered lists": lines("^( *)- ", r"\g<1>1. "),
    "stars": lines("^( *)- ", r"\1*   "),
    "tabs": lines("^  - ", "\t- "),
    "indented": lines("^- ", "   - "),
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "no blank rows": lambda text: text.replace("\n\n", "\n"),
    "trailing spaces": lines("$", "  "),
    "wrapped": lines(r"^( *- \w+ \w+) ", "\\1\n    "),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "text above": lambda text: "Here is the save you asked for:\n\n" + text,
    "all in a fence": lambda text: f"```markdown\n{text}```\n",
    "empty table row": lines(r"^(\| DEC-002)", "| | | | | |\n\\1"),
    "no outer pipes": lines(r"^\| ?(.*?) ?\|$", r"\1"),
    "bold keys": lines("^(saved|stream|status|focus|goal):", r"- **\1**:"),
    "fenced yaml": lines("^(progression:(?:\n.+)+)", "```yaml\n\\1\n```"),
    "dates in words": lambda text: (
        text.replace("2026-02-10T09:15:00Z", "10 February 2026, 9:15 UTC")
        .replace("2026-04-20T11:05:30Z", "Apr 20, 2026 11:05:30 AM UTC")
        .replace("2026-01-12 09:40", "2026/01/12 09:40")
        .replace("📅 2026-03-03", "📅 March 3, 2026")
    ),
}


def meaning(name, text, tmp_path):
    path = tmp_path / SAMPLES[name].name
    path.write_bytes(text.encode())
    found = parse(name, folder(tmp_path).read(path), path)
    items = [
        (i.kind, i.text, i.status, i.why, i.label, i.tags, sorted(i.details.items()))
        for i in found.items
        if i.kind != "extra"
    ]
    return sorted(items), found.thread, found.at, found.status, found.key, found.problems


@pytest.mark.parametrize("variation", VARIATIONS)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_messy_file_reads_as_the_clean_one(name, variation, tmp_path):
    clean = SAMPLES[name].read_text(encoding="utf-8")
    assert meaning(name, VARIATIONS[variation](clean), tmp_path) == meaning(name, clean, tmp_path)


@pytest.mark.parametrize("name", SAMPLES)
def test_what_has_no_place_is_kept_and_reported(name):
    text = (
        "Above it all\n\n"
        + SAMPLES[name].read_text(encoding="utf-8")
        + "\n## Shopping\n\n- Paper\n\n```\n# ink\n```\n"
    )
    found = parse(name, text, SAMPLES[name])
    assert {"Above it all", "Paper", "# ink"} <= {text for _, text in kinds_and_texts(found.items, "extra")}
    assert found.unplaced == ["text outside the sections", "Shopping"]


@pytest.mark.parametrize(
    "front_matter",
    [
        "tags: [a\ndate: x\n---",
        "a: b: c\n---",
        "a: *nowhere\n---",
        "a: \x01\n---",
        "a: 1\n? [b]\n: c\n---",
        "a: b\nc",
    ],
)
def test_a_note_with_broken_front_matter_still_imports_its_body(front_matter):
    found = parse(
        "onebrain", f"---\n{front_matter}\n## Key Decisions\n- ZPL\n", "2026-03-02-labels-pause-01.md"
    )
    assert (found.thread, kinds_and_texts(found.items, "decision")) == ("labels", [("decision", "ZPL")])
    assert "front matter is broken" in found.problems[0] and kinds_and_texts(found.items, "extra")


def test_aliases_in_front_matter_are_not_expanded():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    assert sum(len(item.text) for item in parse("onebrain", f"---\n{bomb}---\n").items) < len(bomb)


@pytest.mark.parametrize("opening", ["```", "<!-- never closed"])
def test_a_block_that_is_never_closed_swallows_nothing(opening):
    found = parse("onebrain", f"## Insights\n{opening}\n\n## Key Decisions\n- ZPL\n")
    assert kinds_and_texts(found.items, "decision") == [("decision", "ZPL")]


def test_subheadings_and_nested_bullets_stay_with_their_section():
    found = parse("onebrain", "## Key Decisions\n### Printing\n- ZPL\n  - it is sharp\n- Black ink\n")
    assert kinds_and_texts(found.items, "decision") == [
        ("decision", "ZPL — it is sharp"),
        ("decision", "Black ink"),
    ]


def test_fallback_text_imports_as_nothing(tmp_path):
    from tests.layouts.support import rendered

    assert parse("aisdlc", rendered("aisdlc", tmp_path, [], git=None).text).items == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("03/04/2026", "more than one date"),
        ("March", "more than one date"),
        ("soon", "not a date"),
        ("0001-01-01", "not a date"),
    ],
)
def test_a_date_is_never_guessed(text, fault):
    with pytest.raises(ValueError, match=fault):
        parse_time(text)
    assert fault in parse("context", f"saved: {text}\n## Next\n- Go").problems[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a": 1, /* , */ "gone": 2}', '{"a": 1 /* , */}'),
        ('{"gone": 2 /* , */, "a": "//"}', '{ /* , */ "a": "//"}'),
        ('{\n  "a": 1,\n  "gone": [2,],\n}', '{\n  "a": 1,\n}'),
        ('{"gone": 2,}', "{}"),
    ],
)
def test_a_key_leaves_jsonc_without_its_neighbours(before, after):
    assert jsonfile.with_members(before, {"gone": None}) == after


def read_anyhow(name, text):
    with suppress(EarmarkError):
        read_tasks(text) if name == "tasks" else parse(name, text)


PIECES = [
    *AWKWARD,
    "{",
    "}",
    "[",
    "]",
    '"messages":',
    '"role": "human"',
    "\t",
    "&a ",
    "*a",
    "|-|-|\n",
    "saved: ",
    "9" * 30,
]


@pytest.mark.parametrize("name", [*LAYOUTS, "tasks"])
@given(seed=st.integers(0, 2**32))
def test_no_damage_makes_a_reader_crash(name, seed):
    chance = random.Random(seed)
    for path in sorted(
        path for path in (FIXTURES / name.replace("tasks", "aisdlc")).rglob("*.*") if path.is_file()
    ):
        text = path.read_text(encoding="utf-8")
        for _ in range(chance.randint(1, 12)):
            at = chance.randrange(len(text) + 1)
            text = (
                text[:at]
                + "".join(chance.choices(PIECES, k=chance.randint(0, 3)))
                + text[at + chance.choice([0, 1, 30]) :]
            )
        read_anyhow(name, text)
