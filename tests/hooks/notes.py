"""Pausing as a live agent does."""

from earmark.mcp.calls import call_tool


def pause_with_full_notes(session, **notes):
    """Pause the session on the thread `vat`, and return the tool's answer."""
    notes = {"goal": "Round VAT per line.", "rules": [], "stopped": "Halfway.", "next": []} | notes
    text, failed = call_tool("pause", {"thread": "vat", "notes": notes, "session": session.key}, {})
    assert not failed, text
    return text
