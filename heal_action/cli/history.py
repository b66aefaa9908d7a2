"""`heal history`: past runs as a table, one of them in full, or statistics over them."""

import argparse
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePath

import msgspec

from heal_action.core.errors import HealError
from heal_action.core.report import Report
from heal_action.core.settings import Scope
from heal_action.output import files, history, terminal
from heal_action.project import settings_file
from heal_action.project.project import Project
from heal_action.state import statistics
from heal_action.state.folder import State
from heal_action.state.repair_history import RepairHistory


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("id", nargs="?", help="show this run in full: its id or the start of it, or its correlation id")
    choice.add_argument("--stats", action="store_true", help="most common faults, success rates, and files at risk")
    parser.add_argument("--file", metavar="PATH", help="only runs with a fault or a repair in this file or folder")
    parser.add_argument("--outcome", choices=history.OUTCOMES, help="only runs with this outcome")
    parser.add_argument("--limit", type=int, default=20, metavar="N", help="rows in a table; 0 for all (default: 20)")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="output format (default: text)")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.limit < 0:
        raise HealError("--limit must be 0 or more.")
    project = Project(settings_file.find_root(Path.cwd()), Scope())
    state = State.of(project.root, project.git)
    past = RepairHistory(state, project.prefix)
    undone, limit, as_json = past.undone_runs, arguments.limit or None, arguments.format == "json"

    def with_outcome(report: Report) -> dict[str, object]:
        return {"outcome": history.outcome(report, undone), **msgspec.to_builtins(report)}

    if arguments.id:
        report = _find_run(past.reports, arguments.id)
        if as_json:
            files.print_utf8(_json(with_outcome(report)))
        else:
            print(history.heading(report, history.outcome(report, undone), state.runs / report.run_id))
            terminal.show(report, verbose=True)
        return 0
    place = _place(project, arguments.file) if arguments.file else None
    reports = [
        report
        for report in past.reports
        if arguments.outcome in (None, history.outcome(report, undone))
        and (place is None or any(PurePath(path).is_relative_to(place) for path in history.paths(report)))
    ]
    if arguments.stats:
        found = statistics.of(reports, undone, datetime.now(UTC))
        found.files[:] = [file for file in found.files if (project.root / file.path).exists()]
        if as_json:
            files.print_utf8(_json(found))
        else:
            print(history.statistics_tables(found, limit))
    elif as_json:
        files.print_utf8(_json([with_outcome(report) for report in reports[::-1][:limit]]))
    elif reports:
        print(history.runs_table(reports, undone, limit))
    else:
        print("No run matches." if past.reports else "heal has not run here yet.")
    return 0


def _find_run(reports: Sequence[Report], name: str) -> Report:
    exact = [report for report in reports if name in (report.run_id, report.correlation_id)]
    found = exact[-1:] or [report for report in reports if report.run_id.startswith(name)]
    if len(found) != 1:
        problem = f"{len(found)} runs begin with `{name}`" if found else f"There is no run `{name}`"
        raise HealError(f"{problem}. `heal history` lists the runs.")
    return found[0]


def _place(project: Project, name: str) -> str:
    """The file need not exist any more."""
    if (path := project.relative(os.path.abspath(name))) is None:
        raise HealError(f"{name} is outside the project at {project.root}. Check --file.")
    return path


def _json(value: object) -> str:
    return files.as_json(value).decode().rstrip()
