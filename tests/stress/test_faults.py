"""Each command is killed, or its disk fails, at each write. Without STRESS=1, a seeded sample of them."""

import errno
import os
import random
import re
import shutil
import signal
import stat
import subprocess
import sys
import time
from collections import Counter
from itertools import count

import pytest

from earmark.conversation.contents import Contents
from earmark.conversation.items import fact_items, message_items
from earmark.holds import queue
from earmark.holds.status import status_of
from earmark.project import Project
from earmark.store.store import Store
from earmark.work.records import all_work
from earmark.work.repository import WorkRepository
from tests.stress.processes import THOROUGH, Child, World, needs_fork, preload, sample
from tests.stress.scenarios import MESSAGE, SCENARIOS, SECRET, UNSAVED_PROMPT
from tests.support import git, holding, store_of

pytestmark = needs_fork


def without_times(text):
    return re.sub(r"[\d:.T+Z_-]{8,}|\b\d\d:\d\d\b", "", text)


def file_contents(state):
    return {entry[2] for entry in state if entry[0] == "file"}


def count_messages(state):
    return sum(number for entry, number in state.items() if entry[0] in ("queued", "delivered"))


class Trial:
    """A scenario, with the state of its project before and after one whole run of its command."""

    def __init__(self, name, repo, home, spare):
        self.name, self.repo, self.home = name, repo, home
        self.command = SCENARIOS[name]()
        preload()
        self.world, self.before = World(repo.parent, spare / "copy"), self.observe()
        log, started = spare / "writes", time.perf_counter()
        with log.open("w", buffering=1) as writes:
            assert self.run(lambda name, _: print(name, file=writes)).wait().code == 0
        self.seconds, self.writes = time.perf_counter() - started, len(log.read_text().split())
        self.after = self.observe()
        assert self.after != self.before and self.writes

    def run(self, before_write=None):
        return Child(self.command, before_write=before_write)

    def points(self, size):
        return sample(range(self.writes), size, seed=self.name)

    def observe(self):
        """Return what the store, the project's files and the remote hold, without what the clock decides."""
        warnings = []
        project = Project(self.repo, warn=warnings.append)
        state = Counter(self._files())
        for thread in project.threads:
            contents = Contents(project, thread)
            items = [*contents.items, *fact_items(contents.facts), *message_items(contents.uncovered())]
            state.update(("item", item.kind, item.text, item.status, item.label) for item in items)
            state.update(("queued", message.text) for message in queue.messages(project, thread))
            state.update(("delivered", message.text) for message in queue.delivered(project, thread))
            held = status_of(project, thread).held
            state["thread", thread.name, thread.status, thread.phase, len(thread.archived), held] += 1
        stored = WorkRepository(project.store)
        for work in all_work(project):
            assert all(stored.read(ref) for ref in work.refs)
            state["work", work.refs] = 1
        state.update(("staged", line) for line in git(self.repo, "ls-files", "-s").splitlines())
        if (remote := self.repo.with_name("remote.git")).exists():
            ref = git(remote, "for-each-ref", "--format=%(refname)")
            state["on the remote", len(git(remote, "ls-tree", "-r", ref).splitlines())] += 1
        assert not warnings and not Store(store_of(self.repo), warnings.append).verify()
        return state

    def _files(self):
        for folder, hidden in ((self.repo, ".git"), (self.home, ".local")):
            for file in folder.rglob("*"):
                if file.is_file() and hidden not in file.parts and not file.name.endswith(".earmark-tmp"):
                    yield "file", without_times(str(file)), without_times(file.read_text(encoding="utf-8"))

    def check_and_finish(self):
        """Check that nothing acknowledged is lost or half written, and that a second run finishes the job."""
        now = self.observe()
        assert not (self.before & self.after) - now
        # By content alone: a file may have been written and not yet moved to its new place.
        assert file_contents(now) <= file_contents(self.before | self.after)
        if self.name != "purge":
            # Without the status: an import that stops between two files leaves a task as the first had it.
            known = {entry[:3] for entry in self.before | self.after}
            assert not [entry for entry in now if entry[0] == "item" and entry[:3] not in known]
        assert count_messages(now) >= count_messages(self.before)
        if now != self.after or self.name != "send":
            again = self.run().wait()
            assert again.code == 0, again.stderr
        now = self.observe()
        assert (now - self.after, self.after - now) == (Counter(), Counter())
        assert self.name != "purge" or not holding(store_of(self.repo), SECRET)


