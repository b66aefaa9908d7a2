"""The end of every run: store its files, send notifications, and print the report."""

import os
import sys

from heal_action.core.report import Report
from heal_action.core.settings import Settings
from heal_action.engine.run import Result
from heal_action.output import files, terminal


def store(result: Result, settings: Settings) -> None:
    files.write(result, settings)
    report = result.report
    is_notable = (report.fixes_applied or not report.green) and not report.dry_run
    if is_notable and (os.environ.get("HEAL_WEBHOOK_URL") or os.environ.get("HEAL_NOTIFY")):
        from heal_action.output import notify

        notify.send(result, settings)
    if settings.knowledge:
        from heal_action.output import knowledge

        knowledge.update(result, settings)


def show(report: Report, settings: Settings) -> None:
    if settings.format == "text":
        terminal.show(report, verbose=settings.verbose)
    elif settings.format == "json":
        sys.stdout.write(files.as_json(report).decode())
    else:
        from heal_action.output import annotations, sarif

        print((sarif.render if settings.format == "sarif" else annotations.render)(report).rstrip("\n"))
