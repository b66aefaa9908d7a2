"""mypy findings that have one mechanical answer."""
