"""What a hook says to the model and to the user."""

from contextlib import nullcontext

from earmark.agents import hooking
from earmark.agents.prompts import prompts_in
from earmark.brief import updates
from earmark.brief.after_compaction import last_compaction, recall
from earmark.holds import in_session
from earmark.holds.wake_permissions import is_woken
from earmark.hooks import session_start, wire
from earmark.hooks.checkpoint import after_failure
from earmark.hooks.context import find_transcript, project_for
from earmark.hooks.settings import HookSettings
from earmark.hooks.watching import watch
from earmark.sessions import seen, state
from earmark.sessions.save import save_session
from earmark.sessions.state import SessionState

_BRIEF_CHARACTERS = 6500
"""The rest of a hook's room is for a catch-up, which may come in the same answer."""
_CLEAR_SECONDS = 60


def answer(call: hooking.HookCall, session: SessionState, switches: HookSettings) -> None:
    reply = _Answer(call, session, switches)
    if call.moment == hooking.START:
        reply.at_start()
    elif call.moment == hooking.PROMPT:
        reply.at_prompt()
    elif call.moment == hooking.FAILURE:
        wire.tell(call, user=after_failure(call, reply.project, session, switches))
    else:
        reply.deliver()


class _Answer:
    def __init__(self, call: hooking.HookCall, session: SessionState, switches: HookSettings) -> None:
        self.call, self.session, self.switches = call, session, switches
        self.project = project_for(call, session)
        self.to_user = ""

    def at_start(self) -> None:
        call, caller, source = self.call, self.project.caller, self.call.field("source")
        state.prune(self.session.seen)
        self.session.watched, self.session.offered = {}, []
        if source != "resume":
            self.session.owed[state.INTRODUCTION] = ""
        headless = call.hooks.is_headless(call.payload) or (caller and caller.headless)
        if source == "clear" and self.switches["after_clear"]:
            self._after_clear()
        elif source == "startup" and self.switches["reminder"] and not headless and not is_woken():
            self.to_user = session_start.reminder(self.project, call.hooks.resume_command)
        if call.hooks.hears_at_start:
            self.deliver(news=source == "resume" and not is_woken())
        else:
            wire.tell(call, user=self.to_user)

    def at_prompt(self) -> None:
        prompt = self.call.hooks.typed(self.call.field("prompt"), self.call.field("transcript_path"))
        thread = self.project.threads.of_session(self.call.key)
        if self.switches["holds"] and (reason := in_session.intercept(self.project, thread, prompt)):
            self.session.watched = {}
            wire.block(reason)
            return
        seen.mark_known(self.project, self.call.key, self.session.offered)
        self.session.offered = []
        # A resume or a wake brings the whole brief and the queue itself.
        typed = prompts_in(prompt, "", self.project.now())
        resumes = is_woken() or any(said.command == "earmark-resume" for said in typed)
        self.deliver(news=not resumes, queue=not resumes and bool(self.switches["holds"]))

    def deliver(self, *, news: bool = False, queue: bool = False) -> None:
        """What is owed counts as told only once it has been written out."""
        project, key = self.project, self.call.key
        parts = self._owed()
        stamps = watch(project, key) if news else self.session.watched
        thread = project.threads.of_session(key)
        if news and self.switches["coming_back"] and (missed := updates.missed(project, thread, key)):
            parts.append(missed)
            lifted = updates.lifted_rules(project, thread, key)
            self.to_user = " ".join([f"earmark: told the agent what is new on {thread.name}.", *lifted])
        room = wire.MAX_CHARACTERS - sum(len(part) + 2 for part in parts)
        due = in_session.due_queue(project, thread, max_characters=room) if queue else nullcontext("")
        with due as queued:
            wire.tell(
                self.call,
                model="\n\n".join(filter(None, map(str.strip, [*parts, queued]))),
                user=self.to_user,
            )
        self.session.owed, self.session.watched = {}, stamps
        if news and self.call.moment == hooking.START:
            self.session.offered, self.session.watched = sorted(seen.news_ids(project, key, thread)), {}
        elif news:
            seen.mark_told(project, key, thread)

    def _owed(self) -> list[str]:
        owed, parts = self.session.owed, []
        if state.INTRODUCTION in owed and self.switches["introduction"]:
            parts.append(self.call.hooks.introduction)
        if thread_id := owed.get(state.BRIEF):
            parts.append(
                session_start.carry_on(
                    self.project, self.call.key, thread_id, max_characters=_BRIEF_CHARACTERS
                )
            )
        elif state.RECALL in owed and self.switches["after_compaction"]:
            parts.append(self._recall())
        return parts

    def _recall(self) -> str:
        call, project = self.call, self.project
        if not self.switches["checkpoints"]:
            project = project.dry_run()
        if caller := project.caller:
            try:
                save_session(project, caller, "checkpoint")
            except OSError as error:
                project.warn(f"Cannot write to {project.store.path}: {error}")
                project = project.dry_run()
                save_session(project, caller, "checkpoint")
        summary = call.field("compact_summary")
        if not summary and call.hooks.writes_summary_first and not project.is_dry_run:
            found = last_compaction(project, call.key)
            if found and found.id != self.session.compaction:
                summary, self.session.compaction = found.text, found.id
            elif call.moment != hooking.COMPACTED:
                return ""  # Something else left the mark of a compaction.
        return recall(project, call.key, summary, max_characters=_BRIEF_CHARACTERS)

    def _after_clear(self) -> None:
        before, is_sure = self._cleared()
        transcript = before and find_transcript(before.key, before.transcript)
        if not before or not transcript:
            return
        if is_sure:
            before.ended, before.succeeded = state.CLEARED, True
            state.write(before)
        if is_sure and (thread := session_start.paused_thread(self.project, transcript)):
            self.session.owed[state.BRIEF] = thread.id
            self.to_user = f"earmark: carrying on with {thread.name}, from its brief."
        else:
            self.to_user = session_start.way_back(self.project, transcript, self.call.hooks.resume_command)

    def _cleared(self) -> tuple[SessionState | None, bool]:
        """The session that this one replaces, and whether it can be no other."""
        call, now = self.call, self.session.seen
        if named := call.field("cleared_session_id"):
            return state.read(f"{call.agent}:{named}"), True
        here = [
            other
            for other in state.everyone()
            if (other.agent, other.folder) == (call.agent, self.session.folder)
            and other.key != call.key
            and not other.succeeded
        ]
        announced = [
            other for other in here if other.ended == state.CLEARED and now - other.seen < _CLEAR_SECONDS
        ]
        # Codex announces no end at a clear.
        running = [other for other in here if not other.ended]
        likely = announced or [other for other in running if other.is_open(now)]
        return next(iter(likely or running), None), len(likely) == 1
