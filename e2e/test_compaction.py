"""What a compaction drops comes back, and only to the session that it belongs to."""

from dataclasses import replace

from e2e.rig.model import Say

RULES = {"tabs": "Always indent with tabs.", "spaces": "Always indent with four spaces."}
SUMMARY = Say("<state_snapshot>The user is working on the shop.</state_snapshot>")
RECALLED = "kept through the compaction"


def compact_then(client, session, *script):
    """Fill the context, and play the script once the client has compacted it."""
    client.rig.model.aside = replace(SUMMARY, context=client.summary_context)
    steps = iter(script)

    def step(request):
        if SUMMARY.text in request:
            return next(steps, Say("Done."))
        if client.compacts_in_background and request.body.get("tool_choice") != "none":
            return client.mcp("show")  # The turn goes on meanwhile.
        return SUMMARY  # Claude Code and Codex ask for it as for any other turn.

    fill = replace(client.mcp("show"), context=client.full)
    run = client.ask("Look around.", fill, *[step] * 8, session=session)
    return [request for request in run.turns if SUMMARY.text in request]


def test_two_sessions_with_contrary_rules_each_get_their_own_back(rig, client):
    rig.earmark("install", client.name)
    sessions = {name: client.ask(f"Tidy vat.py. {rule}").session for name, rule in RULES.items()}

    for name, session in sessions.items():
        requests = compact_then(client, session, client.mcp("pause", thread=name), client.mcp("resume"))
        first = requests[1 if client.hears_late_of_a_compaction else 0]
        assert RULES[name] in first.text.partition(RECALLED)[2]
        # The compaction's own checkpoint may get there first.
        assert f"Saved to {name} from" in requests[-1] or f"Already saved on {name}:" in requests[-1]
        assert RULES[name] in requests[-1].text.partition(f"Resumed {name}")[2]
        (contrary,) = set(RULES.values()) - {RULES[name]}
        assert not any(contrary in request for request in requests)
        assert contrary not in rig.earmark("brief", name).stdout


def test_a_pause_after_a_compaction_hands_the_writer_the_users_words(rig, client):
    rig.earmark("install", client.name)
    rig.configure("[hooks]\nafter_compaction = false\n")
    rule = RULES["tabs"]
    session = client.ask(f"Tidy vat.py. {rule}").session
    notes = {"goal": "A tidy vat.py", "rules": [], "stopped": "Half of it is tidy.", "next": []}
    without_rule = client.mcp("pause", thread="vat", notes=notes)
    with_rule = client.mcp("pause", thread="vat", notes=notes | {"rules": [{"text": rule}]})

    _, after_first, after_second = compact_then(client, session, without_rule, with_rule)

    assert rule in after_first.text.partition("cover nothing yet")[2]
    assert "The notes cover the whole thread" in after_second
    report = rig.brief("vat")
    assert report["uncovered"] == 0
    assert f'"{rule}"' in report["brief"]
