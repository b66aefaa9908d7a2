"""Helpers for the `drift` repairers."""
