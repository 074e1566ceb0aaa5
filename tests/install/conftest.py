import shutil
import sys

import pytest

from tests.install.files import write


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    """earmark as a script in a folder with a space, on a machine with no agent on its PATH."""
    if sys.platform == "win32":
        pytest.skip("the stand-in is a script with a #! line")
    script = write(tmp_path / "my tools" / "earmark", '#!/bin/sh\necho "$@"\n')
    script.chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(script)])
    (tools := tmp_path / "bin").mkdir()
    for tool in ("git", "sh"):
        (tools / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(tools))
    return script
