"""A brief keeps to its size, and keeps the right things within it."""

import random

import bpe_openai
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks import vocabulary
from earmark.brief import tokens
from earmark.model.items import Item
from tests.dialogue import START, Dialogue, busy, configure, pause_with_notes, section, tool, worked, working
from tests.support import ago
from tests.transcripts import start

RULE = "Never edit the lock file by hand."
ALPHABETS = {
    "latin": (0x61, 0x7A),
    "punctuation": (0x21, 0x7E),
    "cyrillic": (0x430, 0x44F),
    "thai": (0xE01, 0xE2E),
    "kana": (0x3041, 0x3093),
    "han": (0x4E00, 0x9FFF),
    "hangul": (0xAC00, 0xD7A3),
    "emoji": (0x1F600, 0x1F64F),
}


def count(text):
    return len(bpe_openai.get_encoding("o200k_base").encode(text, disallowed_special=()))


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("budget", [200, 1500])
def test_a_brief_fills_its_budget_and_no_more_in_any_script(alphabet, budget):
    pick = random.Random(1)

    def words():
        return " ".join("".join(chr(pick.randint(*ALPHABETS[alphabet])) for _ in range(4)) for _ in range(8))

    dialogue = Dialogue()
    for _ in range(100):
        dialogue.user(f"Add {words()}").agent(f"Added {words()}")
    assert budget - 80 - budget / 8 < count(dialogue.brief(budget)) <= budget


def test_the_filter_is_that_of_the_vocabulary():
    with open(tokens.FILTER, "rb") as file:
        assert file.read() == vocabulary.built()


SAMPLES = [
    "Round the tax per line, as the invoices do.",
    "Why does `billing/vat_rates.py:120` raise KeyError('NL')?",
    "Die Mehrwertsteuerberechnung stimmt für Gutschriften nicht.",
    "Пересчитай налог для возвратов.",
    "返金の税額を行ごとに丸めてください。",
    "See https://example.com/a/9f8e7d6c?x=1&y=%20 and @notes.md",
    "```\nfor (i=0;i<n;i++) { t[i] += 0x1F; }\n```",
    "3f9a1c20b7e4 1,234.56 2026-03-02T12:00:00Z 🎉",
    "yes",
]
texts = st.lists(st.sampled_from(SAMPLES), min_size=1, max_size=8).map(" ".join)
KINDS = ["goal", "rule", "stopped", "next", "decision", "question", "file", "discovery"]


@settings(phases=[Phase.generate])  # Shrinking a failure takes minutes.
@given(
    budget=st.integers(100, 200) | st.integers(100, 2000),
    turns=st.lists(st.tuples(texts, texts), max_size=15),
    notes=st.lists(st.tuples(st.sampled_from(KINDS), texts), max_size=10),
    name=st.sampled_from(["vat", "round-the-tax-per-line-on-credit-notes", "返金の税額を行ごとに丸める"]),
    title=st.just("") | texts,
    branch=st.sampled_from(["main", "feature/SHOP-1234-round-the-tax-per-line-on-credit-notes"]),
    warnings=st.lists(texts, max_size=2),
)
def test_a_brief_never_exceeds_its_budget(budget, turns, notes, name, title, branch, warnings):
    dialogue = Dialogue()
    for prompt, reply in turns:
        dialogue.user(prompt).agent(reply)
    items = [
        Item(id=str(number), kind=kind, text=text, source="agent", at=START, noted=True)
        for number, (kind, text) in enumerate(notes)
    ]
    brief = dialogue.brief(budget, notes=items, name=name, title=title, branch=branch, warnings=warnings)
    assert max(count(brief), tokens.estimate(brief)) <= budget


def test_a_limit_on_bytes_is_kept_and_the_way_to_the_rest_is_given():
    brief = busy(working().user(RULE), 300).brief(100_000, max_bytes=10_000)
    assert 8000 < len(brief.encode()) <= 10_000
    assert RULE in brief
    assert "`earmark brief vat" in brief


def test_no_command_is_offered_for_what_is_not_stored():
    assert "earmark" not in busy(working(), 40).brief(200, stored=False)


def test_a_short_session_gets_a_short_brief(earmark, repo):
    worked(repo)
    earmark("pause")
    assert count(earmark.brief()) < 120


@pytest.fixture
def long_session(repo):
    session = start("claude", repo, at=ago(hours=1))
    for turn in range(60):
        session.prompt(f"Build report {turn}.")
        session.reply(" ".join(f"Report {turn} has column {number}." for number in range(25)))
    tool(session, "pause", thread="vat")
    return session


