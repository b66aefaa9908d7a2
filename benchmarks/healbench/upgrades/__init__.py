"""Breaks small programs, and real projects, with real releases of libraries."""
