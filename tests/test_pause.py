import json
import shutil

import pytest

from tests.support import SHARED, ago, commit, contents, git, holding, needs_shared, store_of
from tests.transcripts import AGENTS, FIXTURES, start

RULE = "Never touch migrations/."
OTHER_RULE = "Always ask me before you add a dependency."
every_agent = pytest.mark.parametrize("agent", AGENTS)


def worked(repo, agent="claude", rule=RULE, **how):
    session = start(agent, repo, **how).prompt(f"Make VAT round half up. {rule}")
    return session.edit("vat.py").reply("VAT now rounds half up.")


def rules_in(earmark, *arguments):
    """Return the rules in the prompts that `show` gives, once for each time that one was said."""
    prompts = earmark.texts(*arguments, kind="remark")
    return [rule for prompt in prompts for rule in (RULE, OTHER_RULE) if rule in prompt]


@every_agent
def test_a_session_pauses_and_resumes_after_its_transcript_is_gone(repo, earmark, agent):
    session = worked(repo, agent)
    paused = earmark.json("pause", "vat")
    session.path.unlink()
    resumed = earmark.json("resume")
    assert (paused["thread"], paused["counts"]["remark"], resumed["thread"]) == ("vat", 1, "vat")
    assert RULE in resumed["brief"] and "vat.py" in resumed["brief"]
    assert json.loads((repo / paused["path"]).read_bytes())["id"] == paused["snapshot"]


@every_agent
def test_a_snapshot_holds_only_what_is_new_and_never_changes(repo, earmark, agent):
    session = worked(repo, agent)
    first = repo / earmark.json("pause")["path"]
    before = first.read_bytes()
    assert earmark.json("pause")["snapshot"] is None
    session.prompt(OTHER_RULE).reply("Understood.")
    second = earmark.json("pause")["snapshot"]
    assert rules_in(earmark, second) == [OTHER_RULE]
    assert first.read_bytes() == before


@every_agent
def test_deleting_the_caches_changes_nothing(repo, earmark, agent):
    session = worked(repo, agent)
    earmark("pause")
    shutil.rmtree(store_of(repo) / "cache")
    assert earmark.json("pause")["snapshot"] is None
    session.prompt(OTHER_RULE).reply("Understood.")
    assert earmark.json("pause")["counts"]["remark"] == 1
    assert rules_in(earmark) == [RULE, OTHER_RULE]


@every_agent
@pytest.mark.parametrize("saved_first", [True, False])
def test_a_rewound_turn_leaves_the_brief(repo, earmark, agent, saved_first):
    session = worked(repo, agent).prompt(OTHER_RULE).reply("Understood.")
    if saved_first:
        earmark("pause")
    session.rewind().prompt("Add a test for credit notes.").reply("Added.")
    earmark("pause")
    assert rules_in(earmark) == [RULE]


def test_a_rewind_far_back_in_a_long_session_is_followed(repo, earmark):
    session = worked(repo, "codex").prompt(OTHER_RULE)
    for number in range(600):
        session.run(f"ls {number}")
    session.rewind().prompt("Add a test for credit notes.").reply("Added.")
    earmark("pause")
    assert rules_in(earmark) == [RULE]


def test_a_large_pause_is_split_into_snapshots_within_the_limit(repo, earmark):
    from earmark.model.limits import SNAPSHOT_BYTES

    for part in range(2):
        notes = {"environment": [f"{part}.{number}" for number in range(30_000)]}
        earmark("pause", "big", "--notes", "-", stdin=json.dumps(notes))
    sizes = [file.stat().st_size for file in store_of(repo).glob("records/*/*.json")]
    assert max(sizes) <= SNAPSHOT_BYTES < sum(sizes) / 2
    assert len(earmark.texts("big", "--all")) == 60_000


@pytest.mark.parametrize(
    ("title", "branch", "name"),
    [
        ("Fix VAT rounding", "feature/credit", "fix-vat-rounding"),
        ("", "feature/credit", "feature-credit"),
        ("", "main", "make-vat-round-half-up"),
        ("修复增值税", "main", "修复增值税"),
    ],
)
def test_a_thread_is_named_without_a_question(repo, earmark, title, branch, name):
    git(repo, "checkout", "-qB", branch)
    session = worked(repo, branch=branch)
    if title:
        session.title(title)
    assert earmark.json("pause")["thread"] == name


def test_two_sessions_in_one_folder_are_picked_by_id_and_both_kept(repo, earmark):
    older, _ = worked(repo, at=ago(minutes=30)), worked(repo, rule=OTHER_RULE)
    first, second = earmark.json("pause", "--session", older.id)["thread"], earmark.json("pause")["thread"]
    assert (rules_in(earmark, first), rules_in(earmark, second)) == ([RULE], [OTHER_RULE])


