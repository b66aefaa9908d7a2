"""Helpers for the `names` repairers."""
