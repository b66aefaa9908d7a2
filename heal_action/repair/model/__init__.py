"""Asks a language model, when the user has set one and nothing else could repair a finding."""
