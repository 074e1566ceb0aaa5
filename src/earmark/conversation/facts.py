"""Reading facts from events: files changed, tests run, commits made, and how the last turn stands."""

import re
from collections.abc import Iterable
from datetime import timedelta
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from earmark.conversation import outcomes
from earmark.conversation.calls import USERS_SHELL, Clean, describe_call, earmark_command, short_path
from earmark.model import events as ev
from earmark.model.facts import (
    Answered,
    Change,
    Committed,
    Compacted,
    Fact,
    File,
    LastTurn,
    PullRequest,
    Rejected,
    TestRun,
    Todo,
    WrittenPlan,
)
from earmark.model.text import one_line

F = TypeVar("F", bound=Fact)
V = TypeVar("V")
Changes = dict[str, Fact | None]
"""By key: each fact that is new or changed, and None for one that no longer holds."""

_CHANGES: dict[str, Change] = {"create": "new", "edit": "edited", "delete": "deleted", "read": "read"}
_SCRATCH = (
    r"(?:/private)?/(?:tmp|dev|var/folders|var/tmp)/|.*\\AppData\\Local\\Temp\\"
    r"|~/\.\w+/(?:plans|projects|tmp)/"
)
_FILES_REMEMBERED = 300
_CALLS_REMEMBERED = 40
_CALLS_NAMED = 3
_STEPS = 60
_TEXT_LENGTH = 300


