"""The files in a run's folder, and the copies that the user asked for."""

from pathlib import Path

import msgspec

from heal_action.deliver import summary
from heal_action.errors import HealError
from heal_action.report import Report
from heal_action.run import Result
from heal_action.settings import Settings
from heal_action.workspace.files import write_atomically

REPORT = "self_heal_report.json"
SUMMARY = "summary_refractor.md"
PATCH = "heal.patch"
SUGGESTIONS_PATCH = "suggestions.patch"


def as_json(report: Report) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report)) + b"\n"


def write(result: Result, settings: Settings) -> None:
    report, text = as_json(result.report), summary.render(result.report).encode()
    own = {REPORT: report, SUMMARY: text, PATCH: result.patch, SUGGESTIONS_PATCH: result.suggestions_patch}
    asked = {settings.report: report, settings.summary: text}
    for name, data in own.items():
        if data:
            save(result.folder / name, data)
    for name, data in asked.items():
        if name:
            save(result.root / name, data)


def save(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():  # Such as /dev/stdout.
            path.write_bytes(data)
        else:
            write_atomically(path, data, durable=False)
    except OSError as error:
        raise HealError(f"{path} could not be written: {error.strerror}.") from None
