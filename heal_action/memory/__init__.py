"""The log of past runs, and what heal learns from it."""