def test_the_calling_session_is_paused_rather_than_the_latest(repo, earmark, monkeypatch):
    caller, _ = worked(repo, "codex", at=ago(minutes=30)), worked(repo, rule=OTHER_RULE)
    monkeypatch.setenv("CODEX_THREAD_ID", caller.id)
    earmark("pause", "mine")
    assert rules_in(earmark, "mine") == [RULE]


@pytest.mark.parametrize("where", ["../beside", ".worktrees/inside"])
def test_a_bare_pause_never_takes_another_worktrees_session(repo, earmark, where):
    git(repo, "worktree", "add", "-q", where, "-b", "other")
    worked((repo / where).resolve(), rule=OTHER_RULE)
    assert "no session to pause" in earmark("pause", code=1).stderr
    worked(repo, at=ago(hours=3))
    earmark("pause")
    assert rules_in(earmark) == [RULE]


def test_empty_and_headless_sessions_are_passed_over(repo, earmark):
    worked(repo, at=ago(hours=3))
    worked(repo, rule=OTHER_RULE, headless=True)
    start("claude", repo)
    earmark("pause")
    assert rules_in(earmark) == [RULE]


def test_joining_a_thread_brings_the_automatic_one_along(repo, earmark):
    earmark("pause", "vat", "-m", "Started.")
    worked(repo)
    session = earmark.json("sessions")[0]["session"]
    automatic = earmark.json("pause", "--session", session)["thread"]
    earmark("pause", "vat", "--session", session)
    assert earmark.threads() == ["vat"]
    assert rules_in(earmark, automatic) == [RULE]


def test_leaving_a_named_thread_takes_nothing_along(repo, earmark):
    session = worked(repo)
    earmark("pause", "first")
    session.prompt(OTHER_RULE).reply("Understood.")
    assert "earlier work stays on first" in earmark("pause", "second").stdout
    shutil.rmtree(store_of(repo) / "cache")
    session.prompt("Add a test for credit notes.").reply("Added.")
    earmark("pause")
    assert (rules_in(earmark, "first"), rules_in(earmark, "second")) == (
        [RULE],
        [OTHER_RULE],
    )


def test_a_message_with_no_session_to_read_goes_to_the_active_thread(repo, earmark):
    earmark("pause", "vat", "-m", "First.")
    assert earmark.json("pause", "-m", "Second.")["thread"] == "vat"
    assert earmark.texts(kind="stopped") == ["Second."]


def test_git_state_is_recorded(repo, earmark):
    commit(repo, "staged.py")
    for name in ("staged.py", "vat.py", "新 file.txt"):
        (repo / name).write_text("changed", encoding="utf-8")
    git(repo, "add", "staged.py")
    state = json.loads((repo / earmark.json("pause", "-m", "Here.")["path"]).read_bytes())["git"]
    assert (state["branch"], state["head"]) == ("main", git(repo, "rev-parse", "HEAD"))
    assert (state["staged"], state["modified"], state["untracked"]) == (
        ["staged.py"],
        ["vat.py"],
        ["新 file.txt"],
    )
    assert [entry["subject"] for entry in state["commits"]] == ["Change staged.py", "Start the shop"]


@pytest.mark.parametrize("in_git", [False, True], ids=["outside git", "no commit yet"])
def test_it_works_without_a_commit(tmp_path, earmark, in_git):
    folder = tmp_path / "essay"
    folder.mkdir()
    if in_git:
        git(folder, "init", "-q")
    worked(folder)
    earmark("-C", folder, "pause")
    assert RULE in earmark("-C", folder, "resume").stdout


def test_a_secret_is_in_no_stored_file_and_no_output(repo, earmark):
    token = "ghp_" + "aB3dE6gH9" * 4
    git(repo, "commit", "-qm", f"Use {token}", "--allow-empty")
    session = (
        start("claude", repo).prompt(f"Deploy with {token}. Never print {token}.").title(f"Deploy {token}")
    )
    session.run(f"deploy --token {token}", f"error: bad token {token}", 1).reply(
        f"The token {token} is refused."
    )
    said = [earmark(*command).output for command in (["list"], ["sessions"], ["brief"])]
    said += [
        earmark(*command).output for command in (["pause", "-m", token], ["note", "rule", token], ["resume"])
    ]
    assert holding(store_of(repo), token[4:]) == []
    assert token[4:].lower() not in "".join(said).lower()


