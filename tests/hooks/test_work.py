import pytest

from earmark.agents import hooking
from tests.support import git
from tests.transcripts import start


@pytest.mark.parametrize(
    ("moment", "is_saved"), [(hooking.END, True), (hooking.FAILURE, True), (hooking.COMPACTING, False)]
)
def test_the_work_is_saved_at_a_limit_and_at_the_end(hook, repo, earmark, configure, moment, is_saved):
    configure("[hooks]\nlimit_notice = false")
    session = start("claude", repo).prompt("Round VAT.").reply("Started.").prompt("Go on.")
    (repo / "draft.py").write_text("half\n")
    hook(session.limit() if moment == hooking.FAILURE else session.reply("Done."), moment)
    (repo / "draft.py").unlink()
    earmark("restore", code=0 if is_saved else 1)
    assert (repo / "draft.py").exists() == is_saved


def test_an_end_after_a_stash_does_not_hide_the_work(hook, repo, earmark):
    session = start("claude", repo).prompt("Round VAT.").reply("Started.")
    (repo / "draft.py").write_text("half\n")
    earmark("pause", "vat")
    git(repo, "stash", "-u")
    hook.end(session.prompt("Bye.").reply("Bye."))
    assert "it is in `stash@{0}`" in earmark.brief("vat")


def test_work_that_a_hook_saved_just_after_git_init_is_kept(hook, tmp_path, earmark, monkeypatch):
    (folder := tmp_path / "new").mkdir()
    monkeypatch.chdir(folder)
    session = start("claude", folder)
    hook.turn(session, "Start a shop.")
    git(folder, "init", "-q")
    (folder / "draft.py").write_text("half\n")
    hook.end(session.prompt("Go on.").reply("Done."))
    (folder / "draft.py").unlink()
    earmark("resume")
    earmark("restore")
    assert (folder / "draft.py").exists()
