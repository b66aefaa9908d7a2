"""The names and contents of a run's files, and reading and writing them."""

import io
import sys
from pathlib import Path

import msgspec

from heal_action.core.errors import HealError
from heal_action.core.report import Report
from heal_action.output import summary
from heal_action.project.files import write_atomically

REPORT = "self_heal_report.json"
SUMMARY = "summary_refractor.md"
PATCH = "heal.patch"
SUGGESTIONS_PATCH = "suggestions.patch"


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def print_utf8(text: str) -> None:
    """For output that a program reads, whatever the code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(text.rstrip("\n"))


def contents(report: Report, patch: bytes, suggestions_patch: bytes) -> dict[str, bytes]:
    """A run's files by name. An empty patch is left out."""
    text = summary.render(report).encode(errors="replace")
    files = {REPORT: as_json(report), SUMMARY: text, PATCH: patch, SUGGESTIONS_PATCH: suggestions_patch}
    return {name: data for name, data in files.items() if data}


def read_existing(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise HealError(f"{path} could not be read, so it was left as it is: {error.strerror}.") from None


def save(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():  # Such as /dev/stdout.
            path.write_bytes(data)
        else:
            write_atomically(path, data, durable=False)
    except OSError as error:
        raise HealError(f"{path} could not be written: {error.strerror}.") from None
