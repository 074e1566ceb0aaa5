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
