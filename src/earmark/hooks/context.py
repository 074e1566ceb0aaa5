"""What a handler works with. The project is opened on first use, since most handlers need none."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.agents.hooking import HookCall
from earmark.hooks.settings import HookSettings
from earmark.sessions.state import SessionState

if TYPE_CHECKING:
    from earmark.model.threads import Thread
    from earmark.project import Project


class Hook:
    """One hook call, with its session's state and the user's settings."""

    def __init__(self, call: HookCall, session: SessionState, settings: HookSettings, now: float) -> None:
        self.call = call
        self.session = session
        self.settings = settings
        self.now = now

    @cached_property
    def project(self) -> "Project":
        """The project where the session started or has moved to. The agent's shell may be elsewhere."""
        from earmark.hooks.log import log_warning
        from earmark.project import Project
        from earmark.sessions.find import transcript_by_key

        call = self.call
        return Project(
            Path(self.session.folder or call.field("cwd")),
            warn=partial(log_warning, call.agent, call.event),
            caller=transcript_by_key(call.key, call.field("transcript_path")),
            explicit=False,
        )

    @property
    def thread(self) -> "Thread":
        """The session's thread, as the store has it now."""
        return self.project.threads.of_session(self.call.key)
