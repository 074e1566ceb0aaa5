"""The brief: notes, facts, and the conversation that no notes cover."""
