"""What a run has proved and ruled out so far, written as it goes, for `heal fix --resume`.

The file has one JSON object a line. A kill may leave the last one cut off.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

VERSION = 1


class Line(msgspec.Struct, omit_defaults=True):
    version: int = 0
    setup: str = ""
    """On the first line: a digest of the commands, the interpreter and its packages."""
    tree: str = ""
    """The digest of the files at the start, or as a run left them."""
    key: str = ""
    value: Any = None


class Checkpoint:
    def __init__(self, file: Path, setup: str, tree: str) -> None:
        self._file, self._setup, self._tree = file, setup, tree
        self._is_started = False
        self.earlier: dict[str, Any] = {}
        """What the resumed run had stored, by key."""
        self.is_unfinished = False
        """A time limit cut the work short."""

    def resume(self) -> str:
        """Returns why it cannot, or else an empty text."""
        lines = []
        with suppress(FileNotFoundError):
            for data in self._file.read_bytes().splitlines():
                with suppress(msgspec.DecodeError):
                    lines.append(msgspec.json.decode(data, type=Line))
        if not lines or lines[0].version != VERSION:
            return "no run was cut short here"
        if self._tree not in (line.tree for line in lines):
            return "the files have changed since the run that was cut short"
        if lines[0].setup != self._setup:
            return "the commands or the installed packages have changed since the run that was cut short"
        self.earlier, self._is_started = {line.key: line.value for line in lines if line.key}, True
        return ""

    def store(self, key: str, value: object) -> None:
        self._append(Line(key=key, value=value))

    def finish(self, tree: str) -> None:
        if self.is_unfinished:
            self._append(Line(tree=tree))
        elif self._is_started:
            self._file.unlink(missing_ok=True)

    def _append(self, line: Line) -> None:
        # Losing it costs only time.
        with suppress(OSError, UnicodeError), self._file.open("ab" if self._is_started else "wb") as file:
            first = [] if self._is_started else [Line(VERSION, self._setup, self._tree)]
            file.write(b"".join(b"\n" + msgspec.json.encode(each) for each in (*first, line)))
            self._is_started = True
