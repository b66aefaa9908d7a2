"""What the adapters of linters share: finding the configuration, and passing files to the program."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from heal_action.execute.session import Session
from heal_action.project.config_files import read_text
from heal_action.project.source import Source

MAX_ARGUMENTS_LENGTH = 24_000


def configuration(folder: Path, markers: Mapping[str, str]) -> str | None:
    """The text of the first of these files that exists and matches its pattern."""
    for name, marker in markers.items():
        if (path := folder / name).is_file() and re.search(marker, text := read_text(path), re.MULTILINE):
            return text
    return None


def inputs(session: Session, sources: Sequence[Source]) -> Iterator[tuple[list[str], bytes | None]]:
    """For each call: paths of files on disk, or one path and the bytes of another version of that file."""
    on_disk = dict.fromkeys(source for source in sources if source is session.project.source(source.path))
    yield from ((batch, None) for batch in path_batches([source.path for source in on_disk]))
    yield from (([source.path], source.data) for source in sources if source not in on_disk)


def path_batches(paths: Sequence[str]) -> Iterator[list[str]]:
    """Each is short enough for one command line on any system."""
    batch: list[str] = []
    length = 0
    for path in paths:
        if batch and length + len(path) > MAX_ARGUMENTS_LENGTH:
            yield batch
            batch, length = [], 0
        batch.append(path)
        length += len(path) + 1
    if batch:
        yield batch
