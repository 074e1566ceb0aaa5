"""Resuming a thread in an agent that earmark starts."""

import os
import shlex
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from earmark.agents import AGENTS, launching
from earmark.model.briefs import DEFAULT_BUDGET
from earmark.model.errors import EarmarkError, Warn
from earmark.model.sessions import Session
from earmark.model.text import one_line
from earmark.model.threads import Thread, slug
from earmark.store import repository
from earmark.store.git import run_git
from earmark.store.place import real
from earmark.workflows import auto_sync, naming
from earmark.workflows.choose import Choice, choose
from earmark.workflows.holding import holds
from earmark.workflows.holding.delivery import busy_with, delivering
from earmark.workflows.holding.launch import FRESH, Launch, is_open, own_session
from earmark.workflows.inside import coming_back
from earmark.workflows.layouts import keeping
from earmark.workflows.resume import caught_up
from earmark.workflows.save import catch_up
from earmark.workflows.workspace import Workspace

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


def resume_in(workspace: Workspace, request: Request, *, tell: Warn, confirm: Callable[[str], bool]) -> None:
    """Returns when the agent has ended. `confirm` is asked before a worktree is added."""
    if workspace.caller or holds.is_woken():
        raise EarmarkError("One agent should not start another", way_out="Run this in a terminal of your own")
    launching.program(request.agent)
    auto_sync.fetch_first(workspace)
    choice = choose(workspace, keeping.before_resume(workspace, request.thread))
    preview = caught_up(workspace.rehearsal(), choice)
    tell(f"Resuming {preview.name}: {choice.why}")
    folder = _worktree_of(workspace, preview, confirm)
    with workspace.writing():
        thread = caught_up(workspace, choice)
    if folder != workspace.place.root:
        workspace = Workspace(folder, warn=workspace.warn, now=workspace.now)
    with ExitStack() as running:
        with delivering(workspace, thread) as alone:
            if not alone:
                raise EarmarkError(busy_with(thread), way_out="Or wait until it has finished")
            launch = _prepare(workspace, thread, choice, request, tell)
            running.enter_context(_interrupts_left_to_the_agent())
            process = launch.start(request.arguments)
            with workspace.writing():
                naming.set_status(workspace, workspace.threads.by_id(thread.id), "active")
                workspace.activate(thread)
                holds.lift(workspace, thread)
            launch.follow(process)
            # With nobody watching, a prompt that the model refused has not been delivered.
            arrived = process.wait() == 0 if request.headless else launch.session is not None
            if arrived:
                launch.delivery.arrived()
            elif not launch.session and process.returncode:
                launch.delivery.unsent()
        keeping.after_resume(workspace, workspace.threads.by_id(thread.id))
        process.wait()
    catch_up(workspace, thread)
    if process.returncode:
        raise EarmarkError(
            f"{AGENTS[request.agent]} ended with status {process.returncode}",
            way_out=f"Nothing is lost: `earmark resume {thread.name}` tells where the work stands",
        )


def _prepare(workspace: Workspace, thread: Thread, choice: Choice, request: Request, tell: Warn) -> Launch:
    now, agent = workspace.now(), AGENTS[request.agent]
    own = None if choice.until else own_session(workspace, thread, request.agent)
    if own and (not own.updated or now - own.updated >= FRESH):
        own = None
    if own and is_open(own):
        tell(f"Its last session in {agent} may still be open, so it is left alone")
        own = None
    last = None if choice.until else thread.last_session
    cut_off = last and last.ending == "limit" and last.updated and now - last.updated < FRESH
    if own and not request.headless and not launching.launcher(request.agent).REOPENS_WITH_PROMPT:
        # Work is never done out of the user's sight, so that takes a new session.
        has_work = cut_off or holds.waiting(workspace, thread).queued
        own = own if not has_work and _told_beforehand(workspace, thread, own, tell) else None
    tell(f"{'Reopening its session in' if own else 'Starting'} {agent}, in {workspace.place.root}")
    return Launch(
        workspace,
        thread,
        request.agent,
        own,
        headless=request.headless,
        instruction=_CARRY_ON if cut_off else "",
        budget=request.budget,
        until=choice.until,
    )


def _told_beforehand(workspace: Workspace, thread: Thread, session: Session, tell: Warn) -> bool:
    """Give a session what it missed in a headless turn. False if that failed."""
    if not coming_back.missed(workspace, thread, session.key):
        return True
    agent = session.transcript.agent
    tell(f"Telling its session in {AGENTS[agent]} what it missed")
    launch = Launch(workspace, thread, agent, session, headless=True, instruction="")
    with open(os.devnull, "wb") as nowhere:
        process = launch.start([], output=nowhere)
    launch.follow(process)
    return not process.wait() and launch.session is not None


def _worktree_of(workspace: Workspace, thread: Thread, confirm: Callable[[str], bool]) -> Path:
    """The one that has the thread's branch. With that gone or merged, this one: the brief says so."""
    root, branch = workspace.place.root, thread.branch
    if not workspace.place.git_folder or not branch or repository.current_branch(root) == branch:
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
