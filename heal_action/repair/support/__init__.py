"""Helpers that several repairers share."""
