"""What Python and common libraries removed, and where a file still uses it."""
