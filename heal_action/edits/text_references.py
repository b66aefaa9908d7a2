"""Renames what is named in text and not in code: in doctests, and in the package's entry points."""

import re
from collections.abc import Iterator

from heal_action.core.records import Edit
from heal_action.project.project import Project
from heal_action.project.source import Source

_PACKAGING = ("pyproject.toml", "setup.cfg")


def in_doctests(source: Source, old: str, new: str) -> Iterator[Edit]:
    for line in re.finditer(r"^[ \t]*(?:>>>|\.\.\.) .*", source.text, re.MULTILINE):
        for word in re.finditer(rf"""(?<![\w"']){re.escape(old)}(?![\w"'])""", line[0]):
            yield Edit(source.path, line.start() + word.start(), line.start() + word.end(), new)


def in_entry_points(project: Project, old: str, new: str) -> Iterator[Edit]:
    """`old` is a module and ends with a colon, or is a whole `module:name`."""
    for path in _PACKAGING:
        source = project.readable(path) if path in project.files else None
        ending = "" if old.endswith(":") else r"(?!\w)"
        for found in re.finditer(rf"""= *["']?({re.escape(old)}){ending}""", source.text) if source else ():
            yield Edit(path, *found.span(1), new)
