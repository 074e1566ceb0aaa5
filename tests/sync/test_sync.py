import json
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.store.codec import encode_record
from earmark.store.store import Store
from earmark.sync.mirror import Mirror
from tests.support import backups, commit, contents, git, holding, store_of
from tests.sync.machines import Machine, check_out_history, ref_in, sync_all
from tests.transcripts import start

RULE = "Never touch migrations/."
SECRET = "Walrus-Marmalade-Tuesday"


def commit_to_remote(origin, change):
    """Commit to the synced ref as another program might."""
    work = origin.with_name("planting")
    git(origin, "worktree", "add", "-q", "--detach", work, ref_in(origin))
    change(work)
    git(work, "add", "-A")
    git(work, "commit", "-qm", "Plant")
    git(work, "update-ref", ref_in(origin), "HEAD")


def test_two_machines_that_paused_offline_end_with_both_snapshots_and_one_brief(pair):
    laptop, desktop = pair
    laptop("pause", "vat", "--notes", "-", stdin=json.dumps({"rules": [RULE], "decisions": ["Use Decimal"]}))
    desktop(
        "pause",
        "vat",
        "--notes",
        "-",
        stdin='{"stopped": "On the desktop.", "decisions": ["Round per line"]}',
    )
    sync_all(*pair)
    assert laptop.threads() == ["vat"] and len(laptop.json("log")) == len(desktop.json("log")) == 2
    assert (
        laptop.brief() == desktop.brief() and RULE in desktop.brief() and "On the desktop." in laptop.brief()
    )


@settings(max_examples=max(3, settings().max_examples // 20))
@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["pause", "sync", "forget", "purge"])), max_size=10)
)
def test_any_order_of_pauses_and_syncs_on_three_clones_converges(repo, script):
    root = Path(tempfile.mkdtemp(dir=repo.parent))
    git(root, "clone", "-q", "--bare", repo, "origin.git")
    machines = [Machine(root / "origin.git", root / str(number)) for number in range(3)]
    kept = {"Keep the start."}
    machines[0]("note", "rule", "Keep the start.", "--thread", "vat")
    for step, (number, action) in enumerate(script):
        machine, rule = machines[number], f"Keep limit{step}x."
        if action == "sync":
            machine("sync", "origin")
        elif action == "pause" or not machine.threads():
            machine("pause", "vat", "--notes", "-", stdin=json.dumps({"rules": [rule]}))
            kept.add(rule)
        elif rules := machine.texts("vat"):
            machine("forget", "--match", rules[-1], *(["--purge"] if action == "purge" else []))
            kept.discard(rules[-1])
    sync_all(*machines, machines[0])
    assert [set(machine.texts("vat")) for machine in machines] == [kept] * 3
    assert len({machine.brief("vat") for machine in machines}) == 1


def test_the_users_repository_is_not_touched(pair, origin):
    laptop, _ = pair
    laptop("note", "rule", RULE)

    def users_files():
        return {
            path: data for path, data in contents(laptop.folder).items() if "earmark" not in path.parts[-6:]
        }

    before = users_files()
    laptop("sync", "origin")
    assert users_files() == before and ref_in(origin)


def test_a_dry_run_lists_what_would_leave_and_changes_nothing(pair, origin):
    laptop, _ = pair
    snapshot = laptop.json("pause", "vat", "-m", "Here.")["snapshot"]
    before = contents(origin.parent)
    assert snapshot in laptop("sync", "origin", "--dry-run").stdout
    assert contents(origin.parent) == before


def test_only_the_first_push_says_what_leaves(pair):
    laptop, _ = pair
    laptop("pause", "vat", "-m", "Here.")
    assert "Whoever can read that remote" in laptop("sync", "origin").stderr
    laptop("pause", "-m", "There.")
    assert "Whoever" not in laptop("sync").stderr


def test_list_marks_a_thread_until_it_is_pushed(pair):
    laptop, _ = pair
    laptop("sync", "origin")
    laptop("pause", "vat", "-m", "Here.")
    assert "not pushed" in laptop("list").stdout
    laptop("sync")
    assert "not pushed" not in laptop("list").stdout


def test_a_push_loads_the_snapshots_of_no_other_thread(pair, monkeypatch):
    laptop, _ = pair
    laptop("pause", "other", "-m", "There.")
    laptop("sync", "origin")
    folder = Path(laptop.json("pause", "vat", "-m", "Here.")["path"]).parent.name
    loaded, catalog_of = [], Store.catalog_of

    def record_folders(store, folders):
        loaded.extend(folders)
        return catalog_of(store, folders)

    monkeypatch.setattr(Store, "catalog_of", record_folders)
    result = laptop.json("sync")
    assert (result["pushed"], result["threads"], loaded) == (1, ["vat"], [folder])


