import msgspec
import pytest

from earmark.model.events import Answer, Compaction, Context, Interrupt, Plan, Proposal, Step
from earmark.sessions.clean import clean_events
from tests.dialogue import Dialogue, busy, working

SECRET = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"


def test_no_event_keeps_a_secret_an_escape_or_a_lone_surrogate():
    text = f"error: token {SECRET} \x1b[31mred\ud83d"
    dialogue = Dialogue().user(text).agent(text).call("run", text, text=text).result("failed", text)
    dialogue.add(Answer, text, text, text).add(Plan, (Step(text, text),)).add(Proposal, text)
    dialogue.add(Compaction, text).add(Interrupt, text).add(Context, title=text).result("rejected", text)
    cleaned = list(clean_events(dialogue.events))
    stored = msgspec.json.encode(cleaned).decode()
    assert "aB3dE5" not in stored
    assert "\\u001b" not in stored
    assert list(clean_events(cleaned)) == cleaned


@pytest.mark.parametrize(
    ("output", "outcome", "kept"),
    [
        ("line\n" * 500, "ok", ""),
        ("collecting\n\x1b[32m3 passed\x1b[0m in 1s\nbye", "ok", "3 passed in 1s"),
        ("building\nerror: no space\nmore\nexit 1", "failed", "error: no space\nexit 1"),
        ("hook ran\n[main abc1234] Round\n 1 file changed", "ok", "[main abc1234] Round"),
    ],
)
def test_of_a_tools_output_only_the_outcome_is_kept(output, outcome, kept):
    assert list(clean_events(Dialogue().run("make", output, outcome).events))[-1].text == kept


def test_ten_rounds_of_pasting_the_brief_add_nothing_to_it():
    dialogue = busy(working().user("Never edit the lock file."), 3)
    first = dialogue.brief()
    count = len(dialogue.items())
    for _ in range(10):
        pasted = dialogue.brief()
        dialogue = dialogue.next_session().user(pasted).agent(pasted)
    assert len(dialogue.items()) == count
    assert dialogue.brief() == first


def test_what_the_user_types_around_a_pasted_brief_is_kept():
    pasted = busy(working(), 30).brief(300)
    dialogue = Dialogue().user(f"Here it is:\n{pasted}\nNever rename the columns.")
    assert list(clean_events(dialogue.events))[-1].text == "Here it is:\n\n\nNever rename the columns."
