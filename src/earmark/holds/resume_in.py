"""Resuming a thread in an agent that earmark starts."""

import os
import shlex
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from earmark.agents import AGENTS, launching
from earmark.brief import updates
from earmark.git import repository
from earmark.git.run import run_git
from earmark.holds import hold
from earmark.holds.deliver import busy_with, delivering
from earmark.holds.launch import FRESH, Launch, is_open, own_session
from earmark.layouts import auto_export
from earmark.model.briefs import DEFAULT_BUDGET
from earmark.model.errors import EarmarkError, Warn
from earmark.model.sessions import Session
from earmark.model.text import one_line
from earmark.model.threads import Thread, slug
from earmark.project import Project
from earmark.resume import caught_up
from earmark.sessions.save import catch_up
from earmark.store.location import real
from earmark.sync import auto
from earmark.threads import names
from earmark.threads.choose import Choice, choose

_CARRY_ON = (
    "A usage limit cut the last turn off. Carry that turn on now, "
    "unless it was waiting for the user's approval: then say where the work stands, and wait."
)


class Request(Struct, frozen=True, kw_only=True):
    agent: str
    thread: str | None = None
    arguments: Sequence[str] = ()
    budget: int | None = DEFAULT_BUDGET
    headless: bool = False


def resume_in(project: Project, request: Request, *, tell: Warn, confirm: Callable[[str], bool]) -> None:
    """Returns when the agent has ended. `confirm` is asked before a worktree is added."""
    if project.caller or hold.is_woken():
        raise EarmarkError("One agent should not start another", way_out="Run this in a terminal of your own")
    launching.program(request.agent)
    auto.fetch_first(project)
    choice = choose(project, auto_export.before_resume(project, request.thread))
    preview = caught_up(project.dry_run(), choice)
    tell(f"Resuming {preview.name}: {choice.why}")
    folder = _worktree_of(project, preview, confirm)
    with project.writing():
        thread = caught_up(project, choice)
    if folder != project.location.root:
        project = Project(folder, warn=project.warn, now=project.now)
    with ExitStack() as running:
        with delivering(project, thread) as alone:
            if not alone:
                raise EarmarkError(busy_with(thread), way_out="Or wait until it has finished")
            launch = _prepare(project, thread, choice, request, tell)
            running.enter_context(_interrupts_left_to_the_agent())
            process = launch.start(request.arguments)
            with project.writing():
                names.set_status(project, project.threads.by_id(thread.id), "active")
                project.activate(thread)
                hold.lift(project, thread)
            launch.follow(process)
            # With nobody watching, a prompt that the model refused has not been delivered.
            arrived = process.wait() == 0 if request.headless else launch.session is not None
            if arrived:
                launch.delivery.arrived()
            elif not launch.session and process.returncode:
                launch.delivery.unsent()
        auto_export.after_resume(project, project.threads.by_id(thread.id))
        process.wait()
    catch_up(project, thread)
    if process.returncode:
        raise EarmarkError(
            f"{AGENTS[request.agent]} ended with status {process.returncode}",
            way_out=f"Nothing is lost: `earmark resume {thread.name}` tells where the work stands",
        )


def _prepare(project: Project, thread: Thread, choice: Choice, request: Request, tell: Warn) -> Launch:
    now, agent = project.now(), AGENTS[request.agent]
    own = None if choice.until else own_session(project, thread, request.agent)
    if own and (not own.updated or now - own.updated >= FRESH):
        own = None
    if own and is_open(own):
        tell(f"Its last session in {agent} may still be open, so it is left alone")
        own = None
    last = None if choice.until else thread.last_session
    cut_off = last and last.ending == "limit" and last.updated and now - last.updated < FRESH
    if own and not request.headless and not launching.launcher(request.agent).REOPENS_WITH_PROMPT:
        # Work is never done out of the user's sight, so that takes a new session.
        has_work = cut_off or hold.waiting(project, thread).queued
        own = own if not has_work and _told_beforehand(project, thread, own, tell) else None
    tell(f"{'Reopening its session in' if own else 'Starting'} {agent}, in {project.location.root}")
    return Launch(
        project,
        thread,
        request.agent,
        own,
        headless=request.headless,
        instruction=_CARRY_ON if cut_off else "",
        budget=request.budget,
        until=choice.until,
    )


def _told_beforehand(project: Project, thread: Thread, session: Session, tell: Warn) -> bool:
    """Give a session what it missed in a headless turn. False if that failed."""
    if not updates.missed(project, thread, session.key):
        return True
    agent = session.transcript.agent
    tell(f"Telling its session in {AGENTS[agent]} what it missed")
    launch = Launch(project, thread, agent, session, headless=True, instruction="")
    with open(os.devnull, "wb") as nowhere:
        process = launch.start([], output=nowhere)
    launch.follow(process)
    return not process.wait() and launch.session is not None


def _worktree_of(project: Project, thread: Thread, confirm: Callable[[str], bool]) -> Path:
    """The one that has the thread's branch. With that gone or merged, this one: the brief says so."""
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
    command = ["worktree", "add", *(["--"] if branch.startswith("-") else []), str(folder), branch]
    shown = shlex.join(["git", *command])
    if not confirm(f"No worktree has branch {branch}. Run `{shown}`?"):
        raise EarmarkError(
            f"No worktree has branch {branch}",
            way_out=f"Run `{shown}`, check the branch out here, or add --yes",
        )
    if (done := run_git(root, *command)).returncode:
        fault = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        raise EarmarkError(f"`{shown}` failed: {fault}", way_out="Add a worktree for the branch yourself")
    return real(folder)


@contextmanager
def _interrupts_left_to_the_agent() -> Iterator[None]:
    """A handler rather than SIG_IGN, which the agent would inherit."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
