"""A hook that may have work to do: it notes where the session is, starts a checkpoint, and answers."""

import json
import os
import time
from hashlib import blake2b
from pathlib import Path

from earmark.agents import hooking
from earmark.hooks import background, idle
from earmark.hooks.settings import HookSettings
from earmark.sessions import state
from earmark.sessions.state import SessionState
from earmark.system.files import locked

_ANSWERED = (hooking.START, hooking.PROMPT, hooking.COMPACTED, hooking.FAILURE)


def respond(call: hooking.HookCall, switches: HookSettings, now: float) -> None:
    if call.moment == hooking.FAILURE and not call.hooks.shows_failure_message:
        # Before all else: a headless agent exits now, and takes its hooks with it.
        background.start(call)
        return
    digest = blake2b(json.dumps([call.event, call.payload]).encode(), digest_size=8).hexdigest()
    with locked(Path(state.lock_path(call.key))):
        session = state.read(call.key)
        # With both a plugin and `install`, each event comes twice at once.
        if session.answered == digest and now <= session.answered_at:
            return
        _note(call, session, now)
        if _wants_checkpoint(call, session, switches, now):
            session.checkpointed = now
            if switches["checkpoints"]:
                background.start(call)
        # If the answer fails or takes too long, what is owed is still known at the next prompt.
        state.write(session)
        if call.moment in _ANSWERED or (call.moment == hooking.STEP and session.owed):
            from earmark.hooks.answer import answer

            answer(call, session, switches)
        session.answered, session.answered_at = digest, time.time()
        state.write(session)


def _note(call: hooking.HookCall, session: SessionState, now: float) -> None:
    if call.moment == hooking.START or not session.folder:
        session.folder = call.field("cwd") or os.getcwd()
    session.seen = now
    session.ended = (call.field("reason") or "exit") if call.moment == hooking.END else ""
    session.succeeded = session.succeeded and call.moment == hooking.END
    if call.moment == hooking.COMPACTED:
        session.owed |= {state.RECALL: "", state.INTRODUCTION: ""}
    # At a start, Gemini CLI may name a file that it then leaves unused.
    path = call.field("transcript_path")
    if path and call.moment != hooking.START:
        size = os.path.getsize(path) if os.path.isfile(path) else 0
        if session.transcript == path and idle.may_have_compacted(call, session):
            session.owed[state.RECALL] = ""
        session.transcript, session.scanned = path, size


def _wants_checkpoint(
    call: hooking.HookCall, session: SessionState, switches: HookSettings, now: float
) -> bool:
    if call.moment in (hooking.STOP, hooking.STEP):
        return idle.is_checkpoint_due(session, switches, now)
    return call.moment in (hooking.COMPACTING, hooking.END)
