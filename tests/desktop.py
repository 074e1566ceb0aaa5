"""A private D-Bus session with a notification server, which records what a Linux desktop would show."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

_BUS_CONFIG = """<busconfig>
<listen>unix:dir={folder}</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>"""


class Desktop:
    def __init__(self, address):
        self.address = address
        self.notices = []
        """The title and text of each."""

    async def serve(self):
        from dbus_fast.aio import MessageBus
        from dbus_fast.service import ServiceInterface, method

        notices = self.notices

        # dbus-fast reads D-Bus signatures from the annotations.
        class Notifications(ServiceInterface):
            @method()
            def GetServerInformation(self) -> "ssss":  # noqa: F821
                return ["test", "earmark", "1", "1.2"]

            @method()
            def GetCapabilities(self) -> "as":  # noqa: F722
                return ["body", "body-markup"]

            @method()
            def Notify(self, app: "s", old: "u", icon: "s", title: "s", text: "s", actions: "as", hints: "a{sv}", timeout: "i") -> "u":  # noqa: E501, F722, F821  # fmt: skip
                notices.append((title, text))
                return len(notices)

        self.bus = await MessageBus(self.address).connect()
        self.bus.export("/org/freedesktop/Notifications", Notifications("org.freedesktop.Notifications"))
        await self.bus.request_name("org.freedesktop.Notifications")


@pytest.fixture
def desktop(monkeypatch):
    daemon = shutil.which("dbus-daemon", path="/usr/bin:/bin")
    if sys.platform != "linux" or not daemon:
        pytest.skip("needs dbus-daemon")
    # A socket's path must be short, so this is not under tmp_path.
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "bus.conf")
        config.write_text(_BUS_CONFIG.format(folder=folder))
        command = [daemon, f"--config-file={config}", "--print-address"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
            loop = asyncio.new_event_loop()
            server = threading.Thread(target=loop.run_forever)
            server.start()
            try:
                desktop = Desktop(bus.stdout.readline().strip())
                asyncio.run_coroutine_threadsafe(desktop.serve(), loop).result(30)
                monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", desktop.address)
                yield desktop
            finally:
                loop.call_soon_threadsafe(loop.stop)
                server.join()
                loop.close()
                bus.terminate()
