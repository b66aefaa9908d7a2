"""The report for a person at a terminal. Rich is imported only when there is something to colour or to wait for."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TextIO

from heal_action.core.report import ErrorRecord, RepairRecord, Report
from heal_action.output import messages

MAX_ENTRIES = 25
MAX_ADVICE = 10
MAX_DIFF_LINES = 14
SPINNER_DELAY_SECONDS = 0.7

Line = tuple[str, str]
"""Text, and its style."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_DIFF_STYLES = {"+": "green", "-": "red", " ": "dim"}


def _supports_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(report: Report, *, verbose: bool = False) -> None:
    lines = [(_CONTROL.sub("\ufffd", text), style) for text, style in _lines(report, verbose)]
    if len(lines) > 1 and _supports_colour(sys.stdout):
        from rich.console import Console
        from rich.text import Text

        console = Console(soft_wrap=True)
        for text, style in lines:
            console.print(Text(text, style))
    else:
        print("\n".join(text for text, _ in lines))


def _lines(report: Report, verbose: bool) -> Iterator[Line]:
    limit = None if verbose else MAX_ENTRIES
    for record in report.fixes_applied[:limit]:
        verb = "refactor" if record.family == "refactor" else "repair"
        label = f"Would {verb}" if report.dry_run else f"{verb.title()}ed"
        yield from _repair(label, "bold green", record, verbose or report.dry_run)
    problems = [[error] for error in report.remaining] if verbose else _by_cause(report.remaining)
    for group in problems[:limit]:
        yield from _problem(group, suggested=any(fix.error_id == group[0].id for fix in report.suggestions))
    for record in report.suggestions[:limit]:
        yield from _repair("Suggested", "bold yellow", record, verbose)
    hidden = sum(len(section[MAX_ENTRIES:]) for section in (report.fixes_applied, problems, report.suggestions))
    if hidden and not verbose:
        yield f"And {hidden} more; --verbose shows all.\n", "dim"
    # Most healthy changes have some untested lines, and a healthy run should stay on one line.
    advice = report.advice if verbose else [hint for hint in report.advice if hint.source != "coverage"][:MAX_ADVICE]
    yield from ((f"Advice  {messages.place(error)}  {messages.problem(error)}", "dim") for error in advice)
    unlisted = len(report.advice) - len(advice)
    more = [f"--verbose shows {messages.count(unlisted, 'more hint' if advice else 'hint')}."] if unlisted else []
    yield from ((f"Tip  {text}", "cyan") for text in report.recommendations)
    notes = report.other_notes
    is_quiet = report.verdict == "healthy" and not report.fixes_applied and len(notes) == 1
    yield from ((f"Note  {text}", "yellow") for text in notes if not is_quiet)
    yield from ((f"Not checked  {check.explanation}", "bold yellow") for check in report.not_checked[:limit])
    if usage := report.model_usage:
        tokens = f"{usage.input_tokens} tokens in, {usage.output_tokens} out"
        tools = f", {messages.count(usage.tool_calls, 'tool call')}" * bool(usage.tool_calls)
        yield (
            f"Model  {usage.model}: {messages.count(usage.calls, 'call')}, {tokens}{tools}, {usage.seconds:.0f} s",
            "dim",
        )
    yield from ((text, "") for text in _next_steps(report))
    last = ["heal:", messages.headline(report), messages.what_ran(report), *(notes if is_quiet else ()), *more]
    yield " ".join(last), "bold red" if not report.green else "bold yellow" if report.not_checked else "bold green"


def _next_steps(report: Report) -> Iterator[str]:
    if any(fix.changes for fix in report.fixes_applied) and not report.is_pending:
        again = {"commit": "Stage the repairs and commit again. ", "push": "Commit the repairs and push again. "}
        yield f"{again.get(report.use, '')}`heal undo` reverts heal's edits."
    if report.suggestions and not report.dry_run:
        take = "add --apply-suggestions" if report.use == "upgrade" else "run `heal apply`"
        yield f"Suggestions are guesses: review them, then {take}.{messages.suggestions_outcome(report)}"
    if report.use == "fix" and report.verdict == "healthy" and not (report.files_checked or report.commands):
        yield "By default heal checks only what has changed. `heal --all` checks the whole project."


def _repair(label: str, style: str, record: RepairRecord, whole: bool) -> Iterator[Line]:
    yield "  ".join(filter(None, [label, messages.place(record), record.summary])), style
    diff = messages.diff_lines(record)
    yield from ((f"    {line}", _DIFF_STYLES.get(line[:1], "")) for line in diff[: None if whole else MAX_DIFF_LINES])
    if len(diff) > MAX_DIFF_LINES and not whole:
        yield f"    ... {len(diff) - MAX_DIFF_LINES} more lines", "dim"
    yield f"  Why:   {record.reason}", ""
    yield f"  Proof: {record.proof.level}. {record.proof.detail}\n", ""


def _by_cause(errors: Sequence[ErrorRecord]) -> list[list[ErrorRecord]]:
    """One fault often fails in many places, and is explained once."""
    groups: dict[object, list[ErrorRecord]] = {}
    for at, error in enumerate(errors):
        groups.setdefault((error.cause, error.evidence, error.advice) if error.cause else at, []).append(error)
    return list(groups.values())


def _problem(group: Sequence[ErrorRecord], *, suggested: bool) -> Iterator[Line]:
    error = group[0]
    yield "  ".join(filter(None, ["Problem", messages.place(error), messages.problem(error)])), "bold red"
    yield from ((f"    {line}", "dim") for line in error.traceback.splitlines())
    if tests := error.tests:
        others = f" and {'at least ' * (len(tests) > 9)}{len(tests) - 1} more" if len(tests) > 1 else ""
        yield f"  Fails: {tests[0]}{others}", ""
    if places := [place for place in dict.fromkeys(map(messages.place, group)) if place != messages.place(error)]:
        yield f"  Also:  {', '.join(places[:3])}" + f" and {len(places) - 3} more" * (len(places) > 3), ""
    if error.cause:
        yield f"  Cause: {error.cause}", ""
    yield from ((f"    {line}", _DIFF_STYLES.get(line[:1], "")) for line in error.evidence.splitlines())
    yield from ((f"  {messages.rejection(attempt)}", "") for attempt in error.tried[:3])
    yield f"  Next:  {'See the suggestion below.' if suggested else error.advice}\n", ""


@contextmanager
def progress(*, enabled: bool = True) -> Iterator[Callable[[str], None] | None]:
    """A spinner with the latest message, once the work has taken long enough to need one."""
    if not enabled or not _supports_colour(sys.stderr):
        yield None
        return
    latest = ["Starting"]

    def spin() -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots")

        def frame() -> Spinner:
            spinner.update(text=Text(_CONTROL.sub("", latest[0]), no_wrap=True))
            return spinner

        stack.enter_context(Live(console=Console(stderr=True), transient=True, get_renderable=frame))

    with ExitStack() as stack:
        timer = threading.Timer(SPINNER_DELAY_SECONDS, spin)
        timer.start()
        try:
            yield lambda message: latest.__setitem__(0, message)
        finally:
            timer.cancel()
            timer.join()
