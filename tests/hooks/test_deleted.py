from tests.support import ago
from tests.tidy.traces import WORD, traces
from tests.transcripts import start


def test_hooks_save_only_what_a_deleted_session_does_next(repo, tmp_path, earmark, hook):
    session = start("claude", repo)
    hook.start(session)
    hook.turn(session, f"Plant the {WORD}.")
    earmark("pause", "garden")
    earmark("delete", "garden", "--yes")
    hook.end(session)
    assert "garden" not in hook.start(session, "resume").user
    session.at = ago(seconds=-1)
    hook.turn(session, "Count the zebras.")
    hook.end(session)
    session.path.unlink()
    assert "Count the zebras." in earmark.brief() and traces(tmp_path) == []
