"""Code that a newer Python or library broke."""
