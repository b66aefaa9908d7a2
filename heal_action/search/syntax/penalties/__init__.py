"""Things that compile but that nobody means. They tell a statement's true reading from the others."""
