"""The texts that hooks give the model and the user."""

from datetime import datetime, timedelta

from msgspec import Struct

from earmark.brief.after_compaction import after_compaction
from earmark.brief.build import build_brief, mark_briefed
from earmark.brief.input import Size
from earmark.brief.updates import brief_of_updates, lifted_rules
from earmark.conversation.contents import Contents
from earmark.git import repository
from earmark.holds import in_session
from earmark.holds.deliver import has_hold_or_queue
from earmark.hooks.context import Hook
from earmark.model.text import ago, one_line
from earmark.model.threads import IDLE, Thread
from earmark.notes.cover import last_compaction
from earmark.project import Project
from earmark.sessions import seen, state
from earmark.sessions.find import transcript_by_key
from earmark.sessions.peek import session_status
from earmark.sessions.save import catch_up, save_session
from earmark.sessions.state import SessionState
from earmark.threads import names
from earmark.threads.describe import agent_of, short_id, title_of

# Codex cuts a hook's text at about 10,000 bytes, and one reply may hold a brief, updates and the queue.
_BRIEF_BYTES, _UPDATES_BYTES = 7000, 2200
_CLEAR_SECONDS = 60  # The longest gap between a cleared session's end and the next one's start.
_REMINDER_INTERVAL = timedelta(days=1)


def pending(hook: Hook) -> str:
    """Return the text of the session's pending messages. The caller clears them once it is sent."""
    kinds = hook.session.pending_messages
    texts = []
    if state.INTRODUCTION in kinds and hook.settings.introduction:
        texts.append(hook.call.hooks.introduction)
    if state.BRIEF in kinds:
        texts.append(_join_and_brief(hook, thread_id=kinds[state.BRIEF]))
    elif state.AFTER_COMPACTION in kinds and hook.settings.after_compaction:
        texts.append(_after_compaction(hook))
    return "\n\n".join(texts).strip()


def _join_and_brief(hook: Hook, thread_id: str) -> str:
    """Put the session on the thread, and return that thread's brief."""
    project = hook.project
    with project.writing():
        catch_up(project, project.threads.by_id(thread_id))
        names.join(project, hook.call.key, project.threads.by_id(thread_id), merge=False)
    brief = build_brief(project, project.threads.by_id(thread_id), Size(max_bytes=_BRIEF_BYTES))
    mark_briefed(project, hook.call.key, brief)
    return brief.text


def _after_compaction(hook: Hook) -> str:
    """Return what the model must get back after a compaction, or "" if there was none after all."""
    project = _with_session_saved(hook)
    if hook.call.hooks.compaction_mark and not project.is_dry_run:
        # Other changes to a transcript leave the same mark.
        compaction = last_compaction(Contents(project, hook.thread), hook.call.key)
        if not compaction or compaction.event == hook.session.last_compaction:
            return ""
        hook.session.last_compaction = compaction.event
    return after_compaction(project, hook.call.key, max_bytes=_BRIEF_BYTES)


def _with_session_saved(hook: Hook) -> Project:
    """Save the session and return its project: a dry run, if checkpoints are off or the save fails."""
    project, transcript = hook.project, hook.project.caller
    if transcript and hook.settings.checkpoints:
        try:
            save_session(project, transcript, "checkpoint")
        except OSError as error:
            project.warn(f"Cannot write to {project.store.path}: {error}")
        else:
            return project
    project = project.dry_run()
    if transcript:
        save_session(project, transcript, "checkpoint")
    return project


def after_clear(hook: Hook) -> str:
    """Return the user's line after a clear. If a pause came just before, make its brief pending."""
    project = hook.project
    cleared, is_certain = _cleared_session(hook)
    transcript = transcript_by_key(cleared.key, cleared.transcript) if cleared else None
    if not cleared or not transcript:
        return ""
    thread, status = project.threads.of_session(cleared.key), session_status(project, transcript)
    if is_certain:
        cleared.ended = state.CLEARED
        cleared.replaced = True
        state.write(cleared)
        if thread.status == "active" and seen.is_paused(project, status):
            hook.session.pending_messages[state.BRIEF] = thread.id
            return f"earmark: carrying on with {thread.name}, from its brief."
    if not thread.name and not status.did_work:
        return ""
    command = f"{hook.call.hooks.resume_command} {thread.name or short_id(status)}"
    return f"earmark: this is a new thread. To get the last one back: {command}"


def _cleared_session(hook: Hook) -> tuple[SessionState | None, bool]:
    """Return the session that this one most likely replaces, and whether that is certain."""
    call = hook.call
    if session_id := call.field("cleared_session_id"):
        return state.read(f"{call.agent}:{session_id}"), True
    others = [
        other
        for other in state.read_all()
        if other.agent == call.agent and other.folder == hook.session.folder
        if other.key != call.key and not other.replaced
    ]
    likely = [
        other
        for other in others
        if other.ended == state.CLEARED and hook.now - other.last_seen < _CLEAR_SECONDS
    ]
    if not likely:  # Codex announces no end at a clear.
        likely = [other for other in others if other.is_open(hook.now)]
    if likely:
        return likely[0], len(likely) == 1
    return next((other for other in others if not other.ended), None), False