def test_uncovered_turns_get_up_to_6000_tokens_and_full_notes_1500(earmark, long_session):
    report = earmark.json("brief")
    assert 5000 < count(report["brief"]) <= 6000
    assert report["uncovered"] == 60
    pause_with_notes(long_session, discoveries=[f"Loader {n} skips table {n}." for n in range(300)])
    assert 1200 < count(earmark.brief()) <= 1500


def test_the_flag_the_tool_and_the_setting_fix_the_size(earmark, long_session):
    configure("[brief]\nbudget = 500\n")
    assert 400 < count(earmark.brief()) <= 500
    assert 7000 < count(earmark.brief("--budget", 8000)) <= 8000
    assert 800 < count(tool(long_session, "resume", thread="vat", budget=1000).partition("\n\n")[2]) <= 1000


def test_through_mcp_a_brief_fits_what_an_agent_lets_through(long_session):
    answer = tool(long_session, "resume", thread="vat", budget=50_000)
    assert len(answer.encode()) < 30_000
    assert "`earmark brief vat --full`" in answer


WORDY = {
    "English": (
        "I had a look at export {n} this morning and the totals for region {n} are off again. "
        "I don't know why, it only happens when a refund lands in week {n}. "
        "Could you go through loader {n} and see whether it reads the older ledger format? "
        "Finance wants sheet {n} by Thursday, so make sure the header of tab {n} is right as well. "
        "The numbers in column {n} must match what the dashboard shows for that month. "
        "After that, tidy up the helper for batch {n} and tell me what you found in it.",
        ["Never edit the lock file by hand.", "From now on, write commit messages in Dutch."],
    ),
    "English, with no word that marks a rule": (
        "The totals for region {n} are off again, and I don't know why. "
        "It only happens when a refund lands in week {n}, so make sure that loader {n} reads those. "
        "The numbers in column {n} must match what the dashboard shows for that month. "
        "After that, tidy up the helper for batch {n} and tell me what you found in it.",
        ["The lock file is generated.", "Commit messages are in Dutch in this project."],
    ),
    "Polish": (
        "Rano sprawdziłem eksport {n} i sumy dla regionu {n} znowu się różnią. "
        "Dzieje się tak, gdy zwrot trafia do tygodnia {n}. "
        "Czy możesz przejrzeć moduł {n} i zobaczyć, czy czyta starszy format księgi? "
        "Dział finansów czeka na arkusz {n} do czwartku, więc popraw też nagłówek karty {n}. "
        "Potem uporządkuj funkcję dla partii {n} i napisz, co w niej znalazłeś.",
        ["Nigdy nie edytuj ręcznie pliku blokady.", "Nie pisz opisów zmian po angielsku."],
    ),
}


@pytest.mark.sample(1)
@pytest.mark.parametrize("language", WORDY)
def test_a_rule_from_the_first_of_50_sessions_without_notes_is_still_there(earmark, repo, language):
    prompt, rules = WORDY[language]
    for number in range(50):
        session = start("claude", repo, at=ago(hours=60 - number))
        session.prompt(prompt.format(n=number)).edit("vat.py").reply(f"Export {number} is fixed.")
        if number == 0:
            session.prompt(f"{prompt.format(n=99)} {rules[0]}").reply("Fine.").prompt(rules[1]).reply("Fine.")
        session.prompt(prompt.format(n=number + 100)).reply(f"Export {number + 100} is fixed.")
        tool(session, "pause", thread="vat")
    brief = earmark.brief()
    assert "Some of the user's words were cut" in brief
    assert count(brief) <= 6000
    assert [rule for rule in rules if rule in brief] == rules
    assert "Export 149 is fixed." in brief


def test_a_rule_from_the_first_of_50_sessions_with_notes_is_still_there(earmark, repo):
    for number in range(50):
        session = start("claude", repo, at=ago(hours=60 - number))
        rule = f"Keep the columns of export {number} in the order that finance gave." if number else RULE
        pause_with_notes(
            session.prompt(f"Fix export {number}. {rule}").reply("Fixed."),
            rules=[rule],
            stopped=f"Export {number} is fixed.",
            decisions=[{"text": f"Export {number} reads the new ledger", "why": "the old one lacks refunds"}],
            discoveries=[f"Loader {number} skips the refunds of the last week of each month."],
        )
    brief = earmark.brief()
    assert count(brief) <= 1500
    assert RULE in section(brief, "Rules")
    assert section(brief, "Where it stopped") == "- Export 49 is fixed."
    assert "Export 49 reads the new ledger" in brief
