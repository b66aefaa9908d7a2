"""Repairs of the environment, for failures in which the code is not at fault."""