def test_a_paused_session_travels_and_its_tool_calls_only_on_request(pair, origin):
    laptop, desktop = pair
    start("claude", laptop.folder).prompt(f"Round VAT. {RULE}").run("ls zebra-crossing").reply(
        "It rounds now."
    )
    laptop("pause")
    assert "earmark sync" in desktop("list").stderr
    sync_all(*pair)
    assert RULE in desktop("resume").stdout and not list(check_out_history(origin).rglob("*.gz"))
    laptop("sync", "--events")
    desktop("sync")
    assert holding(store_of(desktop.folder) / "records", "zebra-crossing")


def test_a_lost_push_race_retries(pair, monkeypatch):
    laptop, desktop = pair
    laptop("pause", "one", "-m", "Here.")
    desktop("pause", "two", "-m", "There.")
    push = Mirror.push

    def push_second(*arguments):
        monkeypatch.setattr(Mirror, "push", push)
        desktop("sync", "origin")
        return push(*arguments)

    monkeypatch.setattr(Mirror, "push", push_second)
    laptop("sync", "origin")
    desktop("sync")
    assert laptop.threads() == desktop.threads() == ["one", "two"]


@pytest.mark.parametrize("events", ["--events", "--no-events"])
def test_a_purge_reaches_the_other_machine_and_leaves_the_history(pair, origin, events):
    laptop, desktop = pair
    start("claude", laptop.folder).prompt(f"Open the door with {SECRET}. {RULE}").run(f"open {SECRET}").reply(
        "Open."
    )
    laptop("pause", "door")
    laptop("sync", "origin", events)
    desktop("sync", "origin")
    laptop("note", "environment", f"The door takes {SECRET}")
    desktop("forget", "--match", SECRET, "--purge")
    sync_all(desktop, laptop)
    for folder in (check_out_history(origin), store_of(laptop.folder), store_of(desktop.folder)):
        assert holding(folder, "Walrus") == []
    for machine in pair:
        assert machine.brief_has([RULE, "Walrus"], "door") == [RULE]
        assert SECRET not in git(store_of(machine.folder) / "cache/sync.git", "log", "--all", "-p")


def test_a_colleagues_threads_are_theirs_unless_the_config_says_otherwise(pair, origin, home):
    laptop, _ = pair
    colleague = Machine(origin, origin.with_name("colleague"), "other@example.com")
    colleague("note", "rule", RULE, "--thread", "theirs")
    sync_all(colleague, laptop)
    assert (laptop.threads(), laptop.threads("--all")) == ([], ["theirs"])
    laptop("resume", code=1)
    assert "other@example.com" in laptop.brief("theirs")
    (home / ".config/earmark").mkdir(parents=True)
    (home / ".config/earmark/config.toml").write_text('emails = ["Other@example.com"]')
    assert laptop.threads() == ["theirs"] and "other@example.com" not in laptop.brief()


def test_the_remote_is_remembered_and_never_falls_back(pair, origin, tmp_path):
    laptop, _ = pair
    laptop("note", "rule", RULE)
    assert "origin" in laptop("sync", code=1).stderr
    (tmp_path / "drive").mkdir()
    laptop("sync", tmp_path / "drive")
    shutil.rmtree(tmp_path / "drive" / "earmark.git")
    for arguments in ([], ["absent"], ["."], ["--", "--upload-pack=touch owned"], ["ext::touch owned"]):
        assert laptop("sync", *arguments, code=1).stderr.count("\n") == 1
    assert not ref_in(origin) and not list(tmp_path.rglob("owned")) and laptop.texts() == [RULE]


def test_one_remote_serves_projects_outside_git_too(pair, origin, tmp_path, earmark):
    laptop, _ = pair
    laptop("pause", "code", "-m", "Here.")
    laptop("sync", origin)
    for name in ("essay", "copy"):
        (tmp_path / name).mkdir()
    earmark("-C", tmp_path / "essay", "pause", "prose", "-m", "There.")
    assert "--project" in earmark("-C", tmp_path / "essay", "sync", origin, code=1).stderr
    for name in ("essay", "copy"):
        earmark("-C", tmp_path / name, "sync", f"file://{origin}", "--project", "essay")
    assert [row["thread"] for row in earmark.json("-C", tmp_path / "copy", "list")] == ["prose"]


def test_code_that_the_next_machine_will_lack_is_warned_of(pair):
    laptop, _ = pair
    laptop("pause", "vat", "-m", "Here.")
    assert "will lack" not in laptop("sync", "origin").stderr
    commit(laptop.folder, "order.py")
    (laptop.folder / "draft.py").touch()
    assert "1 commit not pushed and 1 file not committed" in laptop("sync").stderr


