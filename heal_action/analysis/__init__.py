"""Reads code without running it: scopes, references, call binding, the import graph and the diff."""
