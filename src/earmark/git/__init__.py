"""Running git, and reading the project's repository."""
