"""An interactive client, typed at through tmux."""

import secrets
import shlex
import time

_KEY_INTERVAL_SECONDS = 1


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
        """Pick the choice that is selected, in the dialog that asks the question."""
        self.expect(question)
        self.press_until("Enter", lambda: question not in self.screen)

    def press(self, *keys):
        self._tmux("send-keys", "-t", self._name, *keys)

    def press_until(self, key, has_effect):
        """Press a key until it has had its effect. A client that is busy, or opens a dialog, drops keys."""
        next_press = 0

        def is_done():
            nonlocal next_press
            if next_press and has_effect():
                return True
            if time.monotonic() >= next_press:
                self.press(key)
                next_press = time.monotonic() + _KEY_INTERVAL_SECONDS
            return False

        self._rig.wait_until(is_done, lambda: f"the effect of {key} in:\n{self.screen}")

    def enter(self, line, until=None):
        """Type a line, and press Enter `until` it has had its effect, by default a request to the model."""
        turns = self._rig.model.turns
        before = len(turns)
        self.press("-l", "--", line)
        # An Enter that arrives along with the text is taken for part of a paste.
        self.expect(line)
        self.rest()
        self.press_until("Enter", until or (lambda: len(turns) > before))

    def leave(self):
        self.enter("/exit", lambda: self._tmux("display", "-p", "-t", self._name, "#{pane_dead}") == "1\n")

    def _tmux(self, *arguments):
        return self._rig.run(["tmux", "-u", "-S", self._rig.home / "tmux.sock", *arguments]).stdout
