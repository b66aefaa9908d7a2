"""Moved to `edits.dependencies`."""

from heal_action.edits.dependencies import add as add