class FactReader(Struct, kw_only=True):
    """What must be remembered from one event to the next. All of it is bounded, and cached between saves."""

    cwd: str = ""
    calls: dict[str, ev.Call] = {}
    """Those with no result yet."""
    files: dict[str, File] = {}
    todos: dict[str, Todo] = {}
    unpushed: list[Committed] = []
    plan: WrittenPlan | None = None
    turn: LastTurn | None = None

    def read(self, events: Iterable[ev.Event], changes: Changes, clean: Clean = lambda e: e) -> None:
        """Add what the events show to `changes`."""
        for event in events:
            if isinstance(event, ev.Call):
                _remember(self.calls, event.id, event, _CALLS_REMEMBERED)
            elif isinstance(event, ev.Result):
                if call := self.calls.pop(event.call, None):
                    self._result(call, event, changes, clean)
            elif not isinstance(event, ev.Reply):
                self._other(event, changes)

    def last_turn(self, clean: Clean = lambda e: e) -> LastTurn | None:
        """Return how the last turn stands if no more events follow."""
        if not self.turn:
            return None
        waiting = [clean(c) for c in self.calls.values() if c.tool != USERS_SHELL and not earmark_command(c)]
        asking = [call.target for call in waiting if call.action == "ask"]
        background = [call for call in waiting if call.background or call.action == "delegate"]
        others = [call for call in waiting if call.action != "ask" and call not in background]
        return replace(
            self.turn,
            asking=one_line(" ".join(asking), 2 * _TEXT_LENGTH),
            unfinished_calls=tuple(describe_call(call, self.cwd) for call in others[-_CALLS_NAMED:]),
            background_calls=tuple(describe_call(call, self.cwd) for call in background[-_CALLS_NAMED:]),
        )

    def _other(self, event: ev.Event, changes: Changes) -> None:
        match event:
            case ev.Context():
                self.cwd = self.cwd or event.cwd
            case ev.Prompt() if not event.mid_turn:
                self._start_turn(event)
            case ev.Answer():
                self.calls = {key: call for key, call in self.calls.items() if call.action != "ask"}
                texts = (one_line(text, _TEXT_LENGTH) for text in (event.question, event.text, event.meaning))
                question, text, meaning = texts
                _put(
                    changes,
                    Answered(event=event.id, at=event.at, question=question, text=text, meaning=meaning),
                )
            case ev.Plan():
                self._todo_list(event, changes)
            case ev.Proposal() if event.text.strip():
                self._written_plan(event, changes)
            case ev.Compaction():
                _put(changes, Compacted(event=event.id, at=event.at))
            case ev.Interrupt() if self.turn:
                self.turn = replace(self.turn, error=one_line(event.text, 160))

    def _start_turn(self, prompt: ev.Prompt) -> None:
        if self.turn and prompt.command.startswith("earmark-") and not prompt.text:
            return  # Pausing does not change how the work stands.
        self.turn = LastTurn(event="", at=prompt.at)
        self.calls = {key: c for key, c in self.calls.items() if c.background and c.action == "delegate"}

    def _result(self, call: ev.Call, result: ev.Result, changes: Changes, clean: Clean) -> None:
        is_file = call.action in _CHANGES and result.outcome in ("ok", "unknown")
        is_command = call.action == "run" and result.outcome not in ("interrupted", "unknown")
        if is_command and result.outcome == "ok":
            if self.turn and self.turn.failure:
                self.turn = replace(self.turn, failed_command="", failure="")
            is_command = outcomes.may_show_a_fact(call.target)
        if not (is_file or is_command or result.outcome == "rejected"):
            return
        if is_file:
            # A path that is remembered has been cleaned already, and most files come up again and again.
            is_known = short_path(call.target, self.cwd) in self.files
            self._file(
                result, call.target if is_known else clean(call).target, _CHANGES[call.action], changes
            )
            return
        call, result = clean(call), clean(result)
        if result.outcome == "rejected":
            description, reason = describe_call(call, self.cwd), one_line(result.text, _TEXT_LENGTH)
            _put(changes, Rejected(event=result.id, at=result.at, description=description, reason=reason))
        else:
            self._command(call, result, changes)

    def _file(self, result: ev.Result, target: str, change: Change, changes: Changes, place: int = 0) -> None:
        path = short_path(target, self.cwd)
        is_outside = path.startswith(("/", "~")) or ":" in path
        if not path or (is_outside and (change == "read" or re.match(_SCRATCH, path))):
            return
        known = self.files.get(path)
        if known and known.change == "new" and change == "deleted":
            changes[self.files.pop(path).key] = None
            return
        if known and known.change != "read" and change == "read":
            return
        if known and (known.change == "read") == (change == "read"):
            stays_new = known.change == "new" and change != "deleted"
            file = replace(known, at=result.at, change="new" if stays_new else change)
        else:
            file = File(event=result.id, place=place, at=result.at, path=path, change=change)
        _remember(self.files, path, _put(changes, file), _FILES_REMEMBERED)

    def _command(self, call: ev.Call, result: ev.Result, changes: Changes) -> None:
        command, failed = call.target, result.outcome == "failed"
        if failed and self.turn:
            failure = one_line(outcomes.first_error(result.text), 160)
            self.turn = replace(self.turn, failed_command=describe_call(call, self.cwd), failure=failure)
        for place, path in enumerate([] if failed else outcomes.files_written(command), 20):
            self._file(result, path, "edited", changes, place)
        if tests := outcomes.test_command(command, result.text, failed=failed):
            outcome = outcomes.test_result(result.text, failed=failed)
            _put(changes, TestRun(event=result.id, at=result.at, command=tests, result=outcome))
        for verb, arguments in outcomes.git_commands(command):
            if "--dry-run" in re.split("[\"']", arguments)[0]:  # A commit message may name the flag.
                continue
            if verb == "commit":
                self._commit(command, result, changes)
            elif not failed:
                self._git(verb, arguments, result, changes)
        if " create" in command and (number := outcomes.pull_request_in(result.text)):
            title = outcomes.title_in(command)
            _put(changes, PullRequest(event=result.id, at=result.at, number=number, title=title))

    def _commit(self, command: str, result: ev.Result, changes: Changes) -> None:
        branch, hash, subject = outcomes.commit_in(result.text)
        if not subject and result.outcome == "ok":
            subject = outcomes.message_in(command)
        if not subject:
            return
        if "--amend" in command and self.unpushed:
            changes[self.unpushed.pop().key] = None
        commit = Committed(event=result.id, at=result.at, subject=subject, hash=hash[:7], branch=branch)
        self.unpushed = [*self.unpushed[-10:], _put(changes, commit)]

    def _git(self, verb: str, arguments: str, result: ev.Result, changes: Changes) -> None:
        if verb in ("push", "pr create") and self.unpushed:
            branch = self.unpushed[-1].branch
            for commit in self.unpushed:
                _put(changes, replace(commit, pushed=commit.branch == branch))
            self.unpushed = []
        elif verb in ("rebase", "reset"):
            # Their hashes may be others now.
            self.unpushed = [_put(changes, replace(commit, hash="")) for commit in self.unpushed]
        elif verb == "pr merge" and "--auto" not in arguments:
            number = next(iter(re.findall(r"\b\d+\b", arguments)), "")
            _put(changes, PullRequest(event=result.id, place=1, at=result.at, number=number, merged=True))
        elif verb == "add":
            # A staged file that no edit showed was written by a script or a subagent.
            known = {path.rpartition("/")[2] for path, file in self.files.items() if file.change != "read"}
            for place, path in enumerate(outcomes.paths_in(arguments)):
                if path.rpartition("/")[2] not in known:
                    self._file(result, path, "edited", changes, place)

    def _todo_list(self, plan: ev.Plan, changes: Changes) -> None:
        steps = {
            step.key: replace(step, text=one_line(step.text, _TEXT_LENGTH)) for step in plan.steps[:_STEPS]
        }
        for key, todo in list(self.todos.items()):
            step = steps.get(key)
            is_replaced = not plan.partial and (not step or step.text != todo.text)
            if is_replaced or (step and step.status == "dropped"):
                changes[self.todos.pop(key).key] = None
        for number, step in enumerate(steps.values()):
            if known := self.todos.get(step.key):
                self.todos[step.key] = replace(known, text=step.text or known.text, status=step.status)
            elif step.text and step.status != "dropped":
                place = number + len(self.todos) if plan.partial else number
                todo = Todo(event=plan.id, place=place, at=plan.at, text=step.text, status=step.status)
                _remember(self.todos, step.key, todo, _STEPS)
        if not plan.partial:
            self.todos = {key: self.todos[key] for key in steps if key in self.todos}
        # Each step takes the list's time, a microsecond apart to keep their order.
        for number, todo in enumerate(self.todos.values()):
            _put(changes, replace(todo, at=plan.at + number * timedelta.resolution))

    def _written_plan(self, proposal: ev.Proposal, changes: Changes) -> None:
        lines = [line for line in proposal.text[:1000].split("\n") if line.strip()] or [""]
        heading = next((line for line in lines[:3] if line.startswith("#")), lines[0])
        title = one_line(heading.lstrip("# "), 120)
        is_verdict = self.plan and self.plan.verdict == "pending" and proposal.verdict != "pending"
        if self.plan and is_verdict and self.plan.title == title:
            self.plan = replace(self.plan, at=proposal.at, verdict=proposal.verdict)
        else:
            self.plan = WrittenPlan(event=proposal.id, at=proposal.at, title=title, verdict=proposal.verdict)
        _put(changes, self.plan)


def _put(changes: Changes, fact: F) -> F:
    changes[fact.key] = fact
    return fact


def _remember(recent: dict[str, V], key: str, value: V, most: int) -> None:
    """Keep the `most` latest keys, oldest first."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
