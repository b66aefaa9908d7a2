"""Finds the files from which a project loads its environment, so that their secrets can be redacted."""

from collections.abc import Iterator
from pathlib import Path

from heal_action.project.config_files import decode
from heal_action.project.source import read_start

_EXAMPLES = (".example", ".sample", ".template", ".dist")


def dotenv_texts(*folders: Path) -> Iterator[str]:
    for folder in dict.fromkeys(folders):
        for file in {*folder.glob(".env*"), *folder.glob("*.env"), *folder.glob("*/.env")}:
            # A secrets manager may put a named pipe here, and reading that would block.
            if file.suffix not in _EXAMPLES and file.is_file():
                yield decode(read_start(file))
