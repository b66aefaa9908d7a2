"""Replays the history of a local repository, and compares heal's verdicts with those of the project's own checks."""
