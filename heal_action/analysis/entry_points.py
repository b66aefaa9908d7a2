"""Finds the entry points that a project's packaging files declare."""

import re
from collections.abc import Iterator

from heal_action.project.project import Project
from heal_action.project.source import Source

_PACKAGING = ("pyproject.toml", "setup.cfg")


def entry_points(project: Project, target: str) -> Iterator[tuple[Source, int]]:
    """Where each starts. `target` is a module and ends with a colon, or is a whole `module:name`."""
    ending = "" if target.endswith(":") else r"(?!\w)"
    for path in _PACKAGING:
        if path in project.files and (source := project.readable(path)):
            for found in re.finditer(rf"""(?m)^[^#\n]*= *["']?({re.escape(target)}){ending}""", source.text):
                yield source, found.start(1)
