"""Reads the diff into typed changes. `change_set.changes_of` is the way in, and `records` has the types."""
