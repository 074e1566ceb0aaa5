"""Qwen Code's prompt hook also fires in the middle of a turn."""

import pytest

from earmark.agents import hooking
from earmark.holds import queue
from earmark.project import Project
from tests.transcripts import start


@pytest.fixture
def held(hook, repo, earmark):
    hook.turn(session := start("qwen", repo), "Round VAT.")
    session.system("ui_telemetry", uiEvent={"prompt_id": "turn 0"})
    earmark("pause", "vat", "--for", "1h")
    return session


@pytest.mark.parametrize("words", ["", "Use cents."], ids=["alone", "with words typed meanwhile"])
def test_a_hold_does_not_block_tool_results(hook, held, words):
    assert not hook(held, hooking.PROMPT, prompt=words, prompt_id="turn 0")


@pytest.mark.parametrize(
    ("fields", "queued"),
    [
        pytest.param({"prompt": "Go on."}, "Go on.", id="from the history"),
        pytest.param({"prompt": "A log.", "submitted_prompt": "[Pasted Content]"}, "A log.", id="paste"),
        pytest.param({"prompt": "Never praise.", "submitted_prompt": "/fix it"}, "/fix it", id="command"),
        pytest.param(
            {"prompt": "See @a\n--- Content from referenced files ---\nKEY=1", "submitted_prompt": "See @a"},
            "See @a",
            id="attached file",
        ),
    ],
)
def test_a_hold_queues_what_the_user_typed(hook, held, repo, fields, queued):
    assert hook(held, hooking.PROMPT, prompt_id="turn 1", **fields).blocked
    project = Project(repo)
    assert queue.last_message(project, project.threads.of_session(held.key)).text == queued


def test_a_start_that_can_show_nothing_leaves_the_days_reminder_for_another_agent(hook, repo, earmark):
    hook.turn(old := start("claude", repo), "Round VAT per line.")
    hook.end(old)
    earmark("pause", "vat")
    assert not hook.start(start("qwen", repo))
    assert "vat" in hook.start(start("claude", repo)).user
