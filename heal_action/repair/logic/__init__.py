"""Finds the culprit of a failing test, and searches for a small edit that makes it pass."""
