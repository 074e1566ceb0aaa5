import msgspec
import pytest

from earmark.model.events import (
    Answer,
    Call,
    Compaction,
    Context,
    Interrupt,
    Plan,
    Prompt,
    Proposal,
    Reply,
    Result,
    Step,
)
from earmark.sessions.clean import clean_events
from tests.support import ago
from tests.transcripts import start

SECRET = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"


def event(kind, *fields, **named):
    return kind(kind.__name__.lower(), ago(minutes=1), *fields, **named)


@pytest.fixture
def brief(repo, earmark):
    start("claude", repo).prompt("Never edit the lock file.").edit("vat.py").reply("Done.")
    return earmark.brief()


def test_no_event_keeps_a_secret_an_escape_or_a_lone_surrogate():
    text = f"error: token {SECRET} \x1b[31mred\ud83d"
    events = [event(kind, text) for kind in (Prompt, Reply, Proposal, Compaction, Interrupt)]
    events += [event(Call, "run", "shell", text, text), event(Result, "call", "failed", text)]
    events += [event(Answer, text, text, text), event(Plan, (Step(text, text),)), event(Context, title=text)]
    cleaned = list(clean_events([*events, event(Result, "call", "rejected", text)]))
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
    _, result = clean_events([event(Call, "run", "shell", "make"), event(Result, "call", outcome, output)])
    assert result.text == kept


def test_a_brief_that_is_pasted_or_echoed_leaves_no_text(brief):
    events = clean_events([event(Prompt, brief), event(Reply, brief)])
    assert not "".join(one.text for one in events)


def test_what_the_user_types_around_a_pasted_brief_is_kept(brief):
    (prompt,) = clean_events([event(Prompt, f"Here it is:\n{brief}\nNever rename the columns.")])
    assert prompt.text == "Here it is:\n\nNever rename the columns."
