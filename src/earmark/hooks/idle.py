"""Telling, from a few `stat` calls, that a hook has nothing to do."""

from earmark.agents import hooking
from earmark.hooks.settings import HookSettings
from earmark.sessions.state import SessionState, stamp


def is_idle(call: hooking.HookCall, session: SessionState, switches: HookSettings, now: float) -> bool:
    if not session.seen or session.ended:
        return False
    if call.moment == hooking.PROMPT:
        return not (session.owed or may_have_news(session) or may_have_compacted(call, session))
    if call.moment == hooking.STEP:
        return not (is_checkpoint_due(session, switches, now) or may_have_compacted(call, session))
    return call.moment == hooking.STOP and not is_checkpoint_due(session, switches, now)


def is_checkpoint_due(session: SessionState, switches: HookSettings, now: float) -> bool:
    return not 0 <= now - session.checkpointed < switches["checkpoint_minutes"] * 60


def may_have_news(session: SessionState) -> bool:
    return not session.watched or any(stamp(path) != known for path, known in session.watched.items())


def may_have_compacted(call: hooking.HookCall, session: SessionState) -> bool:
    """Only what was written since the last busy turn is searched."""
    mark = call.hooks.compaction_mark
    if not mark:
        return False
    try:
        with open(call.field("transcript_path"), "rb") as transcript:
            transcript.seek(session.scanned)
            return any(mark in line for line in transcript)
    except OSError:
        return False