@pytest.fixture
def trial(name, repo, home, tmp_path_factory):
    return Trial(name, repo, home, tmp_path_factory.mktemp("spare"))


def dying_at(point):
    writes = count()

    def before_write(name, arguments):
        if next(writes) == point:
            if name == "fsync" and stat.S_ISREG((status := os.fstat(arguments[0])).st_mode):
                os.ftruncate(arguments[0], status.st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    return before_write


def failing_from(point, code):
    writes = count()

    def before_write(name, arguments):
        # A full disk still lets a file be deleted.
        if next(writes) >= point and (code != errno.ENOSPC or name not in ("unlink", "rmdir")):
            raise OSError(code, os.strerror(code))

    return before_write


@pytest.mark.sample(8)
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_kill_at_any_write_loses_nothing(trial):
    codes = []
    for point in trial.points(2):
        trial.world.restore()
        codes.append(trial.run(dying_at(point)).wait().code)
        trial.check_and_finish()
    # The clock decides a few writes, as of a file named by the minute, so a run may end early.
    assert set(codes) <= {0, -signal.SIGKILL} and codes.count(0) <= len(codes) / 2


@pytest.mark.sample(2)
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_kill_at_a_random_moment_loses_nothing(trial):
    moments = random.Random(trial.name)
    for _ in range(50 if THOROUGH else 2):
        trial.world.restore()
        child = trial.run()
        time.sleep(moments.uniform(0, trial.seconds))
        os.kill(child.pid, signal.SIGKILL)
        child.wait()
        trial.check_and_finish()


@pytest.mark.sample(4)
@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
def test_a_disk_that_fails_at_any_write_gives_a_clear_error_and_loses_nothing(trial, code):
    for point in trial.points(2):
        trial.world.restore()
        ended = trial.run(failing_from(point, code)).wait()
        assert ended.code in (0, 1) and "Traceback" not in ended.stderr, (point, ended.stderr)
        if ended.code:
            assert os.strerror(code) in ended.stderr, (point, ended.stderr)
        elif "Files are not saved" in ended.stdout:
            assert os.strerror(code) in ended.stdout, point
        elif trial.name != "resume":
            assert trial.observe() == trial.after, point
        if trial.name == "pause" and ended.code:
            assert UNSAVED_PROMPT in ended.stdout and MESSAGE in ended.stdout, point
        if trial.name == "resume":
            assert UNSAVED_PROMPT in ended.stdout, point
        trial.check_and_finish()


@pytest.mark.parametrize(
    ("spoil", "said"),
    [("cat /dev/zero >$1/filler 2>/dev/null", "No space left"), ("mount -o remount,ro $1", "Read-only")],
)
def test_on_a_real_full_or_read_only_disk_pause_prints_the_snapshot_and_resume_works(repo, spoil, said):
    isolated = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    store_of(repo).mkdir()
    script = f"""
        mount -t tmpfs -o size=256k tmpfs $1 && $2 -m earmark pause vat -m Saved. >/dev/null || exit 9
        {spoil}
        $2 -m earmark pause -m Unsaved.; echo "pause: $?"; $2 -m earmark resume; echo "resume: $?"
    """
    done = subprocess.run(
        [*isolated, "sh", "-c", script, "sh", store_of(repo), sys.executable], capture_output=True, text=True
    )
    printed, _, resumed = done.stdout.partition("pause: 1")
    assert "Unsaved." in printed and "Saved." in resumed and "resume: 0" in resumed and said in done.stderr


def test_when_git_itself_fills_the_disk_the_pause_stands_and_says_so(repo):
    isolated = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    store_of(repo).mkdir()
    (repo / "photo.bin").write_bytes(random.Random(0).randbytes(500_000))
    script = """
        mount -t tmpfs -o size=256k tmpfs $1 && $2 -m earmark pause vat -m First. || exit 9
        mv photo.bin .. && echo draft >draft.py && $2 -m earmark pause && rm draft.py && $2 -m earmark restore
    """
    done = subprocess.run(
        [*isolated, "sh", "-c", script, "sh", store_of(repo), sys.executable], capture_output=True, text=True
    )
    assert "Files are not saved" in done.stdout and "No space left" in done.stdout
    assert done.returncode == 0 and (repo / "draft.py").read_text() == "draft\n"
