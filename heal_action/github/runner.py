"""Writes to the Actions runner: its log, the step's outputs and the step summary."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import TextIO

from heal_action.core.errors import HealError
from heal_action.core.redaction import Redactor
from heal_action.output.annotations import Level, command

MAX_SUMMARY = 240_000
"""In characters of up to four bytes. The runner drops a summary of more than 1 MiB whole."""


class Runner:
    def __init__(self, log: TextIO) -> None:
        self._log = log

    def write(self, text: str) -> None:
        print(text, end="", file=self._log, flush=True)

    def annotate(self, level: Level, message: str, title: str = "heal") -> None:
        self.write(command(level, message, title=title) + "\n")

    def fail(self, error: HealError) -> int:
        self.annotate("error", Redactor(os.environ)(str(error)))
        return error.exit_status

    @contextmanager
    def commands_disabled(self) -> Iterator[None]:
        """While the project's output may reach the log, the runner must take it as text."""
        token = secrets.token_hex(16)
        self.write(f"::stop-commands::{token}\n")
        try:
            with redirect_stderr(self._log):  # two streams may be read out of order
                yield
        finally:
            self.write(f"\n::{token}::\n")

    def set_outputs(self, outputs: dict[str, str]) -> None:
        end = secrets.token_hex(16)
        self._append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))

    def add_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown + "\n")

    def _append(self, variable: str, text: str) -> None:
        if path := os.environ.get(variable):
            try:
                with open(path, "a", encoding="utf-8", errors="replace", newline="\n") as file:
                    file.write(text)
            except OSError as error:
                self.annotate("warning", f"Cannot write to {variable}: {error}")
