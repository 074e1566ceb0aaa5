import errno

import pytest

from earmark.system import files
from tests.support import ago, commit, contents, git, store_of
from tests.transcripts import start

RULE = "Never touch migrations/."


def worked(repo, title, agent="claude", **how):
    return (
        start(agent, repo, **how)
        .prompt(f"Rework the {title} page.")
        .edit("vat.py")
        .reply("Reworked.")
        .title(title)
    )


def resumed(earmark, *arguments):
    return earmark.json("resume", *arguments)["thread"]


def test_somebody_who_never_paused_can_resume(repo, earmark):
    worked(repo, "invoice", at=ago(days=3, hours=1)).prompt(RULE).reply("Understood.")
    result = earmark("resume")
    assert result.stderr.splitlines()[0] == "Resuming invoice: the newest work in this worktree."
    assert RULE in result.stdout and "3 days ago" in result.stdout
    assert earmark.threads() == ["invoice"]


def test_a_newer_unpaused_session_wins_over_an_old_named_thread(repo, earmark):
    worked(repo, "old", at=ago(days=3))
    earmark("pause", "named")
    worked(repo, "newer", "codex")
    assert resumed(earmark) == "newer"


def test_work_after_the_last_pause_is_caught_up(repo, earmark):
    session = worked(repo, "invoice")
    earmark("pause")
    session.prompt(RULE).reply("Understood.")
    assert RULE in earmark("resume", "invoice").stdout
    assert [entry["trigger"] for entry in earmark.json("log")] == ["catch-up", "pause"]


def test_catching_up_with_an_old_session_does_not_overwrite_a_later_next_step(repo, earmark):
    monday = worked(repo, "invoice", at=ago(days=4))
    earmark("pause")
    monday.prompt("What is left?").reply("Next, I will rename the columns.")
    earmark("note", "next", "Ship it to staging.")
    brief = earmark("resume").stdout
    assert "Ship it to staging." in brief.split("## Next")[1].split("##")[0]
    assert "rename the columns" not in brief.split("## Next")[1].split("##")[0]


def test_within_the_hour_a_limit_wins_then_the_last_pause_then_it_is_ambiguous(repo, earmark):
    first = worked(repo, "first", at=ago(minutes=40))
    worked(repo, "second", "codex", at=ago(minutes=10))
    refusal = earmark("resume", code=1).stderr
    assert all(
        fact in refusal for fact in ("first", "Codex", "main", "minutes ago", "Rework the second page.")
    )
    earmark("pause", "--session", first.id)
    assert earmark.json("brief")["thread"] == "first"
    worked(repo, "third", at=ago(minutes=50)).prompt("Go on.").limit()
    assert resumed(earmark) == "third"


def test_among_many_recent_sessions_one_of_the_newest_twenty_that_stopped_at_a_limit_wins(repo, earmark):
    for minutes in range(2, 32):
        session = worked(repo, f"job{minutes}", at=ago(minutes=minutes))
        if minutes == 21:  # The twentieth newest.
            session.prompt("Go on.").limit()
    assert resumed(earmark) == "job21"


def test_a_headless_or_empty_session_neither_replaces_the_work_nor_uses_it_up(repo, earmark):
    worked(repo, "real", at=ago(days=1))
    earmark("pause")
    worked(repo, "scripted", headless=True)
    start("codex", repo)
    assert [resumed(earmark), resumed(earmark)] == ["real", "real"]


def test_another_worktrees_thread_is_offered_but_taken_only_on_its_branch(repo, earmark):
    other = repo.with_name("other")
    git(repo, "worktree", "add", "-q", other, "-b", "credit")
    earmark("-C", other, "pause", "credit-notes", "-m", "Halfway.")
    assert "credit-notes" in earmark("resume", code=1).stderr
    git(repo, "worktree", "remove", other)
    git(repo, "checkout", "-q", "credit")
    assert resumed(earmark) == "credit-notes"


