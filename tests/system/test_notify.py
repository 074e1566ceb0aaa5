import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from earmark.system import notify as notify_module
from earmark.system.notify import notify
from tests.desktop import desktop  # noqa: F401


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        pytest.param("Codex carried on.", "Codex carried on.", id="plain"),
        pytest.param("DB_PASSWORD=hunter2", "DB_PASSWORD=[redacted]", id="secret"),
        pytest.param("<b>a</b> & b", "&lt;b&gt;a&lt;/b&gt; &amp; b", id="markup"),
    ],
)
def test_a_notice_reaches_the_desktop_as_safe_text(desktop, text, shown):  # noqa: F811
    notify("earmark: vat", text)
    assert desktop.notices == [("earmark: vat", shown)]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a desktop")
def test_without_a_desktop_nothing_is_printed():
    code = "from earmark.system.notify import notify; notify('earmark', 'Done.')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script with a #! line")
def test_on_macos_the_words_are_arguments_and_not_part_of_the_script(tmp_path, monkeypatch):
    osascript, record = tmp_path / "osascript", tmp_path / "arguments"
    osascript.write_text(
        f"#!{sys.executable}\nimport json, sys\njson.dump(sys.argv, open({str(record)!r}, 'w'))"
    )
    osascript.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(notify_module, "sys", SimpleNamespace(platform="darwin"))
    notify("earmark", 'say "hi"')
    assert json.loads(record.read_text())[-3:] == ["--", "earmark", 'say "hi"']
