"""The process that `background` starts."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from earmark.agents import hooking
from earmark.disk import locked
from earmark.hooks.context import workspace_for
from earmark.hooks.failures import log_failure
from earmark.store import presence
from earmark.store.presence import Presence
from earmark.workflows.auto_sync import push_soon
from earmark.workflows.holding import holds_in_session
from earmark.workflows.inside.limit_notice import limit_notice, limited
from earmark.workflows.inside.switches import Switches
from earmark.workflows.inside.told import news_ids
from earmark.workflows.inside.watching import watch
from earmark.workflows.layouts.keeping import after_checkpoint
from earmark.workflows.notify import notify
from earmark.workflows.save import glance, save_session
from earmark.workflows.workspace import Workspace

_BETWEEN_NOTICES = 300
_JUST_NOW = timedelta(minutes=1)


def checkpoint(call: hooking.HookCall) -> None:
    switches, workspace = Switches(), workspace_for(call, presence.read(call.key))
    if workspace.caller and call.moment != hooking.FAILURE:
        save_session(workspace, workspace.caller, "checkpoint", last_reply=call.field(call.hooks.reply_key))
        if (thread := workspace.threads.of_session(call.key)).heads:
            after_checkpoint(workspace, thread, ended=call.moment in (hooking.COMPACTING, hooking.END))
        if call.moment == hooking.END:
            push_soon(workspace)
    notice = ""
    with locked(Path(presence.lock_path(call.key))):
        session = presence.read(call.key)
        if call.moment == hooking.FAILURE or _ends_a_failure(call, workspace):
            notice = after_failure(call, workspace, session, switches)
        elif session.watched and not session.ended:
            # Or the next prompt would take this very checkpoint for news.
            stamps, thread = watch(workspace, call.key), workspace.threads.of_session(call.key)
            session.watched = {} if news_ids(workspace, call.key, thread) else stamps
        presence.write(session)
    if notice:
        notify("earmark", notice)


def after_failure(call: hooking.HookCall, workspace: Workspace, session: Presence, switches: Switches) -> str:
    """Save, and return the notice if a usage limit is the cause."""
    if not workspace.caller:
        return ""
    if switches["checkpoints"]:
        save_session(workspace, workspace.caller, "checkpoint")
    retry, now = call.payload.get("retry_at"), workspace.now().timestamp()
    retry_at = datetime.fromtimestamp(retry, UTC) if isinstance(retry, int | float) else None
    stopped = limited(workspace, workspace.caller, call.field(call.hooks.reply_key), retry_at)
    if not stopped:
        return ""
    notice = limit_notice(workspace, stopped)
    held = holds_in_session.at_limit(workspace, workspace.threads.of_session(call.key), stopped)
    push_soon(workspace)
    if not switches["limit_notice"] or 0 <= now - session.noticed < _BETWEEN_NOTICES:
        return ""
    session.noticed = now
    return f"{held} {notice}".strip()


def _ends_a_failure(call: hooking.HookCall, workspace: Workspace) -> bool:
    """A headless agent's exit may kill the hook for its failure, but gives the one for its end more time."""
    if call.moment != hooking.END or call.hooks.shows_failure_message or not workspace.caller:
        return False
    updated = glance(workspace, workspace.caller).updated
    return updated is not None and workspace.now() - updated < _JUST_NOW


if __name__ == "__main__":
    agent, event = sys.argv[1:]
    try:
        checkpoint(hooking.HookCall(agent, event, json.load(sys.stdin.buffer)))
    except Exception as error:
        log_failure(agent, event, error)
