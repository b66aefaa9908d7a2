"""`summary_refractor.md`: the run as Markdown, with the result first and the detail folded."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from heal_action.core.report import PEAK_MEMORY, TEST_TIME, ErrorRecord, Metric, RepairRecord, Report
from heal_action.execute.process import MEGABYTE
from heal_action.output import messages
from heal_action.output.markdown import block, cell, code, folded, prose
from heal_action.output.messages import count

T = TypeVar("T")

MAX_LENGTH = 60_000
"""Characters; a pull request's body holds 65,536."""
MAX_UNFOLDED = 3
"""Up to this many entries of a section are shown in full; the rest are counted and folded."""
MAX_KINDS = 8
MAX_DETAIL = 4000


def render(report: Report, lead: str = "") -> str:
    """`lead` is Markdown for just below the verdict."""
    for limit in (200, 60, 20, MAX_UNFOLDED):
        if len(text := "\n\n".join(_parts(report, lead, limit)) + "\n") <= MAX_LENGTH:
            break
    return text


def _parts(report: Report, lead: str, limit: int) -> Iterator[str]:
    yield f"## heal: {prose(messages.headline(report))}"
    yield from filter(None, [lead, _overview(report)])
    sections = {
        "Not checked": _list([check.explanation for check in report.not_checked], limit),
        "Remaining problems": _problems(report.remaining, limit),
        "Would change" if report.dry_run else "Changes": _repairs(report.fixes_applied, limit),
        "Suggestions": _suggestions(report, limit),
        "Measurements": _measurements(report),
        "Recommendations": _list(report.recommendations, limit),
        "Advice": _advice(report.advice, limit),
        "Notes": _list(report.other_notes, limit),
    }
    for title, entries in sections.items():
        yield from [f"### {title}", *entries] if entries else []
    moment = report.started_at.replace("T", " ").replace("Z", " UTC")
    named = f" ({code(report.correlation_id)})" if report.correlation_id != report.run_id else ""
    yield f"<sub>{prose(moment)}, run {code(report.run_id)}{named}, {report.seconds:.1f} s</sub>"


def _overview(report: Report) -> str:
    sentences = []
    if paths := {change.path for fix in report.fixes_applied for change in fix.changes}:
        files, size = count(len(paths), "file"), _size(report.fixes_applied)
        sentences.append(f"{messages.fix_counts(report)} in {files} ({size}).")
    last = [command.after or command.before for command in report.commands]
    passed, failed = sum(run.passed for run in last), sum(run.failed for run in last)
    if (passed or failed) and (report.fixes_applied or not report.green):
        failed_before = sum(command.before.failed for command in report.commands)
        earlier = f" ({failed_before} failed before)" if failed_before != failed else ""
        sentences.append(f"Tests: {passed} passed, {failed} failed{earlier}.")
    return " ".join([*sentences, prose(messages.what_ran(report))])


def _size(records: Sequence[RepairRecord]) -> str:
    changes = [change for record in records for change in record.changes]
    return f"+{sum(len(change.new) for change in changes)} −{sum(len(change.old) for change in changes)} lines"


def _suggestions(report: Report, limit: int) -> list[str]:
    lead = f"These are guesses, so they were not applied. Review them first.{messages.suggestions_outcome(report)}"
    return [lead, *_repairs(report.suggestions, limit)] if report.suggestions else []


def _repairs(records: Sequence[RepairRecord], limit: int) -> list[str]:
    """Repairs of faults come before lint fixes and refactorings."""
    fault_repairs = [record for record in records if record.family not in ("lint", "refactor")]
    shown = list(records) if len(records) <= MAX_UNFOLDED else fault_repairs[:MAX_UNFOLDED]
    rest = sorted((record for record in records if record not in shown), key=_place)
    if not rest:
        return list(map(_repair, shown))
    details = _limited(rest, lambda record: _repair(record, fold_diff=False), limit)
    listing = folded("Each change, with its reason, impact, proof and diff", details)
    return [*map(_repair, shown), _count_table(rest), listing]


def _place(record: RepairRecord) -> list[tuple[str, int]]:
    return [(change.path, change.line) for change in record.changes[:1]]


def _count_table(records: Sequence[RepairRecord]) -> str:
    kinds: dict[str, list[RepairRecord]] = {}
    for record in records:
        kinds.setdefault(record.summary.partition(": ")[0], []).append(record)
    ranked = sorted(kinds.items(), key=lambda kind: -len(kind[1]))
    if len(ranked) > MAX_KINDS + 1:
        ranked[MAX_KINDS:] = [("Others", [record for _, group in ranked[MAX_KINDS:] for record in group])]
    rows = [f"| {cell(prose(kind[:200]))} | {len(group)} | {cell(_files(group))} |" for kind, group in ranked]
    return "\n".join(["| Change | Times | Where |", "|---|--:|---|", *rows])


def _files(records: Sequence[RepairRecord]) -> str:
    paths = sorted({change.path for record in records for change in record.changes})
    return ", ".join(map(code, paths)) if len(paths) < 3 else count(len(paths), "file")


