import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.system.jsonc import JsonText

TEXT = st.text('a"\\/*,]}\u2028é ', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@given(
    st.dictionaries(TEXT, VALUES, max_size=4), VALUES, st.sampled_from([None, 0, 2, 4, "\t"]), st.booleans()
)
def test_adding_then_removing_gives_back_every_character(settings, value, indent, crlf):
    text = json.dumps(settings, indent=indent, ensure_ascii=False).replace("\n", "\r\n" if crlf else "\n")
    edited = JsonText(text)
    edited.put(("new",), value)
    assert json.loads(edited.text) == settings | {"new": value}
    edited.remove(("new",))
    assert edited.text == text


@given(st.lists(VALUES, min_size=1, max_size=4), st.data())
def test_removing_any_member_spares_the_others_and_every_comment(values, data):
    gap = st.sampled_from(["", " ", "\n  ", " // note, }\n", " /* note, ] */ "])
    members = ",".join(data.draw(gap) + json.dumps(value) + data.draw(gap) for value in values)
    text = f"[{members}{data.draw(st.sampled_from(['', ',']))}{data.draw(gap)}]"
    edited, index = JsonText(text), data.draw(st.integers(0, len(values) - 1))
    edited.put((len(values),), "last")
    edited.remove((index,))
    assert edited.data == [*values[:index], *values[index + 1 :], "last"]
    assert edited.text.count("note") == text.count("note")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "a": 1 // why\n}', '{\n  "a": 1, // why\n  "b": [\n    2\n  ]\n}'),
        ('{\n\t"a": 1,\n}', '{\n\t"a": 1,\n\t"b": [\n\t\t2\n\t],\n}'),
        ('\ufeff{"a": 1}', '\ufeff{"a": 1, "b": [2]}'),
        ("{\n  // none yet\n}", '{\n  // none yet\n  "b": [\n    2\n  ]\n}'),
    ],
)
def test_a_new_member_is_written_in_the_files_own_style(before, after):
    edited = JsonText(before)
    edited.put(("b",), [2])
    assert edited.text == after
    edited.remove(("b",))
    assert edited.text == before


def test_an_error_names_its_line_despite_comments():
    with pytest.raises(ValueError, match="line 5"):
        JsonText('{\n/* one\ntwo */\n"a": 1\n"b": 2}')
