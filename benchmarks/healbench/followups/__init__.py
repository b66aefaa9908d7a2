"""Half-done changes from real history: a commit with one of its follow-up files left out."""
