"""heal tests itself, so that a checker that reports nothing is an error and never a clean result."""
