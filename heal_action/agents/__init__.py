"""heal as the hook of a coding agent: their protocols, what is remembered of a session, and the replies."""
