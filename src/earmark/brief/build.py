"""Gathering a thread's notes, facts and uncovered conversation, and making its brief."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from earmark import config
from earmark.brief.changes import compare_with_git, missing_turns, others_at_work
from earmark.brief.input import CONVERSATION_BUDGET, MIN_BUDGET, Brief, BriefInput, Size
from earmark.brief.render import render
from earmark.brief.wake_report import wake_lines
from earmark.brief.work import report_on_work
from earmark.conversation.contents import Contents
from earmark.model.errors import EarmarkError
from earmark.model.messages import Message
from earmark.model.threads import Thread
from earmark.notes.current import current_notes
from earmark.project import Project
from earmark.sessions import seen
from earmark.threads.names import proposed_name


class BriefSettings(Struct, forbid_unknown_fields=True):
    budget: int | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and self.budget < MIN_BUDGET:
            raise ValueError(f"`budget` must be at least {MIN_BUDGET}")


def build_brief(
    project: Project, thread: Thread, size: Size, *, until: str = "", stored: bool = True
) -> Brief:
    """Return the thread's brief, as of the snapshot `until` if one is given."""
    size = with_settings(project, size)
    return render(replace(gather(project, Contents(project, thread, until=until), size), stored=stored), size)


def gather(project: Project, contents: Contents, size: Size) -> BriefInput:
    thread = contents.thread
    is_large = size.full or (size.budget or 0) > CONVERSATION_BUDGET
    uncovered = _without_resent(contents, contents.uncovered(whole=is_large))
    sessions = thread.sessions
    name = thread.name or proposed_name(project, thread)
    work = report_on_work(project, contents, name)
    git = compare_with_git(project, contents, is_elsewhere=work.is_elsewhere)
    warnings = [
        *work.warnings,
        *git.warnings,
        *missing_turns(project, thread),
        *others_at_work(project, thread),
    ]
    if contents.is_earlier_state:
        sessions = list({s.session.key: s.session for s in contents.snapshots if s.session}.values())
        warnings.insert(0, "This is an earlier snapshot; the thread has gone on since.")
    by_time = sorted(contents.snapshot_infos, key=lambda info: (info.worked, info.id))
    branch = next((info.branch for info in reversed(by_time) if info.branch), "")
    return BriefInput(
        name=name,
        now=project.now(),
        title=next((info.title for info in reversed(contents.snapshot_infos) if info.title), ""),
        is_paused=bool(by_time) and by_time[-1].trigger == "pause",
        notes=current_notes(contents.items),
        facts=contents.facts,
        messages=contents.conversation() if size.full else uncovered,
        is_full=size.full,
        uncovered=count_turns(uncovered),
        lacks_prompts=contents.lacks_prompts and not is_large,
        sessions=tuple(sessions),
        branch=git.saved.branch if git.saved else branch,
        git=git.saved,
        is_git_of_pause=git.is_of_pause,
        warnings=tuple(warnings),
        wake=wake_lines(project, contents),
        work_in_place=work.in_place,
        work_missing_since=work.missing_since,
        changes=git.changes,
        own_authors=project.own_authors,
        snapshots=seen.last_snapshots(contents.snapshot_infos),
    )


def mark_briefed(project: Project, session_key: str, brief: Brief) -> None:
    """Note that a session has been given the brief, so that its full notes will cover what that told of."""
    seen.mark_briefed_on(project, session_key, brief.snapshots, lacks_prompts=brief.lacks_prompts)


def count_turns(messages: Iterable[Message]) -> int:
    """Count from each session's first message to its last, since an excerpt may lack those between."""
    turns: dict[str, list[int]] = {}
    for message in messages:
        if message.role != "aside":
            turns.setdefault(message.session, []).append(message.turn)
    return sum(max(numbers) - min(numbers) + 1 for numbers in turns.values())


def with_settings(project: Project, size: Size) -> Size:
    """Fill in the budget that the user has set. Broken settings must not stop a resume."""
    try:
        return replace(size, budget=size.budget or brief_settings().budget)
    except EarmarkError as error:
        project.warn(str(error))
        return size


def brief_settings() -> BriefSettings:
    return config.read_settings(BriefSettings, "brief")


def _without_resent(contents: Contents, messages: list[Message]) -> list[Message]:
    """Leave out the repeats of a queued message, which a relay gives to each agent until one has answered."""
    woken = {info.session_key for info in contents.snapshot_infos if info.trigger == "wake"}
    if not woken:
        return messages
    kept = []
    last: Message | None = None
    for message in messages:
        if message.is_users:
            is_repeat = last and last.session != message.session and last.pieces == message.pieces
            last = message
            if is_repeat and message.session in woken:
                continue
        kept.append(message)
    return kept
