"""The browser, and the keys with which it acts: what each asks first, and what it says afterwards."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar, cast, get_args

from msgspec import Struct
from textual import work
from textual.app import App

from earmark.agents import agent_title, launching
from earmark.holds.limits import limited_agents
from earmark.model.errors import Warn
from earmark.model.notes import NoteKind
from earmark.model.records import Status
from earmark.model.text import one_line, strip_control_chars
from earmark.project import Project
from earmark.system.files import short_path
from earmark.tui import actions, clipboard
from earmark.tui.actions import Action, Target
from earmark.tui.dialogs import Prompt, Question, Reader
from earmark.tui.keys import ACTING_KEYS, HELP
from earmark.tui.panes import Panes
from earmark.tui.worker import Worker

T = TypeVar("T")
_NOTE_KINDS = tuple(dict.fromkeys(["next", "rule", "decision", "task", *get_args(NoteKind)]))


class Resumption(Struct, frozen=True):
    target: Target
    agent: str


class Browser(App[Resumption]):
    """`run` returns what to resume in an agent, if the user chose something.

    Each key takes its target at once, since the highlight may move while it works.
    """

    TITLE = "earmark"
    CSS_PATH = "browser.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = ACTING_KEYS

    def __init__(self, open_here: Callable[[Warn], Project]) -> None:
        super().__init__()
        self._warnings: set[str] = set()
        here = open_here(self._warn)
        self._here, self._now = here.location.root, here.now
        self._worker = Worker(self._open_project)
        self._undo: tuple[Action, Target] | None = None

    def get_default_screen(self) -> Panes:
        self._panes = Panes(self._here, self._open_project)
        self._status = self._panes.status
        return self._panes

    def on_unmount(self) -> None:
        self._worker.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        panes = self._panes
        if len(self.screen_stack) > 1:
            return False
        if action == "quit":
            return True
        if panes.is_typing:
            return False
        if action in ("set_status", "note", "rename", "delete", "restore"):
            return bool(panes.target) and not panes.is_searching
        return {
            "resume": bool(panes.target),
            "copy": bool(panes.target),
            "forget": bool(panes.focused_row and panes.focused_row.item_text),
            "undo": bool(self._undo),
        }.get(action, True)

    def action_help(self) -> None:
        self.push_screen(Reader(HELP))

    def action_resume(self) -> None:
        work = None if self._panes.is_searching else self._panes.threads.work
        if target := self._panes.target:
            self._resume(target, work.session.transcript.agent if work and work.session else "")

    def action_copy(self) -> None:
        if target := self._panes.target:
            self._copy(target)

    def action_set_status(self, status: Status) -> None:
        if (work := self._panes.threads.work) and (target := self._panes.target):
            wanted = "active" if work.thread.status == status else status
            self._start(partial(actions.set_status, status=wanted), target)

    def action_undo(self) -> None:
        if self._undo:
            self._start(*self._undo, is_undo=True)

    def action_forget(self) -> None:
        if (row := self._panes.focused_row) and row.target:
            self._forget(row.target, row.id, row.item_text)

    def action_delete(self) -> None:
        if (work := self._panes.threads.work) and (target := self._panes.target):
            self._delete(target, work.title if work.thread.name else "")

    def action_restore(self) -> None:
        if target := self._panes.target:
            self._restore(target)

    async def action_note(self) -> None:
        if not (target := self._panes.target):
            return

        async def submit(text: str, kind: str) -> None:
            await self._act(partial(actions.add_note, kind=cast(NoteKind, kind), text=text), target)

        await self._prompt(Prompt(f"Add a note to {target.name}", submit, kinds=_NOTE_KINDS))

    async def action_rename(self) -> None:
        if not (target := self._panes.target):
            return

        async def submit(text: str, _kind: str) -> None:
            await self._act(partial(actions.rename, name="-".join(text.split())), target)

        name = target.name if target.thread_id else ""
        await self._prompt(Prompt(f"{'Rename' if name else 'Name'} {target.name}", submit, text=name))

    async def _prompt(self, prompt: Prompt) -> None:
        """Return only once the prompt takes keys, so that fast typing loses none."""
        await self.push_screen(prompt)
        prompt.set_focus(prompt.box)

    @work(exclusive=True, group="ask")
    async def _resume(self, target: Target, last_agent: str) -> None:
        if not (installed := launching.installed()):
            self._status.say("No agent is on the PATH. y copies the brief.", failed=True)
            return
        now = self._now()
        limits = await self._status.waiting_for(asyncio.to_thread(limited_agents, now))
        answers = {one: limits[one].describe(now) if one in limits else agent_title(one) for one in installed}
        free = [agent for agent in installed if agent not in limits]
        default = last_agent if last_agent in free else next(iter(free), "")
        question = Question(
            f"Resume {target.name} in", answers, about=short_path(target.folder), default=default
        )
        if agent := await self.push_screen_wait(question):
            self.exit(Resumption(target, agent))

    @work(exclusive=True, group="copy")
    async def _copy(self, target: Target) -> None:
        with self._status.showing_failure():
            brief = await self._read(actions.brief_of, target)
            text = strip_control_chars(brief.text)
            folder = short_path(target.folder)
            what = f"the brief of {target.name} ({brief.tokens:,} tokens), for an agent in {folder}"
            if program := await asyncio.to_thread(clipboard.copy, text):
                self._status.say(f"Copied {'to tmux ' if program == 'tmux' else ''}{what}.")
            else:
                self.copy_to_clipboard(text)
                self._status.say(f"Asked the terminal to copy {what}. If it does not, use `earmark brief`.")

    @work(exclusive=True, group="ask")
    async def _forget(self, target: Target, item_id: str, text: str) -> None:
        question = "Forget this? It leaves the brief and search."
        if await self._confirm(question, one_line(text, 600), "Keep it", "Forget it"):
            self._start(partial(actions.forget_item, item_id=item_id), target)

    @work(exclusive=True, group="ask")
    async def _delete(self, target: Target, title: str) -> None:
        with self._status.showing_failure():
            about = await self._read(actions.describe_deletion, target)
            question = f"Delete {target.name}? It cannot be undone."
            if await self._confirm(question, f"{title}\n{about}".strip(), "Keep it", "Delete it"):
                self._start(actions.delete, target)

    @work(exclusive=True, group="ask")
    async def _restore(self, target: Target) -> None:
        with self._status.showing_failure():
            plan = await self._read(actions.plan_restore, target)
            if not plan.changes_anything:
                self._status.say(plan.description)
            elif await self._confirm(plan.description, plan.diff, "Leave it", "Restore it"):
                self._start(partial(actions.restore, work=plan.work), target)

    async def _read(self, job: Callable[[Project, Target], T], target: Target) -> T:
        return await self._status.waiting_for(self._worker.read(target.folder, lambda p: job(p, target)))

    async def _confirm(self, question: str, about: str, no: str, yes: str) -> bool:
        return await self.push_screen_wait(Question(question, {"no": no, "yes": yes}, about=about)) == "yes"

    def _start(self, action: Action, target: Target, *, is_undo: bool = False) -> None:
        async def act() -> None:
            with self._status.showing_failure():
                await self._act(action, target, is_undo=is_undo)

        self._undo = None  # Or a quick `u` would take back the change before this one.
        self.run_worker(act(), group="act")

    async def _act(self, action: Action, target: Target, *, is_undo: bool = False) -> None:
        outcome = await self._worker.change(target.folder, lambda project: action(project, target))
        self._undo = (outcome.undo, target) if outcome.undo and not is_undo else None
        self._status.say(outcome.message + (" Press u to undo." if self._undo else ""))
        self._panes.action_reload(target.row_id if is_undo else None)

    def _open_project(self, folder: Path) -> Project:
        return Project(folder, warn=self._warn, now=self._now)

    def _warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            self.notify(strip_control_chars(message), severity="warning", markup=False)
