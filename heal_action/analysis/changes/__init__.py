"""Reads the diff into typed changes."""
