"""Setting earmark up in each agent, and checking that it works."""
