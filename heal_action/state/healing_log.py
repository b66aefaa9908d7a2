"""`healing-log.jsonl`: a line for each run and each undo. It is the one store behind history and learning."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from heal_action.core.report import Report
from heal_action.state import fingerprints
from heal_action.state.folder import State, locked

VERSION = 1
MOST_BYTES = 10 * 2**20
MAX_UNDONE_CARRIED = 20_000
LOCK_TIMEOUT = 30
DAY = 24 * 60 * 60
RETENTION_DAYS = 30
MAX_REMOVED_PER_RUN = 200


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    event: Literal["run", "undo"]
    run_id: str
    report: Report | None = None
    repairs: tuple[str, ...] = ()
    """For an undo: the marks of the repairs that it took back, which outlast the run's own line."""


def record_run(state: State, report: Report) -> None:
    _append(state, Entry(event="run", run_id=report.run_id, report=replace(report, advice=())))
    _prune_runs(state)


def record_undo(state: State, run_id: str) -> None:
    reports = (entry.report for entry in entries(state) if entry.report and entry.run_id == run_id)
    marks = (mark for report in reports for fix in report.fixes_applied for mark in fingerprints.marks(fix))
    _append(state, Entry(event="undo", run_id=run_id, repairs=tuple(marks)))


def entries(state: State) -> Iterator[Entry]:
    """Oldest first. A line that is cut short, or in a later format, costs only itself."""
    decoder = msgspec.json.Decoder(Entry)
    for path in (_rotated(state), state.log):
        with suppress(FileNotFoundError), path.open("rb") as file:
            for line in file:
                try:
                    entry = decoder.decode(line)
                except (msgspec.DecodeError, UnicodeError, RecursionError):
                    continue
                if entry.version <= VERSION:
                    yield entry


def undone(history: Iterable[Entry]) -> dict[str, None]:
    """The marks of the repairs that the user took back and has not applied since, oldest first."""
    marks: dict[str, None] = {}
    for entry in history:
        marks |= dict.fromkeys(entry.repairs)
        for fix in entry.report.fixes_applied if marks and entry.report and not entry.report.dry_run else ():
            for mark in fingerprints.marks(fix):
                marks.pop(mark, None)
    return marks


def _rotated(state: State) -> Path:
    return state.log.with_suffix(".1.jsonl")


def _append(state: State, entry: Entry) -> None:
    with locked(state.log.with_suffix(".lock"), LOCK_TIMEOUT):
        lines = [entry]
        if state.log.exists() and state.log.stat().st_size >= MOST_BYTES:
            # What the user took back must stay so after the line that says it is gone.
            marks = tuple(undone(entries(state)))[-MAX_UNDONE_CARRIED:]
            lines[:0] = [Entry(event="undo", run_id="", repairs=marks)] if marks else []
            with suppress(PermissionError):  # Windows will not move a file that is being read.
                os.replace(state.log, _rotated(state))
        with state.log.open("a+b") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            separator = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(separator + msgspec.json.Encoder().encode_lines(lines))


def _prune_runs(state: State) -> None:
    """Removes old runs' folders; their lines in the log stay. On all but one run a day this costs one `stat`."""
    stamp, now = state.folder / "pruned", time.time()
    with suppress(OSError):
        if stamp.exists() and 0 <= now - stamp.stat().st_mtime < DAY:
            return

        oldest = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now - RETENTION_DAYS * DAY))
        expired = [
            folder
            for folder in state.run_folders()
            if folder.name < oldest and re.match(r"\d{8}-\d{6}-", folder.name)
            # A pending run's folder holds the only copy of the user's original bytes.
            if not (state.pending / folder.name).exists()
        ]
        for folder in expired[:MAX_REMOVED_PER_RUN]:
            shutil.rmtree(folder, ignore_errors=True)
        if len(expired) <= MAX_REMOVED_PER_RUN:
            stamp.touch()
