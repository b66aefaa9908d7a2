"""Builds edits to imports, call sites and definitions. Nothing here writes a file."""
