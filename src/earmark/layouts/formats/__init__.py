"""The Markdown, YAML, JSON and dates that the layouts share."""
