"""One run: the loop, the queue of proposals, and assembling the report."""
