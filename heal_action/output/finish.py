"""The end of every run: store its files, send notifications, and print the report."""

import os
from codecs import BOM_UTF8

from heal_action.core.policy import Policy
from heal_action.core.report import Report
from heal_action.core.settings import Settings
from heal_action.engine.result import Result
from heal_action.output import files, terminal


def store(result: Result, settings: Settings) -> None:
    report = result.report
    contents = files.contents(report, result.patch, result.suggestions_patch)
    for name, data in contents.items():
        files.save(result.folder / name, data)
    if settings.report:
        files.save(result.root / settings.report, contents[files.REPORT])
    is_uneventful = report.green and not report.fixes_applied
    # A hook that changed a file on every commit would never let one through.
    if settings.summary and not (Policy.of(settings).in_hook and is_uneventful):
        path = result.root / settings.summary
        earlier = files.read_existing(path).removeprefix(BOM_UTF8)
        files.save(path, contents[files.SUMMARY] + (b"\n---\n\n" + earlier if earlier.strip() else b""))
    # Someone who commits sees what was not checked; nobody watches a nightly job.
    is_news = not is_uneventful or (report.not_checked and not Policy.of(settings).in_hook)
    if is_news and not report.dry_run and (os.environ.get("HEAL_WEBHOOK_URL") or os.environ.get("HEAL_NOTIFY")):
        from heal_action.output import notify

        notify.send(result, settings)
    if settings.knowledge:
        from heal_action.output import knowledge

        knowledge.update(result, settings)


def show(report: Report, settings: Settings) -> None:
    if settings.format == "text":
        terminal.show(report, verbose=settings.verbose)
    elif settings.format == "json":
        files.print_utf8(files.as_json(report).decode())
    else:
        from heal_action.output import annotations, sarif

        files.print_utf8((sarif.render if settings.format == "sarif" else annotations.render)(report))
