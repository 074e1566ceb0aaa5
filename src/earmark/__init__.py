"""Pause work with an AI coding agent. Resume later, in any agent, with nothing lost."""
