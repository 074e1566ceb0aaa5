"""Resuming a thread in an agent that earmark starts."""

import os
import shlex
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from subprocess import Popen

from msgspec import Struct

from earmark.agents import agent_title, launching
from earmark.brief.input import DEFAULT_SIZE, Size
from earmark.git import repository
from earmark.git.run import run_git
from earmark.holds import hold, queue
from earmark.holds.deliver import busy_message, delivery_lock
from earmark.holds.launch import Launch, may_be_open, resumable_session
from earmark.holds.limits import limited_agents
from earmark.holds.wake_permissions import is_woken
from earmark.layouts import auto_export
from earmark.model.errors import EarmarkError, Warn
from earmark.model.sessions import Session
from earmark.model.text import one_line
from earmark.model.threads import Thread, slug
from earmark.project import Project
from earmark.search.choose import choose_to_resume
from earmark.sessions.save import catch_up
from earmark.store.location import real
from earmark.sync import auto
from earmark.system import processes
from earmark.threads import names
from earmark.threads.choose import Choice, catch_up_and_name
from earmark.work.restore import offer_restore

_RECENT = timedelta(days=1)
_CARRY_ON = (
    "A usage limit cut the last turn off. Carry that turn on now, "
    "unless it was waiting for the user's approval: then say where the work stands, and wait."
)


class ResumeInRequest(Struct, frozen=True, kw_only=True):
    agent: str
    thread: str | None = None
    arguments: Sequence[str] = ()
    size: Size = DEFAULT_SIZE
    headless: bool = False
    ask: Callable[[str], bool] | None = None
    """Asks the person at a terminal whether to restore missing work."""


def choose_agent(project: Project, named: Sequence[str], tell: Warn) -> str:
    """Return the first of the agents that is installed and not at its limit. One alone is always tried."""
    if len(named) == 1:
        return named[0]
    now = project.now()
    limits, installed = limited_agents(now, thorough=True), list(filter(processes.find_program, named))
    reasons = []
    for agent in named:
        if agent not in installed:
            reasons.append(f"{agent_title(agent)} is not installed")
        elif agent in limits:
            reasons.append(limits[agent].describe(now))
        else:
            for reason in reasons:
                tell(reason)
            return agent
    way_out = "Install one of them"
    if any(agent in installed for agent in named):
        way_out = f"Name just one to try it anyway, or run `earmark pause --wake --in {','.join(named)}`"
    raise EarmarkError("; ".join(reasons), way_out=way_out)


def resume_in(
    project: Project, request: ResumeInRequest, *, tell: Warn, confirm: Callable[[str], bool]
) -> None:
    """Start an agent on a thread, and wait until it ends. `confirm` is asked before a worktree is added."""
    if project.caller or is_woken():
        raise EarmarkError("One agent should not start another", way_out="Run this in a terminal of your own")
    launching.program(request.agent)  # Raises if it is not installed, before anything is written.
    auto.fetch_first(project)
    choice = choose_to_resume(project, auto_export.before_resume(project, request.thread))
    preview = catch_up_and_name(project.dry_run(), choice)
    tell(f"Resuming {preview.name}: {choice.why}")
    offer_restore(project, preview, choice.until, tell=tell, ask=request.ask)
    folder = _worktree_of(project, preview, confirm)
    with project.writing():
        thread = catch_up_and_name(project, choice)
    if folder != project.location.root:
        project = Project(folder, warn=project.warn, now=project.now)

    with ExitStack() as while_agent_runs:
        with delivery_lock(project, thread) as acquired:
            if not acquired:
                raise EarmarkError(busy_message(thread), way_out="Or wait until it has finished")
            launch = _prepare_launch(project, thread, choice, request, tell)
            while_agent_runs.enter_context(_ignoring_interrupts())
            process = _start_and_deliver(project, thread, launch, request)
            if launch.failed_to_reopen(process):
                tell(f"{agent_title(request.agent)} could not reopen that session")
                launch = _prepare_launch(project, thread, choice, request, tell, may_reopen=False)
                process = _start_and_deliver(project, thread, launch, request)
        auto_export.after_resume(project, project.threads.by_id(thread.id))
        process.wait()
    catch_up(project, thread)
    if process.returncode:
        raise EarmarkError(
            f"{agent_title(request.agent)} ended with status {process.returncode}",
            way_out=f"Nothing is lost: `earmark resume {thread.name}` tells where the work stands",
        )