@pytest.mark.parametrize("wanted", ["checkout-vat", "Checkout-VAT", "check", "vat/rounding", "page INVOICE"])
def test_a_thread_is_found_by_name_prefix_branch_or_words(repo, earmark, wanted):
    earmark("pause", "other", "-m", "Elsewhere.")
    git(repo, "checkout", "-qb", "vat/rounding")
    worked(repo, "invoice", branch="vat/rounding")
    earmark("pause", "checkout-vat")
    assert resumed(earmark, wanted) == "checkout-vat"


def test_an_unknown_or_ambiguous_thread_lists_the_choices(repo, earmark):
    for name in ("vat-orders", "vat-refunds"):
        earmark("pause", name, "-m", "Here.")
    for wanted in ("vat", "shipping"):
        said = earmark("resume", wanted, code=1).stderr
        assert "vat-orders" in said and "vat-refunds" in said


def test_whatever_writes_takes_only_the_exact_name(repo, earmark):
    earmark("pause", "checkout", "-m", "Here.")
    earmark("note", "rule", RULE, "--thread", "check", code=1)
    earmark("move", "check", "other", code=1)
    earmark("pause", "check", "-m", "There.")
    assert earmark.threads() == ["check", "checkout"]


def test_a_snapshot_resumes_as_it_was(repo, earmark):
    first = earmark.json("pause", "vat", "-m", "The early state.")["snapshot"]
    earmark("pause", "-m", "The late state.")
    brief = earmark("resume", first).stdout
    assert "The early state." in brief and "The late state." not in brief and "earlier snapshot" in brief


def test_inside_a_session_only_one_without_work_looks_further(repo, earmark, monkeypatch):
    worked(repo, "earlier", at=ago(days=1))
    earmark("pause")
    fresh = start("claude", repo).prompt("Where were we?").run("earmark resume", None)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", fresh.id)
    assert resumed(earmark) == "earlier"
    fresh.prompt(RULE).reply("Understood.")
    worked(repo, "newest", "codex", at=ago(seconds=20))
    assert resumed(earmark) == "earlier"
    assert earmark.brief_has([RULE], "earlier") == [RULE]


def test_a_parked_thread_leaves_the_list_and_resuming_brings_it_back(repo, earmark):
    earmark("pause", "vat", "-m", "Later.", "--status", "parked")
    assert (earmark.threads(), earmark.threads("--all")) == ([], ["vat"])
    assert "it was parked" in earmark("resume", "vat").stderr
    assert earmark.threads() == ["vat"]


def test_the_brief_tells_what_changed_since_the_pause_and_only_that(repo, earmark):
    for name in ("dirty.py", "later-edited.py", "later-committed.py"):
        (repo / name).write_text("at the pause", encoding="utf-8")
    earmark("pause", "vat", "-m", "Here.")
    assert "Since the pause" not in earmark.brief()
    git(repo, "add", "later-committed.py")
    commit(repo, "order.py")
    (repo / "later-edited.py").write_text("afterwards", encoding="utf-8")
    since = earmark.brief().split("## Since the pause")[1]
    assert "1 new commit" in since and "Changed: later-edited.py, order.py." in since


def test_a_full_brief_does_not_point_to_itself_for_words_that_were_forgotten(repo, earmark):
    worked(repo, "invoice").prompt("Use cents. The till is in Lyon.").reply("Understood.")
    earmark("pause")
    earmark("forget", "--match", "The till is in Lyon", "--yes")
    brief = earmark("brief", "--full").stdout
    assert "Use cents." in brief and "Lyon" not in brief
    assert "--full" not in brief


def merge(repo):
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "-q", "credit")


def delete(repo):
    git(repo, "checkout", "-q", "main")
    git(repo, "branch", "-qD", "credit")


def lose(repo):
    delete(repo)
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "gc", "-q", "--prune=now")


