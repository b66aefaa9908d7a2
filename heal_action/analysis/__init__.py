"""What the names in a project stand for, read off its source alone. Whatever cannot be told is None."""
