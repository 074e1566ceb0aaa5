import pytest

from earmark.capture.wording import sentence
from earmark.language.passages import passages


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("| Rows | **Before** | After |\n|--|--|--|\n| 412 | 9s | 1s |", ["412 (Before: 9s, After: 1s)"]),
        ("| | Before | |\n|-|-|-|\n| 412 | 9s | 1s |", ["412 (Before: 9s, 1s)"]),
        (
            "| Rows | Before | After |\n|-|-|-|\n| 412 | — | 1s |\n| | 2s | 3s |",
            ["412 (After: 1s)", "2s (After: 3s)"],
        ),
        ("| File | Change |\n|:-|:-|\n| a.py | new |", ["a.py: new"]),
        ("| A | B | C |\n|-|-|-|\n| a | `x | y` | c |", ["a: `x, y`, c"]),
        ("| A | B | C |\n|-|-|-|\n| a | b | c |\n| ✅ | - | ✅ |", ["a (B: b, C: c)"]),
        (
            "| A | B | C |\n|-|-|-|\n| a | b | c |\n\nAnd\n\n| d | e | f |",
            ["a (B: b, C: c)", "And", "d: e, f"],
        ),
    ],
)
def test_a_row_reads_with_the_names_of_its_columns(table, said):
    assert list(map(sentence, passages(table))) == said
