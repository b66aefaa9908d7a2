"""The fixes that the project's own linter and formatter offer."""
