"""Helpers for the `environment` repairers."""
