"""Adding earmark to the agents, and checking that it works."""
