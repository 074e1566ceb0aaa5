"""`earmark hook AGENT EVENT`. It runs on every turn, so what an idle turn does not need is imported late."""

import time

from earmark.agents import hooking
from earmark.hooks import idle, wire
from earmark.hooks.settings import HookSettings, is_off
from earmark.sessions import state


def run(argv: list[str]) -> None:
    """Whatever goes wrong is logged. Any exit status but 0 would trouble the agent, and 2 would block it."""
    try:
        agent, event = argv
        _handle(hooking.HookCall(agent, event, wire.read_payload()))
    except BaseException as error:
        from earmark.hooks.failures import log_failure

        log_failure(" ".join(argv[:1]), " ".join(argv[1:]), error)


def _handle(call: hooking.HookCall) -> None:
    now = time.time()
    if not call.session_id or call.field("agent_id"):
        return  # A subagent's turns are not the user's.
    if call.moment == hooking.OWN_TOOL:
        # Even where hooks are off: the tool was asked for, and cannot otherwise find its session.
        wire.add_arguments(call, session=call.key)
        return
    if is_off():
        return
    try:
        switches = HookSettings()
    except Exception as error:
        # The file may list this folder under `ignore`, so nothing is saved.
        if call.moment == hooking.START:
            wire.tell(call, user=f"earmark's hooks are off. {error}")
        raise
    session = state.read(call.key)
    if any(switches.ignores(folder) for folder in (session.folder, call.field("cwd")) if folder):
        return
    if idle.is_idle(call, session, switches, now):
        state.touch(call.key)
    else:
        from earmark.hooks.respond import respond

        respond(call, switches, now)
