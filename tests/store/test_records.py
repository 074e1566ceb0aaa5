import json
import os
import shutil
import stat
import subprocess
import sys

import pytest

from earmark.store import catalog
from earmark.store.codec import encode_record
from earmark.store.store import Store
from tests.support import backups, holding, store_of


@pytest.fixture
def snapshot(repo, earmark):
    """The file of the first of two snapshots, in a store whose second copy is lost."""
    path = earmark.json("note", "rule", "Never touch migrations/.")["path"]
    earmark("note", "rule", "Keep the docs short.")
    shutil.rmtree(backups())
    return repo / path


def rewrite_record(path, **fields):
    record = json.loads(path.read_bytes()) | fields
    del record["checksum"]
    path.write_bytes(encode_record(record))


def test_every_record_has_the_common_fields_and_is_private(repo, snapshot):
    for path in store_of(repo).glob("records/*/*.json"):
        record = json.loads(path.read_bytes())
        assert (record["format"], record["author"]) == (2, "dev@example.com")
        assert (
            (record["id"], record["thread"]) == (path.stem, path.parent.name)
            and record["at"]
            and record["checksum"]
        )
        assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: data[: len(data) // 2], id="truncated"),
        pytest.param(lambda data: data.replace(b"Never", b"Often"), id="altered"),
        pytest.param(lambda data: b"", id="emptied"),
        pytest.param(lambda data: b"\xff\x00" * 50, id="overwritten"),
        pytest.param(lambda data: b'{"a":' * 100_000, id="nested"),
    ],
)
def test_a_damaged_snapshot_is_reported_and_kept_and_the_rest_resumes(snapshot, earmark, damage):
    damaged = damage(snapshot.read_bytes())
    snapshot.write_bytes(damaged)
    for command in ("list", "resume", "show"):
        assert snapshot.name in earmark(command).stderr
    assert earmark.texts() == ["Keep the docs short."]
    assert snapshot.name in earmark("doctor", code=1).stdout
    assert snapshot.read_bytes() == damaged


def test_a_store_with_nothing_readable_is_never_shown_as_empty(repo, snapshot, earmark):
    for path in store_of(repo).glob("records/*/*.json"):
        path.write_bytes(b"{")
    listed = earmark("list")
    assert "No threads" not in listed.stdout and "damaged" in listed.stderr
    assert "damaged" in earmark("resume", code=1).stderr


def test_a_record_from_a_newer_version_is_reported_and_left_untouched(snapshot, earmark):
    rewrite_record(snapshot, format=3, type="hologram")
    before = snapshot.read_bytes()
    assert "newer earmark" in earmark("resume").stderr
    earmark("forget", "--match", "migrations", "--purge")
    assert earmark.texts() == ["Keep the docs short."] and snapshot.read_bytes() == before


def test_a_rewrite_keeps_unknown_fields(repo, snapshot, earmark):
    rewrite_record(snapshot, mood={"calm": True})
    earmark("forget", "--match", "migrations", "--purge")
    assert json.loads(snapshot.read_bytes())["mood"] == {"calm": True}
    assert not holding(store_of(repo), "migrations") and not earmark("list").stderr


def test_damaged_caches_are_rebuilt(repo, snapshot, earmark):
    for path in store_of(repo).glob("cache/**/*.json"):
        path.write_bytes(b"[1,")
    assert len(earmark.texts()) == 2


def test_the_lock_of_a_killed_process_is_free(repo, snapshot, earmark):
    script = (
        "import sys, pathlib, earmark.system.files as files\n"
        "with files.locked(pathlib.Path(sys.argv[1])): input('locked\\n')"
    )
    command = [sys.executable, "-c", script, store_of(repo) / "local" / "lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"locked"
        holder.kill()
    assert earmark.json("note", "task", "Go on")["snapshot"]


def test_a_new_email_address_hides_no_thread(repo, home, snapshot, earmark):
    (home / ".gitconfig").write_text("[user]\nemail = new@example.com\n")
    assert earmark.threads() == ["notes"]


def test_damaged_local_state_is_reported_and_the_threads_still_resume(repo, snapshot, earmark):
    for path in store_of(repo).glob("local/**/*.json"):
        path.write_bytes(b"{")
    result = earmark("resume")
    assert "Keep the docs short." in result.stdout and "active.json is damaged" in result.stderr
    earmark("note", "task", "Go on")
    assert "damaged" not in earmark("resume").stderr


@pytest.mark.parametrize("first", [["resume"], ["forget", "--match", "migrations", "--purge"]])
def test_damage_far_back_in_a_long_thread_is_found_when_it_is_read(repo, snapshot, earmark, first):
    for number in range(12):
        earmark("note", "task", f"Task {number}")
    shutil.rmtree(backups())
    snapshot.write_bytes(snapshot.read_bytes()[:-20])
    assert snapshot.name in earmark(*first).stderr and snapshot.name in earmark("list").stderr
    assert bool(holding(store_of(repo), "migrations")) == (first == ["resume"])


@pytest.fixture
def old_snapshot(repo, snapshot):
    """`snapshot`, in a folder that was cached long after its last write."""
    os.utime(snapshot.parent, (1e9, 1e9))
    store = Store(store_of(repo), print)
    with store.locked():
        store.catalog()
    return snapshot


def test_an_unchanged_folder_is_not_listed_again(old_snapshot, earmark, monkeypatch):
    monkeypatch.delattr(catalog, "_inodes")
    assert len(earmark.texts()) == 2


def test_a_new_record_in_a_long_unchanged_folder_is_seen(old_snapshot, earmark):
    earmark("note", "task", "Go on")
    assert "Go on" in earmark.texts()


def test_damage_in_a_long_unchanged_folder_is_reported(old_snapshot, earmark):
    old_snapshot.write_bytes(b"{")
    assert old_snapshot.name in earmark("list").stderr
