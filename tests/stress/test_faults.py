"""Each command is killed, or its disk fails, at each write. `make stress` takes every point; CI a sample."""

import errno
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import time
from collections import Counter
from itertools import count

import pytest

from earmark.holds import hold, queue
from earmark.project import Project
from earmark.store.store import Store
from tests.stress.processes import THOROUGH, Child, World, needs_fork, preload
from tests.support import ROOT, ago, git, holding, store_of
from tests.transcripts import start

pytestmark = needs_fork
SECRET = "Walrus-Marmalade-Tuesday"
NEW_RULE = "Always run the linter."
COMMANDS = {
    "pause": ["pause", "checkout", "-m", "Credit notes are next.", "--status", "building"],
    "send": ["send", "vat", "Third message."],
    "resume": ["resume", "vat"],
    "wrapup": ["wrapup", "labels", "--yes"],
    "archive": ["archive", "--days", "0"],
    "purge": ["forget", "--match", SECRET, "--purge"],
    "import": ["import"],
    "export": ["export", "vat", "--layout", "context"],
    "sync": ["sync", "../remote.git", "--events"],
    "install": ["install", "claude", "codex", "gemini", "opencode"],
}
every_command = pytest.mark.parametrize("name", COMMANDS)


class Trial:
    """A project with some of everything, and what it holds before and after one command."""

    def __init__(self, name, repo, home, earmark, spare):
        self.name, self.repo, self.home = name, repo, home
        session = start("claude", repo, at=ago(hours=3)).prompt("Round VAT. Never touch migrations/.")
        session.run(f"deploy {SECRET}").reply(f"The cause is that {SECRET} has expired.")
        earmark("pause", "vat", "--for", "2h")
        for message in ("First message.", f"Second message, with {SECRET}."):
            earmark("send", "vat", message)
        session.prompt(NEW_RULE).reply("Understood.")
        if name in ("import", "wrapup"):
            shutil.copytree(ROOT / "tests/fixtures/layouts/onebrain", repo, dirs_exist_ok=True)
        if name == "wrapup":
            earmark("import")
        if name == "install":
            (home / ".claude" / "settings.json").write_text('{"model": "mine"}\n')
        if name == "sync":
            git(repo, "init", "-q", "--bare", "../remote.git")
            git(repo, "clone", "-q", ".", "../other")
            earmark("-C", "../other", "pause", "elsewhere", "-m", "On the other machine.")
            earmark("-C", "../other", "sync", "../remote.git")
        preload()
        self.world, self.before = World(repo.parent, spare / "copy"), self.observe()
        log, started = spare / "writes", time.perf_counter()
        with log.open("w", buffering=1) as writes:
            assert self.run(lambda name, _: print(name, file=writes)).wait().code == 0
        self.seconds, self.writes = time.perf_counter() - started, len(log.read_text().split())
        self.after = self.observe()
        assert self.after != self.before and self.writes

    def run(self, before_write=None):
        return Child(COMMANDS[self.name], before_write=before_write)

    def points(self):
        points = range(self.writes)
        return points if THOROUGH else random.Random(self.name).sample(points, min(5, self.writes))

    def observe(self):
        warnings = []
        project = Project(self.repo, warn=warnings.append)
        facts = Counter()
        for thread in project.threads:
            facts.update(("item", item.kind, item.text, item.status) for item in project.items(thread))
            facts.update(("queued", message.text) for message in queue.messages(project, thread))
            facts.update(("delivered", message.text) for message in queue.delivered(project, thread))
            held = hold.status_of(project, thread).held
            facts["thread", thread.name, thread.status, thread.phase, bool(thread.archived), held] += 1
        for folder, hidden in ((self.repo, ".git"), (self.home, ".local")):
            for file in folder.rglob("*"):
                if file.is_file() and hidden not in file.parts and not file.name.endswith(".earmark-tmp"):
                    # Exported files hold the time, so those are told by their ends being there.
                    facts[
                        "file", file, file.read_bytes() if folder == self.home else file.read_bytes()[-1:]
                    ] += 1
        if (remote := self.repo.with_name("remote.git")).exists():
            ref = git(remote, "for-each-ref", "--format=%(refname)")
            facts["on the remote", len(git(remote, "ls-tree", "-r", ref).splitlines())] += 1
        assert not warnings and not Store(store_of(self.repo), warnings.append).verify()
        return facts

    def check_and_finish(self):
        """All that was acknowledged is there, nothing is half there, and a second run finishes the job."""
        now = self.observe()
        assert not (self.before & self.after) - now
        assert not [fact for fact in now - self.before - self.after if fact[0] == "file"]
        if self.name != "purge":
            # Without the status: an import that stops between two files leaves a task as the first had it.
            known = {fact[:3] for fact in self.before | self.after}
            assert not [fact for fact in now if fact[0] == "item" and fact[:3] not in known]
        assert len([fact for fact in now.elements() if fact[0] in ("queued", "delivered")]) >= 2
        if now != self.after or self.name != "send":
            again = self.run().wait()
            assert again.code == 0, again.stderr
        now = self.observe()
        assert (now - self.after, self.after - now) == (Counter(), Counter())
        assert self.name != "purge" or not holding(store_of(self.repo), SECRET)


@pytest.fixture
def trial(name, repo, home, earmark, tmp_path_factory):
    return Trial(name, repo, home, earmark, tmp_path_factory.mktemp("spare"))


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


@every_command
def test_a_kill_at_any_write_loses_nothing(trial):
    for point in trial.points():
        trial.world.restore()
        assert trial.run(dying_at(point)).wait().code == -signal.SIGKILL, point
        trial.check_and_finish()


@every_command
def test_a_kill_at_a_random_moment_loses_nothing(trial):
    moments = random.Random(trial.name)
    for _ in range(100 if THOROUGH else 2):
        trial.world.restore()
        child = trial.run()
        time.sleep(moments.uniform(0, trial.seconds))
        os.kill(child.pid, signal.SIGKILL)
        child.wait()
        trial.check_and_finish()


@every_command
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
def test_a_disk_that_fails_at_any_write_gives_a_clear_error_and_loses_nothing(trial, code):
    for point in trial.points():
        trial.world.restore()
        ended = trial.run(failing_from(point, code)).wait()
        assert ended.code in (0, 1) and "Traceback" not in ended.stderr, (point, ended.stderr)
        if ended.code:
            assert os.strerror(code) in ended.stderr, (point, ended.stderr)
        elif trial.name != "resume":
            assert trial.observe() == trial.after, point
        if trial.name == "pause" and ended.code:
            assert NEW_RULE in ended.stdout and "Credit notes are next." in ended.stdout, point
        if trial.name == "resume":
            assert NEW_RULE in ended.stdout, point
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
