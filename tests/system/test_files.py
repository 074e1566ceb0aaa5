import stat
import subprocess
import sys

import pytest

from earmark.system.files import locked

fcntl = pytest.importorskip("fcntl")


def test_a_lock_excludes_a_second_holder_until_it_is_released(tmp_path):
    lock = tmp_path / "lock"
    with locked(lock), pytest.raises(BlockingIOError), locked(lock, wait=False):
        pass
    with locked(lock, wait=False):
        assert lock.exists()


def test_a_plain_flock_as_older_versions_take_excludes_ours(tmp_path):
    with open(tmp_path / "lock", "ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        with pytest.raises(BlockingIOError), locked(tmp_path / "lock", wait=False):
            pass


def test_our_lock_excludes_a_plain_flock_on_a_file_that_was_opened_earlier(tmp_path):
    with open(tmp_path / "lock", "ab") as file:
        with locked(tmp_path / "lock"):
            pass
        with locked(tmp_path / "lock"), pytest.raises(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_lock_file_and_its_folder_are_private(tmp_path):
    lock = tmp_path / "local" / "lock"
    with locked(lock):
        assert [stat.S_IMODE(path.stat().st_mode) for path in (lock, lock.parent)] == [0o600, 0o700]


def test_the_libraries_are_not_loaded_until_they_are_needed():
    code = (
        "import sys, datetime, earmark.holds.wake, earmark.holds.times as times\n"
        "times.parse_time('tomorrow 9am', datetime.datetime.now(datetime.UTC))\n"
        "print({'filelock', 'dateparser', 'desktop_notifier'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
