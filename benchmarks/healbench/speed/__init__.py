"""The speed table. Every figure is a ratio of two timings taken in turn in one run."""
