"""What a hook says to the model and to the user."""

from contextlib import nullcontext

from earmark.agents import hooking
from earmark.agents.prompts import prompts_in
from earmark.hooks import wire
from earmark.hooks.checkpoint import after_failure
from earmark.hooks.context import find_transcript, workspace_for
from earmark.store import presence
from earmark.store.presence import Presence
from earmark.workflows.holding import holds_in_session
from earmark.workflows.holding.holds import is_woken
from earmark.workflows.inside import coming_back, greeting, told
from earmark.workflows.inside.recall import last_compaction, recall
from earmark.workflows.inside.switches import Switches
from earmark.workflows.inside.watching import watch
from earmark.workflows.save import save_session

_BRIEF_CHARACTERS = 6500
"""The rest of a hook's room is for a catch-up, which may come in the same answer."""
_CLEAR_SECONDS = 60


def answer(call: hooking.HookCall, session: Presence, switches: Switches) -> None:
    reply = _Answer(call, session, switches)
    if call.moment == hooking.START:
        reply.at_start()
    elif call.moment == hooking.PROMPT:
        reply.at_prompt()
    elif call.moment == hooking.FAILURE:
        wire.tell(call, user=after_failure(call, reply.workspace, session, switches))
    else:
        reply.deliver()


class _Answer:
    def __init__(self, call: hooking.HookCall, session: Presence, switches: Switches) -> None:
        self.call, self.session, self.switches = call, session, switches
        self.workspace = workspace_for(call, session)
        self.to_user = ""

    def at_start(self) -> None:
        call, caller, source = self.call, self.workspace.caller, self.call.field("source")
        presence.prune(self.session.seen)
        self.session.watched, self.session.offered = {}, []
        if source != "resume":
            self.session.owed[presence.INTRODUCTION] = ""
        headless = call.hooks.is_headless(call.payload) or (caller and caller.headless)
        if source == "clear" and self.switches["after_clear"]:
            self._after_clear()
        elif source == "startup" and self.switches["reminder"] and not headless and not is_woken():
            self.to_user = greeting.reminder(self.workspace, call.hooks.resume_command)
        if call.hooks.hears_at_start:
            self.deliver(news=source == "resume" and not is_woken())
        else:
            wire.tell(call, user=self.to_user)

    def at_prompt(self) -> None:
        prompt = self.call.hooks.typed(self.call.field("prompt"), self.call.field("transcript_path"))
        thread = self.workspace.threads.of_session(self.call.key)
        if self.switches["holds"] and (reason := holds_in_session.intercept(self.workspace, thread, prompt)):
            self.session.watched = {}
            wire.block(reason)
            return
        told.mark_known(self.workspace, self.call.key, self.session.offered)
        self.session.offered = []
        # A resume or a wake brings the whole brief and the queue itself.
        typed = prompts_in(prompt, "", self.workspace.now())
        resumes = is_woken() or any(said.command == "earmark-resume" for said in typed)
        self.deliver(news=not resumes, queue=not resumes and bool(self.switches["holds"]))

    def deliver(self, *, news: bool = False, queue: bool = False) -> None:
        """What is owed counts as told only once it has been written out."""
        workspace, key = self.workspace, self.call.key
        parts = self._owed()
        stamps = watch(workspace, key) if news else self.session.watched
        thread = workspace.threads.of_session(key)
        if news and self.switches["coming_back"] and (missed := coming_back.missed(workspace, thread, key)):
            parts.append(missed)
            lifted = coming_back.lifted_rules(workspace, thread, key)
            self.to_user = " ".join([f"earmark: told the agent what is new on {thread.name}.", *lifted])
        room = wire.MAX_CHARACTERS - sum(len(part) + 2 for part in parts)
        due = holds_in_session.due_queue(workspace, thread, max_characters=room) if queue else nullcontext("")
        with due as queued:
            wire.tell(
                self.call,
                model="\n\n".join(filter(None, map(str.strip, [*parts, queued]))),
                user=self.to_user,
            )
        self.session.owed, self.session.watched = {}, stamps
        if news and self.call.moment == hooking.START:
            self.session.offered, self.session.watched = sorted(told.news_ids(workspace, key, thread)), {}
        elif news:
            told.mark_told(workspace, key, thread)

    def _owed(self) -> list[str]:
        owed, parts = self.session.owed, []
        if presence.INTRODUCTION in owed and self.switches["introduction"]:
            parts.append(self.call.hooks.introduction)
        if thread_id := owed.get(presence.BRIEF):
            parts.append(
                greeting.carry_on(self.workspace, self.call.key, thread_id, max_characters=_BRIEF_CHARACTERS)
            )
        elif presence.RECALL in owed and self.switches["after_compaction"]:
            parts.append(self._recall())
        return parts

    def _recall(self) -> str:
        call, workspace = self.call, self.workspace
        if not self.switches["checkpoints"]:
            workspace = workspace.rehearsal()
        if caller := workspace.caller:
            try:
                save_session(workspace, caller, "checkpoint")
            except OSError as error:
                workspace.warn(f"Cannot write to {workspace.store.path}: {error}")
                workspace = workspace.rehearsal()
                save_session(workspace, caller, "checkpoint")
        summary = call.field("compact_summary")
        if not summary and call.hooks.writes_summary_first and not workspace.rehearsing:
            found = last_compaction(workspace, call.key)
            if found and found.id != self.session.compaction:
                summary, self.session.compaction = found.text, found.id
            elif call.moment != hooking.COMPACTED:
                return ""  # Something else left the mark of a compaction.
        return recall(workspace, call.key, summary, max_characters=_BRIEF_CHARACTERS)

    def _after_clear(self) -> None:
        before, is_sure = self._cleared()
        transcript = before and find_transcript(before.key, before.transcript)
        if not before or not transcript:
            return
        if is_sure:
            before.ended, before.succeeded = presence.CLEARED, True
            presence.write(before)
        if is_sure and (thread := greeting.paused_thread(self.workspace, transcript)):
            self.session.owed[presence.BRIEF] = thread.id
            self.to_user = f"earmark: carrying on with {thread.name}, from its brief."
        else:
            self.to_user = greeting.way_back(self.workspace, transcript, self.call.hooks.resume_command)

    def _cleared(self) -> tuple[Presence | None, bool]:
        """The session that this one replaces, and whether it can be no other."""
        call, now = self.call, self.session.seen
        if named := call.field("cleared_session_id"):
            return presence.read(f"{call.agent}:{named}"), True
        here = [
            other
            for other in presence.everyone()
            if (other.agent, other.folder) == (call.agent, self.session.folder)
            and other.key != call.key
            and not other.succeeded
        ]
        announced = [
            other for other in here if other.ended == presence.CLEARED and now - other.seen < _CLEAR_SECONDS
        ]
        # Codex announces no end at a clear.
        running = [other for other in here if not other.ended]
        likely = announced or [other for other in running if other.is_open(now)]
        return next(iter(likely or running), None), len(likely) == 1
