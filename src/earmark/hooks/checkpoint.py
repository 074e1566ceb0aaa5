"""The process that `background` starts."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from earmark.agents import hooking
from earmark.holds import in_session
from earmark.hooks.context import project_for
from earmark.hooks.failures import log_failure
from earmark.hooks.limit_notice import limit_notice, limited
from earmark.hooks.settings import HookSettings
from earmark.hooks.watching import watch
from earmark.layouts.auto_export import after_checkpoint
from earmark.project import Project
from earmark.sessions import state
from earmark.sessions.save import save_session, session_status
from earmark.sessions.seen import news_ids
from earmark.sessions.state import SessionState
from earmark.sync.auto import push_soon
from earmark.system.files import locked
from earmark.system.notify import notify

_BETWEEN_NOTICES = 300
_JUST_NOW = timedelta(minutes=1)


def checkpoint(call: hooking.HookCall) -> None:
    switches, project = HookSettings(), project_for(call, state.read(call.key))
    if project.caller and call.moment != hooking.FAILURE:
        save_session(project, project.caller, "checkpoint", last_reply=call.field(call.hooks.reply_key))
        if (thread := project.threads.of_session(call.key)).heads:
            after_checkpoint(project, thread, ended=call.moment in (hooking.COMPACTING, hooking.END))
        if call.moment == hooking.END:
            push_soon(project)
    notice = ""
    with locked(Path(state.lock_path(call.key))):
        session = state.read(call.key)
        if call.moment == hooking.FAILURE or _ends_a_failure(call, project):
            notice = after_failure(call, project, session, switches)
        elif session.watched and not session.ended:
            # Or the next prompt would take this very checkpoint for news.
            stamps, thread = watch(project, call.key), project.threads.of_session(call.key)
            session.watched = {} if news_ids(project, call.key, thread) else stamps
        state.write(session)
    if notice:
        notify("earmark", notice)


def after_failure(
    call: hooking.HookCall, project: Project, session: SessionState, switches: HookSettings
) -> str:
    """Save, and return the notice if a usage limit is the cause."""
    if not project.caller:
        return ""
    if switches["checkpoints"]:
        save_session(project, project.caller, "checkpoint")
    retry, now = call.payload.get("retry_at"), project.now().timestamp()
    retry_at = datetime.fromtimestamp(retry, UTC) if isinstance(retry, int | float) else None
    stopped = limited(project, project.caller, call.field(call.hooks.reply_key), retry_at)
    if not stopped:
        return ""
    notice = limit_notice(project, stopped)
    held = in_session.at_limit(project, project.threads.of_session(call.key), stopped)
    push_soon(project)
    if not switches["limit_notice"] or 0 <= now - session.noticed < _BETWEEN_NOTICES:
        return ""
    session.noticed = now
    return f"{held} {notice}".strip()


def _ends_a_failure(call: hooking.HookCall, project: Project) -> bool:
    """A headless agent's exit may kill the hook for its failure, but gives the one for its end more time."""
    if call.moment != hooking.END or call.hooks.shows_failure_message or not project.caller:
        return False
    updated = session_status(project, project.caller).updated
    return updated is not None and project.now() - updated < _JUST_NOW


if __name__ == "__main__":
    agent, event = sys.argv[1:]
    try:
        checkpoint(hooking.HookCall(agent, event, json.load(sys.stdin.buffer)))
    except Exception as error:
        log_failure(agent, event, error)
