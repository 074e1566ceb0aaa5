import pytest

from tests.support import commit, git
from tests.sync.machines import Machine

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def pair(repo):
    commit(repo, "long.txt", LINES)
    commit(repo, ".gitignore", "*.log\n")
    git(repo, "clone", "-q", "--bare", ".", "../origin.git")
    origin = repo.with_name("origin.git")
    return Machine(origin, origin.with_name("laptop")), Machine(origin, origin.with_name("desktop"))


@pytest.fixture
def laptop(pair):
    """A clone on a branch of its own, with a commit and a staged, an unstaged and an untracked change."""
    folder = pair[0].folder
    git(folder, "checkout", "-qb", "vat")
    commit(folder, "rates.py", "LOW = 9\n")
    (folder / "vat.py").write_text("RATE = 22\n")
    git(folder, "add", "vat.py")
    (folder / "long.txt").write_text(LINES.replace("line 1\n", "line one\n"))
    (folder / "new.py").write_text("draft = 'Walrus'\n")
    return pair[0]


@pytest.fixture
def desktop(pair):
    return pair[1]


@pytest.fixture
def paused(laptop):
    laptop("pause", "vat", "-m", "Halfway.")
    return laptop