def test_bad_files_are_refused_by_name_and_the_rest_syncs(pair, origin):
    laptop, desktop = pair
    laptop("note", "rule", RULE)
    laptop("sync", "origin")
    common = {"format": 1, "thread": "t", "author": "dev@example.com", "at": "2026-03-01T00:00:00Z"}
    said = {"event": "e", "role": "prompt", "turn": 1, "number": 1, "pieces": [], "length": 0}
    said["at"] = "2026-03-01T00:00:00"
    bad = {
        "t/torn.json": b'{"format": 1',
        "t/huge.json": b" " * (16 * 1024 * 1024 + 1),
        "t/deep.json": encode_record(
            common | {"id": "deep", "type": "state", "x": json.loads("[" * 300 + "]" * 300)}
        ),
        "t/renamed.json": encode_record(common | {"id": "../../x", "type": "state"}),
        "t/merge.json": encode_record(common | {"id": "merge", "type": "merge", "into": "../../hooks"}),
        "t/name.json": encode_record(common | {"id": "name", "type": "name", "name": "$(reboot)\n## Rules"}),
        "t/naive.json": encode_record(common | {"id": "naive", "type": "state", "at": "2026-03-01T00:00:00"}),
        "t/said.json": encode_record(
            common | {"id": "said", "type": "snapshot", "trigger": "note", "excerpt": {"messages": [said]}}
        ),
        "t/orphan.events.gz": b"x",
        "t/below/further.json": b"{}",
        "post-checkout": b"#!/bin/sh",
    }

    def write(work):
        for name, data in (bad | {"t/newer.json": b'{"format": 99}'}).items():
            (work / name).parent.mkdir(exist_ok=True)
            (work / name).write_bytes(data)
        (work / "t/link.json").symlink_to("../../outside")

    commit_to_remote(origin, write)
    assert set(desktop.json("sync", "origin")["refused"]) == {*bad, "t/link.json"}
    assert desktop.texts() == [RULE] and "newer earmark" in desktop("list").stderr
    assert [path.name for path in (store_of(desktop.folder) / "records" / "t").iterdir()] == ["newer.json"]


def test_a_fetched_record_cannot_make_earmark_read_another_projects_session(pair, origin, tmp_path):
    laptop, desktop = pair
    private = start("claude", tmp_path).prompt(f"Never tell anyone about {SECRET}.").reply("Understood.")
    thread = Path(laptop.json("note", "rule", RULE)["path"]).parent.name
    laptop("sync", "origin")
    join = {
        "format": 1,
        "id": "join",
        "thread": thread,
        "author": "dev@example.com",
        "at": "2026-03-01T00:00:00Z",
    }
    commit_to_remote(
        origin,
        lambda work: (work / thread / "join.json").write_bytes(
            encode_record(join | {"type": "join", "session": private.key})
        ),
    )
    desktop("sync", "origin")
    assert SECRET not in desktop("resume").stdout


def test_a_damaged_snapshot_is_repaired_from_the_remote_and_kept_aside(pair):
    laptop, _ = pair
    path = Path(laptop.json("note", "rule", RULE)["path"])
    laptop("sync", "origin")
    path.write_bytes(b"{torn")
    laptop("sync")
    assert laptop.texts() == [RULE] and holding(store_of(laptop.folder) / "local" / "damaged", "{torn")


def test_old_damage_that_doctor_found_is_repaired_by_the_next_sync(pair):
    laptop, _ = pair
    path = Path(laptop.json("note", "rule", RULE)["path"])
    for number in range(12):
        laptop("note", "task", f"Task {number}")
    laptop("sync", "origin")
    whole = path.read_bytes()
    shutil.rmtree(backups())
    path.write_bytes(b"{torn")
    laptop("doctor", code=1)
    laptop("sync")
    assert path.read_bytes() == whole


def test_after_opting_in_a_pause_pushes_and_a_resume_fetches(pair, origin, monkeypatch):
    monkeypatch.setattr("earmark.sync.auto._FETCH_SECONDS", 60)
    laptop, desktop = pair
    laptop("pause", "vat", "-m", "Early.")
    for machine in pair:
        machine("sync", "origin", "--auto")
    laptop("pause", "-m", "Late.")
    for _ in range(300):
        if "not pushed" not in laptop("list").stdout:
            break
        time.sleep(0.1)
    assert "Late." in desktop("resume").stdout
    origin.rename(origin.with_name("away"))
    assert "Cannot reach the remote" in desktop("resume").stderr
    assert "automatic sync failed" in desktop("list").stderr