def _repair(record: RepairRecord, *, fold_diff: bool = True) -> str:
    if not record.diff:
        return _description(record)
    diff = block(_truncated("\n".join(messages.diff_lines(record))), "diff")
    return f"{_description(record)}\n\n{folded('Diff', diff) if fold_diff else diff}"


def _description(record: RepairRecord) -> str:
    lines = [f"**{prose(record.summary)}** {code(messages.place(record))}".rstrip(), f"Reason: {prose(record.reason)}"]
    green = record.proof.went_green
    impact = [_size([record])] if record.changes else []
    impact += [f"makes {code(green[0])}{' and more' * (len(green) > 1)} pass"] if green else []
    lines += [f"Impact: {'; '.join(impact)}."] if impact else []
    return "  \n".join([*lines, f"Proof ({record.proof.level}): {prose(record.proof.detail)}"])


def _problems(errors: Sequence[ErrorRecord], limit: int) -> list[str]:
    rest = errors[MAX_UNFOLDED:]
    more = [folded(f"{len(rest)} more", _limited(rest, _problem, limit))] if rest else []
    return [*map(_problem, errors[:MAX_UNFOLDED]), *more]


def _problem(error: ErrorRecord) -> str:
    lines = [f"{code(messages.problem(error))} {code(messages.place(error))}", prose(error.cause), prose(error.advice)]
    tried = map(messages.rejection, error.tried)
    detail = _truncated("\n\n".join(filter(None, [error.traceback, error.evidence, "\n".join(tried)])))
    return "\n\n".join(["  \n".join(filter(None, lines)), *([folded("Detail", block(detail))] if detail else [])])


def _advice(advice: Sequence[ErrorRecord], limit: int) -> list[str]:
    def line(error: ErrorRecord) -> str:
        return f"- {code(messages.place(error))} {prose(messages.problem(error))}"

    if len(advice) <= MAX_UNFOLDED:
        return ["\n".join(map(line, advice))] if advice else []
    sources = Counter(error.source for error in advice).most_common()
    tally = ", ".join(f"{prose(source)} {number}" for source, number in sources)
    listing = folded("Each finding", _limited(advice, line, limit, "\n"))
    return [f"These findings do not fail the run: {tally}.", listing]


def _list(sentences: Sequence[str], limit: int) -> list[str]:
    return [_limited(sentences, lambda sentence: f"- {prose(sentence[:1000])}", limit, "\n")] if sentences else []


def _limited(items: Sequence[T], show: Callable[[T], str], limit: int, separator: str = "\n\n") -> str:
    rest = f"\n\nAnd {len(items) - limit} more, in `self_heal_report.json`." if len(items) > limit else ""
    return separator.join(map(show, items[:limit])) + rest


def _truncated(text: str) -> str:
    return text if len(text) <= MAX_DETAIL else f"{text[:MAX_DETAIL]}\n[truncated]"


def _measurements(report: Report) -> list[str]:
    """A table of what was measured before the run's edits and after. Empty when nothing changed."""
    if not report.fixes_applied:
        return []
    timed = any(metric.name == TEST_TIME for metric in report.metrics)
    rows = [*(() if timed else _single_runs(report)), *(_row(metric, _verdict(metric)) for metric in report.metrics)]
    return ["\n".join(["| | Before | After | |", "|---|--:|--:|---|", *rows])] if rows else []


def _single_runs(report: Report) -> Iterator[str]:
    """One run of each version, which supports no claim of a gain or a loss. A run that failed compares with nothing."""
    pairs = [(command.before, command.after) for command in report.commands if command.after]
    if not pairs or not all(before.ok for before, _ in pairs):
        return
    seconds = [sum(run.seconds for run in side) for side in zip(*pairs, strict=True)]
    sizes = [max(run.peak_memory for run in side) / MEGABYTE for side in zip(*pairs, strict=True)]
    for name, unit, (before, after), noise_floor in ((TEST_TIME, "s", seconds, 1), (PEAK_MEMORY, "MB", sizes, 10)):
        is_noise = abs(after - before) <= max(noise_floor, before / 4)
        if before or after:
            yield _row(Metric(name, unit, before, after), "no measurable change" if is_noise else "one run each")


def _verdict(metric: Metric) -> str:
    if not metric.significant:
        return "no measurable change"
    if metric.unit == "%":
        return f"{metric.after - metric.before:+.1f} points".replace("-", "−")
    return f"{_figure(metric.after - metric.before, metric.unit, '+')}".replace("-", "−")


def _row(metric: Metric, verdict: str) -> str:
    before, after = (_figure(value, metric.unit) for value in (metric.before, metric.after))
    return f"| {cell(prose(metric.name))} | {before} | {after} | {verdict} |"


def _figure(value: float, unit: str, sign: str = "") -> str:
    return f"{value:{sign}.{1 if unit in ('s', '%') else 0}f} {cell(prose(unit))}".rstrip().replace(" %", "%")
