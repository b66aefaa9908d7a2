"""The files in a run's folder, and the copies that the user asked for."""

from codecs import BOM_UTF8
from pathlib import Path

import msgspec

from heal_action.core.errors import HealError
from heal_action.core.policy import Policy
from heal_action.core.report import Report
from heal_action.core.settings import Settings
from heal_action.engine.run import Result
from heal_action.output import summary
from heal_action.project.files import write_atomically

REPORT = "self_heal_report.json"
SUMMARY = "summary_refractor.md"
PATCH = "heal.patch"
SUGGESTIONS_PATCH = "suggestions.patch"


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def contents(report: Report, patch: bytes, suggestions_patch: bytes) -> dict[str, bytes]:
    """A run's files by name. An empty patch is left out."""
    text = summary.render(report).encode(errors="replace")
    files = {REPORT: as_json(report), SUMMARY: text, PATCH: patch, SUGGESTIONS_PATCH: suggestions_patch}
    return {name: data for name, data in files.items() if data}


def write(result: Result, settings: Settings) -> None:
    files = contents(result.report, result.patch, result.suggestions_patch)
    for name, data in files.items():
        save(result.folder / name, data)
    if settings.report:
        save(result.root / settings.report, files[REPORT])
    # A hook that changed a file on every commit would never let one through.
    is_healthy = result.report.green and not result.report.fixes_applied
    if settings.summary and not (Policy.of(settings).in_hook and is_healthy):
        path = result.root / settings.summary
        earlier = read_existing(path).removeprefix(BOM_UTF8)
        save(path, files[SUMMARY] + (b"\n---\n\n" + earlier if earlier.strip() else b""))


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