@pytest.mark.parametrize(
    ("arguments", "stdin", "code", "said"),
    [
        (["--transcript", "vat.py"], None, 1, "is not a transcript"),
        (["--transcript", "absent.jsonl"], None, 1, "There is no file"),
        (["--session", "absent"], None, 1, "There is no session"),
        (["../x"], None, 1, "cannot be a thread's name"),
        (["a/b"], None, 1, "cannot be a thread's name"),
        ([""], None, 1, "cannot be a thread's name"),
        (["2h"], None, 1, "--for 2h"),
        (["--notes", "-"], "{", 1, "not JSON"),
        (["--notes", "-"], " ", 1, "nothing in them"),
        (["--notes", "-"], '{"rules": 3}', 1, "`rules`"),
        (["--notes", "-"], '{"rulez": []}', 1, "rulez"),
        (["--notes", "-"], '{"decisions": [{"why": "x"}]}', 1, "`text`"),
        (["--notes", "-"], '{"decisions": [{"text": "x", "confidence": "vast"}]}', 1, "confidence"),
        (["new", "--notes", "-"], '{"decisions": [{"text": "x", "supersedes": "DEC-9"}]}', 1, "supersedes"),
        (["new", "--notes", "-"], '{"drop": ["never said"], "goal": "x"}', 1, "No item matches"),
        (["--notes", "absent.json"], None, 2, "absent.json"),
        (["--frobnicate"], None, 2, "No such option"),
    ],
)
@pytest.mark.parametrize("has_store", [False, True])
def test_bad_input_is_one_clear_line_and_changes_nothing(
    repo, earmark, has_store, arguments, stdin, code, said
):
    session = worked(repo)
    if has_store:
        earmark("pause")
        session.prompt(OTHER_RULE)
    before = contents(repo)
    result = earmark("pause", *arguments, stdin=stdin, code=code)
    assert said in result.stderr and (code == 2 or result.stderr.count("\n") == 1)
    assert contents(repo) == before


def test_an_empty_session_is_said_and_writes_nothing(repo, earmark):
    empty = start("claude", repo)
    assert "empty" in earmark("pause", "vat", "--transcript", empty.path).stdout
    assert earmark.json("pause", "--transcript", empty.path)["snapshot"] is None
    assert not store_of(repo).exists()


def test_a_damaged_transcript_record_is_skipped_with_a_warning(repo, earmark):
    worked(repo).write(b'{"type":"user","message":{{{\n').prompt(OTHER_RULE).reply("Understood.")
    assert "damaged" in earmark("pause").stderr.lower()
    assert rules_in(earmark) == [RULE, OTHER_RULE]


def test_a_dry_run_writes_nothing(repo, earmark):
    worked(repo)
    assert "Would save" in earmark("pause", "vat", "--dry-run").stdout
    assert not store_of(repo).exists()


def test_a_stop_at_a_usage_limit_is_told(repo, earmark):
    worked(repo).prompt("Now credit notes.").limit(ago(hours=-1))
    assert "usage limit (reset time: " in earmark("pause").stdout
    assert "usage limit" in earmark("list").stdout


def transcripts_in(folder, *patterns):
    return [pytest.param(path, id=path.name) for pattern in patterns for path in sorted(folder.glob(pattern))]


@pytest.mark.parametrize("path", transcripts_in(FIXTURES, "*.jsonl", "*.json", "*.db"))
def test_every_recorded_session_pauses_and_resumes(repo, earmark, path):
    assert earmark.json("pause", "--transcript", shutil.copy(path, repo.parent))["counts"]["remark"]
    assert "User: " in earmark("resume").stdout


@pytest.mark.sample(10)
@needs_shared
@pytest.mark.parametrize("path", transcripts_in(SHARED, "handoff/transcripts/*", "clients/recorded/*/*"))
def test_every_real_session_pauses_and_resumes(repo, earmark, path):
    result = earmark("pause", "--transcript", path)
    assert result.stdout.startswith("Saved") and not result.stderr
    assert 50 < earmark.json("resume")["tokens"] <= 6000


@pytest.mark.parametrize(("last_worked", "rule"), [(1, RULE), (5, OTHER_RULE)])
def test_a_bare_pause_goes_by_when_a_long_session_last_worked(repo, earmark, last_worked, rule):
    long = worked(repo, at=ago(hours=19))
    for number in range(500):
        long.run(f"ls {number}")
    worked(repo, rule=OTHER_RULE, at=ago(hours=3))
    long.at = ago(hours=last_worked)
    long.prompt("Add a test for credit notes.").reply("Added.").path.touch()
    earmark("pause")
    assert rules_in(earmark) == [rule]


def test_the_help_groups_the_options_with_the_layouts_last(earmark):
    options = earmark("pause", "--help").stdout.partition("\nOptions:")[2]
    order = ["--message", "--json", "--help", "To hold", "--for", "--wake", "To write", "--layout", "--yes"]
    assert sorted(order, key=options.index) == order and "THREAD" not in options