def reminder(hook: Hook) -> str:
    """Return one line on the newest work that could be resumed here, at most once a day in a worktree."""
    project, call = hook.project, hook.call
    is_headless = call.hooks.is_headless(call.payload) or (project.caller and project.caller.headless)
    if is_headless or not call.hooks.shows_messages:
        return ""  # Nobody would see it, and the day's reminder would be used up.
    worktree, now = project.location.worktree, project.now()
    reminded = project.store.read_cache("reminded", dict[str, datetime]) or {}
    if worktree in reminded and abs(now - reminded[worktree]) < _REMINDER_INTERVAL:
        return ""
    thread = _newest_unfinished_thread(project)
    if not thread or not thread.last:
        return ""
    project.store.write_cache("reminded", reminded | {worktree: now})

    title = name = thread.name
    when = ago(now - thread.last.worked)
    if session := thread.last_session:
        when += f" in {agent_of(session)}"
        if not thread.name:
            title, name = f'"{title_of(session)}"', short_id(session)
    return one_line(f"earmark: {title} stopped {when}. To go on: {call.hooks.resume_command} {name}")


def _newest_unfinished_thread(project: Project) -> Thread | None:
    """Return the newest recent thread of this worktree or branch that waits for the user."""
    location = project.location
    branch = repository.current_branch(location.root) if location.git_folder else ""
    saved = [(thread.last, thread) for thread in project.threads if thread.last]
    for last, thread in sorted(saved, key=lambda pair: pair[0].worked, reverse=True):
        if project.now() - last.worked >= IDLE:
            break
        is_here = last.worktree == location.worktree or (branch and thread.branch == branch)
        if is_here and _is_unfinished(project, thread):
            return thread
    return None


def _is_unfinished(project: Project, thread: Thread) -> bool:
    if thread.status != "active" or not project.is_own(thread):
        return False
    if not thread.name and all(session.transcript.headless for session in thread.sessions):
        return False  # Only scripts have worked on it.
    if any(state.read(key).is_open(project.now().timestamp()) for key in thread.joined):
        return False
    if not project.location.git_folder:
        return True
    root = project.location.root
    return not repository.is_merged(root, thread.branch, repository.default_branch(root))


class Updates(Struct):
    """What happened on a session's thread elsewhere."""

    to_model: str = ""
    to_user: str = ""
    record_ids: list[str] = []
    """For `mark_seen`, once the model has the text."""
    watched_files: dict[str, str] = {}
    """For `SessionState.watched_files`."""


NO_UPDATES = Updates()


def updates_since(hook: Hook) -> Updates:
    """Return what the thread gained since this session was last told."""
    project, key = hook.project, hook.call.key
    updates = Updates(watched_files=_catch_up_and_watch(hook))
    thread = hook.thread
    updates.record_ids = _unseen_record_ids(hook)
    if hook.settings.coming_back and (brief := brief_of_updates(project, thread, key, _UPDATES_BYTES)):
        updates.to_model = brief.text
        mark_briefed(project, key, brief)
        line = f"earmark: told the agent what is new on {thread.name}."
        updates.to_user = " ".join([line, *lifted_rules(project, thread, key)])
    return updates


def mark_seen(hook: Hook, record_ids: list[str]) -> None:
    seen.mark_news_seen(hook.project, hook.call.key, record_ids)


def renew_watched_files(hook: Hook) -> None:
    """Stamp the files again after the session's own checkpoint, so that its next prompt is still idle."""
    stamps = _catch_up_and_watch(hook)
    hook.session.watched_files = {} if _unseen_record_ids(hook) else stamps


def _unseen_record_ids(hook: Hook) -> list[str]:
    return sorted(seen.news_ids(hook.project, hook.call.key, hook.thread))


def _catch_up_and_watch(hook: Hook) -> dict[str, str]:
    """Save the thread's other sessions, and return the stamps of the files that change when there is more.

    Each file is stamped before it is read, so that no change slips in between. The result is empty
    while a hold or a queue waits, since no prompt is idle then.
    """
    project, thread, store = hook.project, hook.thread, hook.project.store
    other_keys = thread.joined - {hook.call.key}
    transcripts = {session.key: session.transcript for session in thread.sessions}
    stamps = {}
    for key in other_keys:
        stamps[state.path(key)] = state.stamp(state.path(key))
        if transcript := transcripts.get(key) or transcript_by_key(key):
            stamps[transcript.path] = state.stamp(transcript.path)
    if other_keys:
        catch_up(project, thread)

    # Every writer renews a file in the cache, but a file-sync tool brings only records.
    folders = [store.cache / "threads", project.location.store, *in_session.folders_to_watch(project)]
    folders += [store.records / thread_id for thread_id in thread.ids]
    for folder in map(str, folders):
        stamps[folder] = state.stamp(folder)

    store.reload()
    if hook.thread.joined - {hook.call.key} != other_keys or has_hold_or_queue(project, hook.thread):
        return {}
    return stamps
