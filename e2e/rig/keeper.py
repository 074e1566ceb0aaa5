"""The first process in a sandbox. When it ends, the kernel ends all the others."""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def main():
    # Orphans are handed to this process, and would otherwise linger as zombies.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

    # Codex ignores TMPDIR for its daemon's sockets, so sandboxes would share them.
    sockets = f"/tmp/codex-daemon-{os.getuid()}"
    os.makedirs(sockets, exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=700", "tmpfs", sockets], check=True)

    # A socket stays in the network where it was made, so the test can serve this one from outside.
    line = socket.socket(fileno=int(sys.argv[1]))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(line, [b"ready"], [listener.fileno()])
    line.recv(1)


if __name__ == "__main__":
    main()
