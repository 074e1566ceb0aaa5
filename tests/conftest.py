"""Every test gets a scratch home and a clean environment, so that none can see a real agent's files."""

import gc
import os
import random
import shutil
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Earmark, git

KEPT = {"PATH", "SYSTEMROOT", "PATHEXT", "COMSPEC", "TMPDIR", "TEMP", "TMP", "CLIENTS_DIR", "STRESS"}
MEMORY = "/dev/shm"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=1000 if os.environ.get("STRESS") else 15,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    """Keep scratch files in memory where that allows programs to run. A disk's flushes slow the tests."""
    if os.path.isdir(MEMORY) and not os.environ.get("STRESS"):
        disk = os.statvfs(MEMORY)
        if not disk.f_flag & os.ST_NOEXEC and disk.f_bavail * disk.f_frsize > 2**32:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)


def pytest_collection_modifyitems(config, items):
    """Run only some cases of a test that is marked `sample`. Each test draws its own, always the same."""
    if os.environ.get("STRESS"):
        return
    cases = defaultdict(list)
    for item in items:
        if mark := item.get_closest_marker("sample"):
            cases[item.nodeid.partition("[")[0], mark.args[0]].append(item)
    left_out = set()
    for (test, size), its_cases in cases.items():
        random.Random(test).shuffle(its_cases)
        left_out.update(its_cases[size:])
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk through all the tests and what they import.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in set(os.environ) - KEPT - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LANG", "C.UTF-8")
    (folder / ".gitconfig").write_text(
        "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n", encoding="utf-8"
    )
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture(scope="session")
def original_repo(tmp_path_factory):
    """Where the first test that needs a repository leaves it. A copy is much quicker than git."""
    return tmp_path_factory.mktemp("original") / "shop"


@pytest.fixture
def repo(tmp_path, monkeypatch, original_repo):
    """A git repository with one commit, as the current folder."""
    if not original_repo.exists():
        git(original_repo.parent, "init", "-q", "--template=", original_repo)
        for name in ("hooks", "info"):
            (original_repo / ".git" / name).mkdir()
        (original_repo / "vat.py").write_text("RATE = 21\n", encoding="utf-8")
        git(original_repo, "add", ".")
        git(original_repo, "commit", "-qm", "Start the shop")
    folder = shutil.copytree(original_repo, tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def earmark():
    return Earmark()
