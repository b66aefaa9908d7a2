"""Helpers for the `refactor` repairers."""
