"""Command lines as the settings write them."""

import os
import shlex


def split(line: str) -> tuple[str, ...]:
    """Like a shell line, except that on Windows a backslash is a backslash."""
    return tuple(shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line))
