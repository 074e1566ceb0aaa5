import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.model.hits import Filters, Passage
from earmark.search.index import Index
from earmark.search.query import EXCERPT_WIDTH, Query


def found(words, *texts, scored=True):
    index = Index.in_memory(None)
    index.create_tables()
    passages = [Passage(str(n), "t", "", "rule", "user", "me", 0.0, False, t) for n, t in enumerate(texts)]
    index.put("document", [(passage.id, passage) for passage in passages])
    return [passage.text for _, passage in index.find(Query(words), Filters(), scored=scored)]


def marked(words, text):
    shown, spans = Query(words).excerpt(text)
    return [shown[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("words", "text", "highlights"),
    [
        ("round_line", "Use round_line() there", ["round_line"]),
        ("round_line", "Use roundLine there", ["roundLine"]),
        ("roundLine", "Use round_line there", ["round_line"]),
        ("line", "Use roundLine there", ["Line"]),
        ("typeerror", "A TypeError came", ["TypeError"]),
        ("server", "The HTTPServer hung", ["Server"]),
        ("billing/vat.py", "See src/billing/vat.py:12", ["billing/vat.py"]),
        ("billing\\vat.py", "See src/billing/vat.py", ["billing/vat.py"]),
        ("dec-002", "DEC-002 Use Decimal", ["DEC-002"]),
        ("migr", "No migrations", ["migrations"]),
        ("rounding", "It is rounded", ["rounded"]),
        ("dependencies", "Add no dependency", ["dependency"]),
        ("cafe", "Le Café ferme", ["Café"]),
        ("cafe\u0301", "Le Café ferme", ["Café"]),
        ("МИГРАЦ", "Не трогай миграции", ["миграции"]),
        ("迁移", "不要修改数据库迁移文件", ["迁移"]),
        ("库", "不要修改数据库迁移文件", ["库"]),
        ("vat", "修改vat的计算", ["vat"]),
        ("テスト", "先にテストを書いてください", ["テスト"]),
        ("ﾃｽﾄ ＶＡＴ", "VATのテストを書く", ["VAT", "テスト"]),
        ("ภาษี", "ห้ามแก้ไขการคำนวณภาษีมูลค่าเพิ่ม", ["ภาษี"]),
        ("คำนวณ", "ห้ามแก้ไขการคำนวณภาษี", ["คำนวณ"]),
        ("파일", "이 파일을 고치지 마", ["파일을"]),
        ("किताब", "यह किताब है", ["किताब"]),
        ('"credit note"', "The credit note is off", ["credit", "note"]),
        ("NEAR(a b)", "It is near a bridge (b)", ["near a", "b"]),
        ("-rf", "Never run rm -rf", ["rf"]),
        ("text:tax", "The text: tax", ["text: tax"]),
        ("*", "Not SELECT * please", ["*"]),
        ('"', 'Say "hi', ['"']),
        ("%", "Up 5% now", ["%"]),
        ("🎉", "Done 🎉", ["🎉"]),
    ],
)
def test_words_are_found_and_marked(words, text, highlights):
    assert found(words, "Something else", text) == [text]
    assert marked(words, text) == highlights


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("tax OR duty", "Only tax here"),
        ("tax NOT duty", "Only tax here"),
        ("tax -duty", "Only tax here"),
        ("t*", "Only tax here"),
        ("vat", "A private matter"),
        ("billing/vat.py", "vat.py is not in billing"),
        ("迁移", "移动和变迁"),
        ("かき", "がき"),
        ("ข้าว", "ข่าว"),
    ],
)
def test_no_character_is_an_operator_and_near_misses_are_no_hits(words, text):
    assert found(words, text) == []


@pytest.mark.parametrize(
    ("words", "worse", "better"),
    [
        ("credit note", "note the credit", "the credit note"),
        ("round", "a roundabout way", "a round way"),
    ],
)
def test_the_closer_match_comes_first(words, worse, better):
    assert found(words, worse, better, *["Something else"] * 5) == [better, worse]


def test_hits_past_the_first_page_come_once_each():
    texts = [f"tax {number}" for number in range(450)]
    assert found("tax", *texts) == texts


def test_matches_that_are_not_scored_keep_their_order():
    texts = ["a long way to say tax", "tax", "something else"]
    assert found("tax", *texts) == [texts[1], texts[0]]
    assert found("tax", *texts, scored=False) == texts[:2]


def test_an_excerpt_is_the_part_with_most_of_the_words():
    text = "credit " + "filler " * 100 + "the credit note is off " + "filler " * 100
    shown, _ = Query("credit note").excerpt(text)
    assert shown.startswith("…filler") and shown.endswith("filler…") and len(shown) <= EXCERPT_WIDTH + 2
    assert marked("credit note", text) == ["credit", "note"]


def test_an_excerpt_shows_the_rare_word_rather_than_the_common_one():
    assert "needle" in marked("hay needle", "hay " * 1000 + "needle")


@given(st.text(st.characters(exclude_categories=["C", "Z"]) | st.sampled_from('"*-^:() aB_'), min_size=1))
def test_any_text_finds_itself(text):
    text = " ".join(text.split()) or "a"
    assert found(text, text) == [text]
    shown, spans = Query(text).excerpt(text)
    assert all(0 <= start < end <= len(shown) for start, end in spans)
