"""One function for each moment of a session. `HANDLERS`, at the end, is the table.

The library is imported late, by the handlers that need it. The others run while the agent waits or exits.
"""

import json
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from hashlib import blake2b

from earmark.agents import hooking
from earmark.agents.hooking import HookCall
from earmark.hooks import io
from earmark.hooks.context import Hook
from earmark.hooks.settings import HookSettings
from earmark.sessions import state
from earmark.system.processes import detach

_MAX_REPLY_CHARACTERS = 8000  # They fit in a pipe, in any script.
_START_SECONDS = 3


def handle(call: HookCall, settings: HookSettings, now: float) -> None:
    """Run the call's handler with the session's state locked, and save that state."""
    if call.moment == hooking.FAILURE and not call.hooks.shows_failure_message:
        # A headless agent exits now and kills its hooks, so there is no time to wait for the lock.
        # The detached process does the work of `on_failure`, with a desktop notification.
        _detach_checkpoint(call)
        return

    if call.moment == hooking.PROMPT and call.hooks.starts_beside_prompt:
        _wait_for_start(call.key)
    digest = blake2b(json.dumps([call.event, call.payload]).encode(), digest_size=8).hexdigest()
    with state.locked(call.key):
        session = state.read(call.key)
        if session.last_call == digest and now <= session.last_seen:
            return  # With both a plugin and `install`, each event comes twice at once.
        hook = Hook(call, session, settings, now)
        _record_activity(hook)
        state.write(session)  # The agent kills a hook that takes too long.
        try:
            HANDLERS[call.moment](hook)
            session.last_call = digest
        finally:
            session.last_seen = time.time()
            state.write(session)


def _wait_for_start(session_key: str) -> None:
    """Let a new session's start go first, since it may leave a brief for this prompt."""
    deadline = time.monotonic() + _START_SECONDS
    while not state.read(session_key).last_seen and time.monotonic() < deadline:
        time.sleep(0.02)


def on_start(hook: Hook) -> None:
    """Offer earlier work to a new or cleared session, or tell a reopened one what it missed."""
    from earmark.holds.wake_permissions import is_woken
    from earmark.hooks import messages

    call, session, settings = hook.call, hook.session, hook.settings
    source = call.field("source")
    state.prune(hook.now)
    session.watched_files = {}
    session.unconfirmed_updates = []
    if source != "resume":
        session.pending_messages[state.INTRODUCTION] = ""

    to_user = ""
    if source == "clear" and settings.after_clear:
        to_user = messages.after_clear(hook)
    elif source == "startup" and settings.reminder and not is_woken():
        to_user = messages.reminder(hook)
    if not call.hooks.takes_context_at_start:
        io.reply(call, to_user=to_user)
        return

    pending = messages.pending(hook)
    # A wake brings the whole brief.
    updates = messages.updates_since(hook) if source == "resume" and not is_woken() else messages.NO_UPDATES
    io.reply(call, pending, updates.to_model, to_user=updates.to_user or to_user)
    session.pending_messages = {}
    session.unconfirmed_updates = updates.record_ids
    _count_tokens(hook, pending + updates.to_model)


def on_prompt(hook: Hook) -> None:
    """Queue the prompt if its thread is held. Otherwise add pending messages, updates and the queue."""
    from earmark.agents.prompts import QUEUED, RESUME, prompts_in
    from earmark.holds import in_session
    from earmark.holds.wake_permissions import is_woken
    from earmark.hooks import messages

    call, session, project = hook.call, hook.session, hook.project
    prompt = call.hooks.typed_prompt(call.field("prompt"), call.field("transcript_path"))
    if hook.settings.holds and (reason := in_session.intercept(project, hook.thread, prompt)):
        session.watched_files = {}
        io.block_prompt(call, reason)
        return

    messages.mark_seen(hook, session.unconfirmed_updates)
    session.unconfirmed_updates = []
    commands = [typed.command for typed in prompts_in(prompt, "", project.now())]
    if is_woken() or RESUME in commands or QUEUED in commands:
        _send_pending(hook)  # A wake or a resume brings the whole brief and the queue.
        return

    pending = messages.pending(hook)
    updates = messages.updates_since(hook)
    queue: AbstractContextManager[str] = nullcontext("")
    if hook.settings.holds:
        room = io.room_after(pending, updates.to_model)
        queue = in_session.due_queue(
            project, hook.thread, max_bytes=room, garbled=call.hooks.escaped_characters
        )
    with queue as queued:  # The messages leave the queue only if the reply is written.
        io.reply(call, pending, updates.to_model, queued, to_user=updates.to_user)
    session.pending_messages = {}
    session.watched_files = updates.watched_files
    messages.mark_seen(hook, updates.record_ids)
    _count_tokens(hook, pending + updates.to_model)


