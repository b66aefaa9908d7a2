"""`healing-log.jsonl`: a line for each run and each undo. It is the one store behind history and learning."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec.structs import replace

from heal_action.report import Report
from heal_action.workspace.state import State

VERSION = 1


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    event: Literal["run", "undo"]
    run_id: str
    report: Report | None = None


def record_run(state: State, report: Report) -> None:
    _append(state, Entry(event="run", run_id=report.run_id, report=replace(report, advice=())))


def record_undo(state: State, run_id: str) -> None:
    _append(state, Entry(event="undo", run_id=run_id))


def _append(state: State, entry: Entry) -> None:
    with state.log.open("ab") as file:
        file.write(msgspec.json.encode(entry) + b"\n")


def entries(state: State) -> Iterator[Entry]:
    """Oldest first."""
    decoder = msgspec.json.Decoder(Entry)
    for line in state.log.read_bytes().splitlines() if state.log.exists() else ():
        with suppress(msgspec.DecodeError):
            yield decoder.decode(line)
