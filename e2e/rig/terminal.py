"""An interactive client, typed at through tmux."""

import secrets
import shlex
import time


class Terminal:
    def __init__(self, rig, command):
        self._rig = rig
        self._name = secrets.token_hex(4)
        # The last screen stays, for the test to read after the program has ended.
        keep = ["start-server", ";", "set", "-g", "remain-on-exit", "on", ";"]
        self._tmux(
            *keep, "new-session", "-d", "-s", self._name, "-x", 200, "-y", 60, shlex.join(map(str, command))
        )

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-t", self._name)

    def expect(self, words):
        self._rig.wait_until(lambda: words in self.screen, lambda: f"{words!r} in:\n{self.screen}")

    def rest(self):
        """Wait until the screen stands still, which it does not while a turn is running."""
        screens = []

        def is_still():
            screens.append(self.screen)
            return screens[-5:] == screens[-1:] * 5

        self._rig.wait_until(is_still, lambda: f"a still screen:\n{screens[-1]}")

    def confirm(self, question):
        """Pick the first choice. A dialog ignores keys for a moment after it opens."""
        self.expect(question)
        self._rig.wait_until(lambda: question not in self.screen or self._press_enter(), lambda: self.screen)

    def press(self, *keys):
        self._tmux("send-keys", "-t", self._name, *keys)

    def enter(self, line, until=None):
        """Type a line. A busy client may drop an Enter, so it is repeated `until` the line has had effect."""
        self.press("-l", "--", line)
        # An Enter that arrives along with the text is taken for part of a paste.
        self.expect(line)
        self.rest()
        typed = self.screen
        is_taken = until or (lambda: self.screen != typed)
        self._press_enter()
        self._rig.wait_until(lambda: is_taken() or self._press_enter(), lambda: f"{line!r}:\n{self.screen}")

    def leave(self):
        self.enter("/exit", lambda: self._tmux("display", "-p", "-t", self._name, "#{pane_dead}") == "1\n")

    def _press_enter(self):
        self.press("Enter")
        time.sleep(1)

    def _tmux(self, *arguments):
        return self._rig.run(["tmux", "-u", "-S", self._rig.home / "tmux.sock", *arguments]).stdout
