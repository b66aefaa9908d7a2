"""A redacted log for each phase of a run, and the line that says what heal is doing."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from heal_action.core.redaction import Redactor

Phase = Literal["scope", "diagnose", "execute", "repair", "verify", "deliver"]


class RunLog:
    def __init__(
        self, folder: Path, redact: Redactor, *, verbose: bool = False, progress: Callable[[str], None] | None = None
    ) -> None:
        self.folder = folder / "logs"
        self.notes: list[str] = []
        self._redact, self._verbose, self._progress = redact, verbose, progress

    def write(self, phase: Phase, action: str, message: str, level: str = "INFO") -> None:
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        body = self._redact(message).rstrip().replace("\n", "\n    ")
        line = f"[{stamp}] [{level}] [{phase}] [{action}] - {body}\n"
        if self._verbose:
            sys.stderr.write(line)
        # A full disk must not keep the run from taking its edits back.
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            with (self.folder / f"{phase}.log").open("a", encoding="utf-8") as file:
                file.write(line)

    def doing(self, phase: Phase, action: str, message: str) -> None:
        """Starts work that may take a while."""
        self.write(phase, action, message)
        if self._progress:
            self._progress(self._redact(message))

    def note(self, phase: Phase, message: str) -> None:
        """Something that the report must mention: what was skipped, or could not be verified."""
        if message not in self.notes:
            self.notes.append(message)
            self.write(phase, "note", message, "WARNING")
