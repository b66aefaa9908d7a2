"""Files that a program writes, where an edit would only be lost."""

import re

from heal_action.settings import Generator, Settings
from heal_action.workspace import globs
from heal_action.workspace.source import Source

HEADER_LINES = 10
_HEADER = re.compile(
    r"@generated|do not (?:edit|modify)|\b(?:auto-?|automatically )generated (?:by|from|file|code)"
    r"|\b(?:file|code|module) (?:is |was |has been )?(?:auto-?|automatically )?generated\b",
    re.IGNORECASE,
)


def generator_of(path: str, settings: Settings) -> Generator | None:
    return next((generator for generator in settings.generators if globs.matches(path, generator.outputs)), None)


def is_generated(source: Source, settings: Settings) -> bool:
    return bool(generator_of(source.path, settings) or _HEADER.search("".join(source.lines[:HEADER_LINES])))
