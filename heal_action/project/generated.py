"""Files that a program writes, where an edit would only be lost."""

import re

from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.settings import Generator, Settings
from heal_action.project import globs
from heal_action.project.source import Source

HEADER_LINES = 10
MAX_PREAMBLE = 4000
_HEADER = lazy_regex(
    r"@generated|(?:do not|don't) (?:\w+ )?(?:edit|modify)|\b(?:auto-?|automatically )generated (?:by|from|file|code)"
    r"|\b(?:file|code|module) (?:is |was |has been )?(?:auto-?|automatically )?generated\b"
    # A Django migration is generated once, and is the project's from then on.
    r"|^\W*(?:auto-?)?generated (?:by|from|with|using) (?!Django)",
    re.IGNORECASE,
)
# Comments and a docstring. A generator holds the same words, but in its code.
_PREAMBLE = lazy_regex(r"""(?:\s+|#.*)*+(?:[ru]?("{3}|'{3})[\s\S]*?(?:\1|\Z)(?:\s+|#.*)*+)?""")


def generator_of(path: str, settings: Settings) -> Generator | None:
    return next((generator for generator in settings.generators if globs.matches(path, generator.outputs)), None)


def header(source: Source) -> str:
    """The line that says that the file is generated, if there is one."""
    start = source.text[:MAX_PREAMBLE]
    lines = start.splitlines()[:HEADER_LINES]
    if source.is_python and (preamble := _PREAMBLE.match(start)):
        opening = preamble[0].splitlines()
        # A licence may come first, but far down a docstring the words are about something else.
        lines = [*opening[:HEADER_LINES], *(line for line in (*opening, *lines) if line.startswith("#"))]
    return next((line.strip("#\"' \t")[:200] for line in lines if _HEADER.search(line)), "")


def is_generated(source: Source, settings: Settings) -> bool:
    return bool(generator_of(source.path, settings) or header(source))
