"""Events to items, and redaction. Pure: knows no agent and no disk."""
