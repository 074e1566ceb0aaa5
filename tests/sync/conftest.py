import pytest

from tests.support import git
from tests.sync.machines import Machine


@pytest.fixture
def origin(repo):
    git(repo, "clone", "-q", "--bare", ".", "../origin.git")
    return repo.with_name("origin.git")


@pytest.fixture
def pair(origin):
    return Machine(origin, origin.with_name("laptop")), Machine(origin, origin.with_name("desktop"))
