"""Saving a session for a hook. `handlers.py` runs this module as a detached process."""

import json
import sys
import time
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from earmark.agents import agent_title, hooking, launching
from earmark.agents.hooking import HookCall
from earmark.agents.limits import usage_limit
from earmark.holds import in_session
from earmark.hooks import messages
from earmark.hooks.context import Hook
from earmark.hooks.log import log_error
from earmark.hooks.settings import load_settings
from earmark.layouts.auto_export import after_checkpoint, own_files
from earmark.model.sessions import Session, Transcript
from earmark.model.times import local_time
from earmark.notes import writer
from earmark.sessions import state
from earmark.sessions.peek import session_status
from earmark.sessions.save import location_of, save_session
from earmark.sync.auto import push_soon
from earmark.system.notify import notify
from earmark.threads import names
from earmark.threads.describe import agent_of, short_id
from earmark.work.save import save_work

_NOTICE_INTERVAL_SECONDS = 300
_RECENT = timedelta(minutes=1)


def checkpoint(call: HookCall) -> None:
    """Save the session, export, sync and have notes written where the user asked, and report a limit."""
    hook = Hook(call, state.read(call.key), load_settings(), time.time())
    project = hook.project
    if project.caller and call.moment != hooking.FAILURE:
        save_session(project, project.caller, "checkpoint", last_reply=call.last_reply)
        if hook.thread.snapshot_infos:
            after_checkpoint(project, hook.thread, ended=call.moment in (hooking.COMPACTING, hooking.END))
        if call.moment == hooking.END:
            _save_work(hook, project.caller)
            push_soon(project)

    notice = ""
    with state.locked(call.key):
        hook.session = state.read(call.key)  # Other hooks may have run during the save.
        if call.moment == hooking.FAILURE or _may_have_missed_failure(hook):
            notice = save_after_failure(hook)
        elif hook.session.watched_files and not hook.session.ended:
            messages.renew_watched_files(hook)
        state.write(hook.session)
    if notice:
        notify("earmark", notice)
    if call.moment == hooking.END and hook.thread.snapshot_infos and writer.settings().writer:
        from earmark.summarize import summarize_if_much_is_uncovered

        summarize_if_much_is_uncovered(project, hook.thread)


def _save_work(hook: Hook, transcript: Transcript) -> None:
    project = hook.project
    if project.location.git_folder:
        location = location_of(project, transcript)
        saved = save_work(project, hook.thread, location, skip=own_files(project), by_hand=False)
        if saved.problem:
            project.warn(f"Files are not saved: {saved.problem}")


def _may_have_missed_failure(hook: Hook) -> bool:
    """Return whether the session ended so soon after its last event that a failure hook may have died.

    A headless agent that exits can kill the hook for its failure, but gives the one for its end more time.
    """
    call, project = hook.call, hook.project
    if call.moment != hooking.END or call.hooks.shows_failure_message or not project.caller:
        return False
    updated = session_status(project, project.caller).updated
    return updated is not None and project.now() - updated < _RECENT


def save_after_failure(hook: Hook) -> str:
    """Save the session. At a usage limit, hold its thread if the user wants that, and return a notice."""
    project = hook.project
    if not project.caller:
        return ""
    if hook.settings.checkpoints:
        save_session(project, project.caller, "checkpoint")
    status = _status_at_limit(hook, project.caller)
    if not status:
        return ""
    if hook.settings.checkpoints:
        _save_work(hook, project.caller)
    notice = _limit_notice(hook, status)
    hold_notice = in_session.at_limit(project, hook.thread, status, holds_prompts=hook.settings.holds)
    push_soon(project)

    now = project.now().timestamp()
    if not hook.settings.limit_notice or 0 <= now - hook.session.limit_notice_time < _NOTICE_INTERVAL_SECONDS:
        return ""
    hook.session.limit_notice_time = now
    return f"{hold_notice} {notice}".strip()


def _status_at_limit(hook: Hook, transcript: Transcript) -> Session | None:
    """Return the session's status if a usage limit stopped it. The call may know before the transcript."""
    status = session_status(hook.project, transcript)
    limit = usage_limit(hook.call.last_reply, id="", at=hook.project.now())
    if status.ending != "limit" and not limit:
        return None
    resets = status.resets or (limit.resets if limit else None)
    retry_at = hook.call.payload.get("retry_at")
    if not resets and isinstance(retry_at, int | float):
        resets = datetime.fromtimestamp(retry_at, UTC)
    return replace(status, ending="limit", resets=resets)


def _limit_notice(hook: Hook, status: Session) -> str:
    """Name the thread if it has no name, and return a notice with the command that resumes it."""
    project, thread = hook.project, hook.thread
    until = f" until {local_time(status.resets, project.now())}" if status.resets else ""
    sentences = [f"{agent_of(status)} is at its usage limit{until}."]
    if thread.snapshot_infos:
        with project.writing():
            thread = names.ensure_name(project, thread)
        sentences.append("Your work is saved.")

    command = f"earmark resume {thread.name or short_id(status)}"
    if others := [agent for agent in launching.installed() if agent != hook.call.agent]:
        last_used = max(others, key=lambda agent: state.last_seen(agent) or 0)
        sentences.append(f"To go on in {agent_title(last_used)}: {command} --in {last_used}")
    else:
        sentences.append(f"To go on later: {command}")
    return " ".join(sentences)


if __name__ == "__main__":
    agent, event = sys.argv[1:]
    try:
        checkpoint(HookCall(agent, event, json.load(sys.stdin.buffer)))
    except Exception as error:
        log_error(agent, event, error)