def on_after_tool(hook: Hook) -> None:
    """Start a checkpoint if one is due, and send what a compaction in mid-turn has left pending."""
    if hook.session.is_checkpoint_due(hook.now, hook.settings.checkpoint_minutes):
        _start_checkpoint(hook)
    if hook.session.pending_messages:
        _send_pending(hook)


def on_stop(hook: Hook) -> None:
    """Start a checkpoint if one is due."""
    if hook.session.is_checkpoint_due(hook.now, hook.settings.checkpoint_minutes):
        _start_checkpoint(hook)


def on_failure(hook: Hook) -> None:
    """Save the session, and tell the user if a usage limit stopped it."""
    from earmark.hooks.checkpoint import save_after_failure

    io.reply(hook.call, to_user=save_after_failure(hook))


def on_compacting(hook: Hook) -> None:
    """Start a checkpoint, due or not."""
    _start_checkpoint(hook)


def on_compacted(hook: Hook) -> None:
    """Give the model back what the compaction took."""
    hook.session.pending_messages |= {state.AFTER_COMPACTION: "", state.INTRODUCTION: ""}
    state.write(hook.session)  # If this hook is killed, the next prompt sends them.
    _send_pending(hook)


def on_end(hook: Hook) -> None:
    """Start a last checkpoint."""
    _start_checkpoint(hook)


def _record_activity(hook: Hook) -> None:
    """Update the session's state with what any call says about it."""
    call, session = hook.call, hook.session
    session.last_seen = hook.now
    if call.moment == hooking.START or not session.folder:
        session.folder = call.field("cwd") or os.getcwd()
    elif moved := call.hooks.moved_to(session.folder, call.field("cwd"), call.field("transcript_path")):
        session.folder, session.watched_files = moved, {}
    if call.moment == hooking.END:
        session.ended = call.field("reason") or "exit"
    else:
        session.ended = ""
        session.replaced = False

    # At a start, Gemini CLI may name a file that it then leaves unused.
    path = call.field("transcript_path")
    if path and call.moment != hooking.START:
        size = os.path.getsize(path) if os.path.isfile(path) else 0
        if session.transcript == path and call.has_compaction_mark(session.scanned_bytes):
            session.pending_messages[state.AFTER_COMPACTION] = ""
        session.transcript = path
        session.scanned_bytes = size


def _send_pending(hook: Hook) -> None:
    from earmark.hooks import messages

    pending = messages.pending(hook)
    io.reply(hook.call, pending)
    hook.session.pending_messages = {}
    _count_tokens(hook, pending)


def _count_tokens(hook: Hook, sent: str) -> None:
    from earmark.brief.tokens import estimate
    from earmark.store import usage

    if sent:
        usage.record(hook.project.store, "hooks", estimate(sent), hook.project.now())


def _start_checkpoint(hook: Hook) -> None:
    hook.session.checkpoint_time = hook.now
    if hook.settings.checkpoints:
        _detach_checkpoint(hook.call)


def _detach_checkpoint(call: HookCall) -> None:
    """Run `checkpoint.py` in a process of its own, so that the agent neither waits for it nor kills it."""
    payload = {name: call.field(name) for name in ("session_id", "transcript_path", "cwd")}
    payload[call.hooks.reply_key] = call.last_reply[-_MAX_REPLY_CHARACTERS:]
    # The reply may hold a secret, so it goes through no file and no argument.
    stdin = json.dumps(payload, ensure_ascii=False).encode(errors="replace")
    detach("earmark.hooks.checkpoint", call.agent, call.event, stdin=stdin)


HANDLERS: dict[str, Callable[[Hook], None]] = {
    hooking.START: on_start,
    hooking.PROMPT: on_prompt,
    hooking.AFTER_TOOL: on_after_tool,
    hooking.STOP: on_stop,
    hooking.FAILURE: on_failure,
    hooking.COMPACTING: on_compacting,
    hooking.COMPACTED: on_compacted,
    hooking.END: on_end,
}
