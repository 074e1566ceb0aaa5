"""The start of every hook. Most turns are idle and end here, before any library is imported."""

import time

from earmark.agents import hooking
from earmark.agents.hooking import HookCall
from earmark.holds.restart import restart_waiters
from earmark.hooks import io
from earmark.hooks.settings import HookSettings, is_off, load_settings
from earmark.sessions import state
from earmark.sessions.state import SessionState


def run(argv: list[str]) -> None:
    """Handle one hook and log any error. A nonzero exit would trouble the agent, and 2 would block it."""
    try:
        agent, event = argv
        _run(HookCall(agent, event, io.read_payload()))
    except BaseException as error:
        from earmark.hooks.log import log_error

        log_error(" ".join(argv[:1]), " ".join(argv[1:]), error)


def _run(call: HookCall) -> None:
    now = time.time()
    if not call.session_id or call.field("agent_id"):
        return  # A subagent's turns are not the user's.
    if call.moment == hooking.BEFORE_OWN_TOOL:
        # Even where hooks are off: the user asked for the tool, which cannot otherwise find its session.
        io.add_tool_arguments(call, session=call.key)
        return
    if is_off():
        return
    restart_waiters()
    try:
        settings = load_settings()
    except Exception as error:
        # The broken file may list this folder under `ignore`, so nothing is saved.
        if call.moment == hooking.START:
            io.reply(call, to_user=f"earmark's hooks are off. {error}")
        raise
    session = state.read(call.key)
    if settings.ignores(session.folder) or settings.ignores(call.field("cwd")):
        return
    if _is_idle(call, session, settings, now):
        state.touch(call.key)
        return

    from earmark.hooks.handlers import handle

    handle(call, settings, now)


def _is_idle(call: HookCall, session: SessionState, settings: HookSettings, now: float) -> bool:
    """Return whether the handler would have nothing to do. This costs only a few `stat` calls."""
    if not session.last_seen or session.ended:
        return False
    checkpoint_due = session.is_checkpoint_due(now, settings.checkpoint_minutes)
    if call.moment == hooking.STOP:
        return not checkpoint_due
    if call.moment == hooking.AFTER_TOOL:
        return not checkpoint_due and not call.has_compaction_mark(session.scanned_bytes)
    if call.moment == hooking.PROMPT:
        has_message = session.pending_messages or session.may_have_updates()
        return not has_message and not call.has_compaction_mark(session.scanned_bytes)
    return False