@pytest.mark.parametrize(
    ("happen", "doubt"),
    [
        (merge, "merged into main"),
        (delete, "credit is gone"),
        (lose, "is not on this machine"),
        (lambda repo: git(repo, "checkout", "-q", "main"), "but main is checked out"),
    ],
)
def test_what_casts_doubt_comes_first(repo, earmark, happen, doubt):
    git(repo, "checkout", "-qb", "credit")
    commit(repo, "credit.py")
    earmark("pause", "notes", "-m", "Here.")
    happen(repo)
    assert doubt in earmark.brief("notes").split("\n## ")[0]


def test_a_branch_without_commits_of_its_own_is_not_called_merged(repo, earmark):
    git(repo, "checkout", "-qb", "credit")
    earmark("pause", "-m", "Here.")
    assert "merged" not in earmark.brief()


def test_a_session_in_mid_turn_on_the_thread_is_a_doubt(repo, earmark):
    session = worked(repo, "invoice", at=ago(seconds=30))
    earmark("pause")
    session.prompt("Go on.").run("make", None)
    assert "may still be on this thread" in earmark.brief()


@pytest.mark.parametrize("command", ["brief", "list", "sessions", "show", "log", "diff"])
def test_looking_changes_nothing_but_caches(repo, home, earmark, command):
    session = worked(repo, "invoice")
    earmark("pause")
    session.prompt(RULE).reply("Understood.")
    before = contents(repo.parent)
    assert earmark(command).stdout
    data = home / ".local/share/earmark"
    for cache in (data / "limits.json", *data.glob("overview/*")):
        cache.unlink(missing_ok=True)
    assert contents(repo.parent) == before


def test_the_brief_of_a_transcript_needs_no_project(tmp_path, earmark):
    session = worked(tmp_path / "elsewhere", "invoice").prompt(RULE)
    before = contents(tmp_path)
    brief = earmark.brief("--transcript", session.path)
    assert RULE in brief and "earmark show" not in brief
    assert contents(tmp_path) == before


def test_on_a_read_only_store_resume_catches_up_in_memory_and_says_so(repo, earmark, monkeypatch):
    session = worked(repo, "invoice")
    earmark("pause", "--for", "2h")
    earmark("send", "invoice", "Then tidy up.")
    session.prompt(RULE).reply("Understood.")
    before = contents(store_of(repo))

    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(files, "locked", refuse)
    monkeypatch.setattr(files, "write_atomic", refuse)
    result = earmark("resume")
    assert RULE in result.stdout and "in memory only" in result.stderr
    assert result.stderr.startswith("Resuming invoice")
    assert earmark.json("list")[0]["queued"] == 1 and earmark.texts()
    assert contents(store_of(repo)) == before


def test_ten_rounds_of_pause_and_pasted_resume_add_only_what_was_typed_beside_it(repo, earmark):
    worked(repo, "invoice", at=ago(days=20)).prompt(RULE).reply("Understood.")
    earmark("pause")
    briefs = [earmark("resume").stdout]
    for days in range(10, 0, -1):
        session = (
            start("codex", repo, at=ago(days=days)).prompt(f"{briefs[-1]}\nGo on.").reply("Carrying on.")
        )
        earmark("pause", "invoice", "--session", session.id)
        briefs.append(earmark("resume").stdout)
    assert (briefs[-1].count("# invoice"), briefs[-1].count(RULE)) == (1, 1)
    lines = briefs[-1].splitlines()
    added = [line for line in lines if line.startswith(("User", "Agent")) and line not in briefs[0]]
    assert added == ["User: Go on.", "Agent: Carrying on."] * 10


def test_the_files_of_a_layout_are_not_listed_as_uncommitted_work(repo, earmark):
    (repo / "vat.py").write_text("RATE = 9\n")
    for message in ("Counting", "Still counting"):
        earmark("pause", "stock", "-m", message, "--layout", "context")
    assert "Uncommitted at the pause: vat.py." in earmark("resume").stdout