def _prepare_launch(
    project: Project,
    thread: Thread,
    choice: Choice,
    request: ResumeInRequest,
    tell: Warn,
    *,
    may_reopen: bool = True,
) -> Launch:
    session, was_cut_off = None, False
    if not choice.until:  # An earlier snapshot always gets a new session.
        last = thread.last_session
        was_cut_off = last is not None and last.ending == "limit" and _is_recent(project, last)
        if may_reopen:
            session = _session_to_reopen(project, thread, request, was_cut_off, tell)
    action = "Reopening its session in" if session else "Starting"
    tell(f"{action} {agent_title(request.agent)}, in {project.location.root}")
    return Launch(
        project,
        thread,
        request.agent,
        session,
        headless=request.headless,
        instruction=_CARRY_ON if was_cut_off else "",
        size=request.size,
        until=choice.until,
    )


def _session_to_reopen(
    project: Project, thread: Thread, request: ResumeInRequest, was_cut_off: bool, tell: Warn
) -> Session | None:
    session = resumable_session(project, thread, request.agent)
    if not session or not _is_recent(project, session):
        return None
    if may_be_open(session):
        tell(f"Its last session in {agent_title(request.agent)} may still be open, so it is left alone")
        return None
    if request.headless or launching.launcher(request.agent).REOPENS_WITH_PROMPT:
        return session
    # This agent takes a prompt for an old session only headless, and the user should see any work done.
    if was_cut_off or queue.length(project, thread):
        return None
    return session if _send_updates(project, thread, session, tell) else None


def _send_updates(project: Project, thread: Thread, session: Session, tell: Warn) -> bool:
    """Tell a session what it missed in a headless turn, and return whether it is now up to date."""
    agent = session.transcript.agent
    launch = Launch(project, thread, agent, session, headless=True, instruction="")
    if not launch.briefing:
        return True
    tell(f"Telling its session in {agent_title(agent)} what it missed")
    with open(os.devnull, "wb") as nowhere:
        process = launch.start([], output=nowhere)
    launch.wait_for_session(process)
    return process.wait() == 0 and launch.transcript is not None


def _start_and_deliver(
    project: Project, thread: Thread, launch: Launch, request: ResumeInRequest
) -> Popen[bytes]:
    """Start the agent and lift the hold. Return once it is known whether the queue arrived."""
    process = launch.start(request.arguments)
    with project.writing():
        names.set_status(project, project.threads.by_id(thread.id), "active")
        project.activate(thread)
        hold.lift(project, thread)
    launch.wait_for_session(process)
    # With nobody watching, a prompt that the model refused has not been delivered.
    arrived = launch.transcript is not None
    if request.headless:
        arrived = process.wait() == 0 and launch.was_answered(launch.save_session("catch-up"))
    if arrived:
        launch.delivery.mark_delivered()
    elif process.returncode and not launch.transcript:
        launch.delivery.mark_unsent()
    return process


def _is_recent(project: Project, session: Session) -> bool:
    return session.updated is not None and project.now() - session.updated < _RECENT


def _worktree_of(project: Project, thread: Thread, confirm: Callable[[str], bool]) -> Path:
    """Return the worktree that has the thread's branch, or this one if the branch is gone or merged."""
    root, branch = project.location.root, thread.branch
    if not project.location.git_folder or not branch or repository.current_branch(root) == branch:
        return root
    worktrees = repository.worktrees(root)
    for folder, checked_out in worktrees.items():
        if checked_out == branch and folder.is_dir():
            return real(folder)
    merged = repository.is_merged(root, branch, repository.default_branch(root))
    if merged or not repository.has_branch(root, branch):
        return root
    main = next(iter(worktrees), root)
    folder = main.with_name(f"{main.name}-{slug(branch, words=8)}")
    _add_worktree(root, folder, branch, confirm)
    return real(folder)


def _add_worktree(root: Path, folder: Path, branch: str, confirm: Callable[[str], bool]) -> None:
    end_of_options = ["--"] if branch.startswith("-") else []
    command = ["worktree", "add", *end_of_options, str(folder), branch]
    shown = shlex.join(["git", *command])
    if not confirm(f"No worktree has branch {branch}. Run `{shown}`?"):
        raise EarmarkError(
            f"No worktree has branch {branch}",
            way_out=f"Run `{shown}`, check the branch out here, or add --yes",
        )
    if (done := run_git(root, *command)).returncode:
        error = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        raise EarmarkError(f"`{shown}` failed: {error}", way_out="Add a worktree for the branch yourself")


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Leave Ctrl-C to the agent. This sets a handler rather than SIG_IGN, which the agent would inherit."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
