"""A type checker's findings that have one mechanical repair."""
