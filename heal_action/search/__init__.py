"""Searches for an edit: fault localisation and mutation for failing tests, and `syntax` for syntax errors."""
