"""However a session is split into saves, its thread ends with the same messages and facts."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from earmark.conversation.contents import Contents
from earmark.project import Project
from earmark.sessions.save import save_session
from tests.transcripts import AGENTS, start

STEPS = [
    ("prompt", "Make VAT round half up. Never touch migrations/."),
    ("prompt", "Yes, do option 2."),
    ("reply", "The cause is that int() cuts the cents off."),
    ("reply", "1. Round per line\n2. Round the total\n\nWhich do you want?"),
    ("edit", "vat.py"),
    ("edit", "credit.py"),
    ("run", "pytest", "FAILED test_vat.py::test_half\n1 failed, 3 passed", 1),
    ("run", "pytest", "4 passed"),
    ("run", "git commit -m Round", "[main 1234567] Round"),
    ("run", "git commit --amend", "[main 7654321] Round"),
    ("run", "git push"),
    ("todos", {"Round": "in_progress", "Test": "pending"}),
    ("todos", {"Round": "completed"}),
    ("compact", "VAT rounds now."),
    ("limit",),
    ("interrupt",),
    ("rewind",),
    ("rewind",),
]
AFTER_A_STEP = ["go on", "save", "save and delete the cache"]


def saved(project, session):
    save_session(project, session.transcript, "pause")
    contents = Contents(project, project.threads.of_session(session.key))
    return contents.uncovered(), contents.facts


@example("claude", [(("reply", "Let me look."), "save"), (("edit", "vat.py"), "save")])
@example("codex", [(("reply", "Let me look."), "save and delete the cache"), (("edit", "vat.py"), "save")])
@given(
    st.sampled_from(list(AGENTS)),
    st.lists(st.tuples(st.sampled_from(STEPS), st.sampled_from(AFTER_A_STEP)), min_size=4, max_size=14),
)
def test_any_split_into_saves_gives_the_messages_and_facts_of_one_save(tmp_path, agent, script):
    split, whole = (Project(Path(tempfile.mkdtemp(dir=tmp_path))) for _ in range(2))
    session = start(agent, tmp_path).prompt("Look at the invoices.").reply("Seen.").prompt("Go on.")
    for (step, *arguments), then in script:
        getattr(session, step)(*arguments)
        if step == "rewind":
            session.prompt("Try another way.")
        if then != "go on":
            save_session(split, session.transcript, "checkpoint")
        if then == "save and delete the cache":
            shutil.rmtree(split.store.cache, ignore_errors=True)
    messages, facts = saved(whole, session)
    assert messages and facts
    assert saved(split, session) == (messages, facts)
