"""Each test gets a machine of its own. Nothing that it starts can see this one's home or network."""

import pytest

from e2e.rig.clients import CLIENTS
from e2e.rig.machine import Rig
from e2e.rig.packages import client_programs


@pytest.fixture(scope="session")
def new_rig(tmp_path_factory):
    """For a fixture that several tests share. Close what it returns."""
    programs, caches = client_programs(), tmp_path_factory.mktemp("caches")
    return lambda: Rig(tmp_path_factory.mktemp("rig"), programs, caches)


@pytest.fixture
def rig(new_rig):
    rig = new_rig()
    yield rig
    rig.close()


@pytest.fixture(params=CLIENTS)
def client(request, rig):
    """Runs the test once with each client."""
    return rig.client(request.param)
