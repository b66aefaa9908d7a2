"""The judge and its guards: the only code that applies a repair."""
