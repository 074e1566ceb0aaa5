"""What a person, or an agent, is told after a pause or a note."""

from earmark.brief.standing import standing_but_goal
from earmark.model.text import counted, one_line
from earmark.pause import Paused
from earmark.threads.describe import agent_of, short_id, tally

_RULES_SHOWN = 10


def describe_pause(paused: Paused, *, dry_run: bool = False) -> str:
    thread, snapshot, session = paused.thread, paused.snapshot, paused.session
    if not thread:
        return "The session is empty: nothing to save." if session else "Nothing to save."
    origin = f" from {agent_of(session)} session {short_id(session)}" if session else ""
    if snapshot:
        verb = "Would save" if dry_run else "Saved"
        lines = [f"{verb} to {thread.name}{origin}: {tally(paused.counts) or 'no new items'}."]
    elif not thread.heads or paused.left:
        lines = [f"Nothing new to save on {thread.name}{origin}."]
    else:
        lines = [f"Already saved on {thread.name}: nothing new{origin}."]
    lines += [f'  Dropped {item.kind}: "{one_line(item.text, 200)}"' for item in paused.dropped]

    saved = sorted(standing_but_goal(paused.since, now=None), key=lambda item: (item.at, item.span))
    # A rule that was noted earlier was confirmed then.
    noted_now = {item.id for item in paused.noted}
    rules = [item for item in saved if item.kind == "rule" and (not item.noted or item.id in noted_now)]
    lines += [f'  New rule: "{one_line(rule.text, 200)}"' for rule in rules[:_RULES_SHOWN]]
    if rules[_RULES_SHOWN:]:
        lines.append(f"  … and {counted(len(rules) - _RULES_SHOWN, 'more rule')}")
    steps = [item for item in (*paused.noted, *saved) if item.kind == "next"]
    lines += [f"  Next: {one_line(step.text, 200)}" for step in steps[:1]]
    if session and session.ending == "limit":
        resets = f", which resets at {session.resets.astimezone():%a %d %b %H:%M}" if session.resets else ""
        lines.append(f"  It stopped at a usage limit{resets}.")
    if paused.left and session:
        lines.append(
            f"  The session's earlier work stays on {paused.left.name}. To bring it along: "
            f"earmark move {paused.left.name} {thread.name} --session {short_id(session)}"
        )
    if thread.heads and not dry_run:
        state = "" if thread.status == "active" else f", {thread.status}"
        lines.append(
            f"{counted(len(thread.heads), 'snapshot')}{state}. Go on with: earmark resume {thread.name}"
        )
    return "\n".join(lines)
