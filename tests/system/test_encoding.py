import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from earmark.model.errors import EarmarkError
from earmark.system.encoding import decode_text

SHORT_TEXTS = ["", "é", "½ done", "20°C ±1", "£5 — 10 €", "Größe prüfen", "Don’t", "São Paulo", "Þórður…"]


@pytest.mark.parametrize("text", SHORT_TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_short_text_keeps_its_characters(text, encoding):
    assert decode_text(text.encode(encoding), "a.md") == text


@given(st.text(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_misread(text, encoding):
    assume(not text.startswith(("\ufeff", "\0")))
    assert decode_text(text.encode(encoding), "a.md") == text


def test_bytes_that_fit_no_encoding_are_refused():
    with pytest.raises(EarmarkError, match=r"a\.md: not text in UTF-8"):
        decode_text(b"Z\x81hlen", "a.md")
