"""`summary_refractor.md`: the result first, the detail folded."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from heal_action.core.report import ErrorRecord, RepairRecord, Report
from heal_action.output import messages, metrics_table
from heal_action.output.markdown import block, cell, code, folded, prose
from heal_action.output.messages import count

T = TypeVar("T")

LONGEST = 60_000
"""Characters; a pull request's body holds 65,536."""
IN_FULL = 3
"""Up to this many entries of a section stand in the open; more are tallied, and folded."""
MOST_KINDS = 8
LONGEST_DETAIL = 4000


def render(report: Report) -> str:
    for most in (200, 60, 20, IN_FULL):
        if len(text := "\n\n".join(_parts(report, most)) + "\n") <= LONGEST:
            break
    return text


def _parts(report: Report, most: int) -> Iterator[str]:
    yield f"## heal: {prose(messages.headline(report))}"
    yield from filter(None, [_overview(report)])
    sections = {
        "Needs a person": _problems(report.remaining, most),
        "Would change" if report.dry_run else "Changes": _repairs(report.fixes_applied, most),
        "Suggestions": _suggestions(report, most),
        "Measured": metrics_table.table(report),
        "Recommendations": _list(report.recommendations, most),
        "Advice": _advice(report.advice, most),
        "Notes": _list(report.notes, most),
    }
    for title, entries in sections.items():
        yield from [f"### {title}", *entries] if entries else []
    moment = report.started_at.replace("T", " ").replace("Z", " UTC")
    named = f" ({code(report.correlation_id)})" if report.correlation_id != report.run_id else ""
    yield f"<sub>{prose(moment)}, run {code(report.run_id)}{named}, {report.seconds:.1f} s</sub>"


def _overview(report: Report) -> str:
    sentences = []
    if paths := {change.path for fix in report.fixes_applied for change in fix.changes}:
        refactored = sum(fix.family == "refactor" for fix in report.fixes_applied)
        numbers = {"repair": len(report.fixes_applied) - refactored, "refactoring": refactored}
        kinds = " and ".join(count(number, noun) for noun, number in numbers.items() if number)
        sentences.append(f"{kinds} in {count(len(paths), 'file')} ({_size(report.fixes_applied)}).")
    last = [command.after or command.before for command in report.commands]
    passed, failed = sum(run.passed for run in last), sum(run.failed for run in last)
    if (passed or failed) and (report.fixes_applied or not report.green):
        was = sum(command.before.failed for command in report.commands)
        earlier = f"; {was} failed before" if was != failed else ""
        sentences.append(f"Tests: {passed} pass, {failed or 'none'} fail{'s' * (failed < 2)}{earlier}.")
    return " ".join(sentences)


def _size(records: Sequence[RepairRecord]) -> str:
    changes = [change for record in records for change in record.changes]
    return f"+{sum(len(each.new) for each in changes)} −{sum(len(each.old) for each in changes)} lines"


def _suggestions(report: Report, most: int) -> list[str]:
    outcome = " With them everything is green." if report.suggestions_heal and not report.green else ""
    lead = f"Not applied, because heal is not sure of them. Read them first.{outcome}"
    return [lead, *_repairs(report.suggestions, most)] if report.suggestions else []


def _repairs(records: Sequence[RepairRecord], most: int) -> list[str]:
    """What mends a fault comes before what only tidies."""
    mending = [each for each in records if each.family not in ("lint", "refactor")]
    shown = list(records) if len(records) <= IN_FULL else mending[:IN_FULL]
    rest = sorted((each for each in records if each not in shown), key=_place)
    if not rest:
        return list(map(repair, shown))
    listing = folded("Each change, with its reason, impact, proof and diff", _some(rest, _unfolded, most))
    return [*map(repair, shown), _tally(rest), listing]


def _place(record: RepairRecord) -> list[tuple[str, int]]:
    return [(change.path, change.line) for change in record.changes[:1]]


def _tally(records: Sequence[RepairRecord]) -> str:
    kinds: dict[str, list[RepairRecord]] = {}
    for record in records:
        kinds.setdefault(record.summary.partition(": ")[0], []).append(record)
    ranked = sorted(kinds.items(), key=lambda kind: -len(kind[1]))
    if len(ranked) > MOST_KINDS + 1:
        ranked[MOST_KINDS:] = [("Others", [record for _, group in ranked[MOST_KINDS:] for record in group])]
    rows = [f"| {cell(prose(kind[:200]))} | {len(group)} | {cell(_files(group))} |" for kind, group in ranked]
    return "\n".join(["| Change | Times | Where |", "|---|--:|---|", *rows])


def _files(records: Sequence[RepairRecord]) -> str:
    paths = sorted({change.path for record in records for change in record.changes})
    return ", ".join(map(code, paths)) if len(paths) < 3 else count(len(paths), "file")


def repair(record: RepairRecord) -> str:
    return "\n\n".join([_account(record), *([folded("Diff", _diff(record))] if record.diff else [])])


def _unfolded(record: RepairRecord) -> str:
    return "\n\n".join([_account(record), *([_diff(record)] if record.diff else [])])


def _account(record: RepairRecord) -> str:
    lines = [f"**{prose(record.summary)}** {code(messages.place(record))}".rstrip(), f"Reason: {prose(record.reason)}"]
    green = record.proof.went_green
    impact = [_size([record])] if record.changes else []
    impact += [f"turns {code(green[0])}{' and more' * (len(green) > 1)} green"] if green else []
    lines += [f"Impact: {'; '.join(impact)}."] if impact else []
    return "  \n".join([*lines, f"Proof ({record.proof.level}): {prose(record.proof.detail)}"])


def _diff(record: RepairRecord) -> str:
    return block(_cut("\n".join(messages.diff_lines(record))), "diff")


def _problems(errors: Sequence[ErrorRecord], most: int) -> list[str]:
    rest = errors[IN_FULL:]
    more = [folded(f"{len(rest)} more", _some(rest, problem, most))] if rest else []
    return [*map(problem, errors[:IN_FULL]), *more]


def problem(error: ErrorRecord) -> str:
    lines = [f"{code(messages.problem(error))} {code(messages.place(error))}", prose(error.cause), prose(error.advice)]
    tried = [f"Tried: {attempt.summary}; but {attempt.objection}" for attempt in error.tried]
    detail = _cut("\n\n".join(filter(None, [error.traceback, error.evidence, "\n".join(tried)])))
    return "\n\n".join(["  \n".join(filter(None, lines)), *([folded("Detail", block(detail))] if detail else [])])


def _advice(advice: Sequence[ErrorRecord], most: int) -> list[str]:
    def line(error: ErrorRecord) -> str:
        return f"- {code(messages.place(error))} {prose(messages.problem(error))}"

    if len(advice) <= IN_FULL:
        return ["\n".join(map(line, advice))] if advice else []
    sources = Counter(each.source for each in advice).most_common()
    tally = ", ".join(f"{prose(source)} {number}" for source, number in sources)
    return [f"None of it fails the run: {tally}.", folded("Each finding", _some(advice, line, most, "\n"))]


def _list(sentences: Sequence[str], most: int) -> list[str]:
    return [_some(sentences, lambda each: f"- {prose(each[:1000])}", most, "\n")] if sentences else []


def _some(items: Sequence[T], show: Callable[[T], str], most: int, separator: str = "\n\n") -> str:
    rest = f"\n\nAnd {len(items) - most} more, in `self_heal_report.json`." if len(items) > most else ""
    return separator.join(map(show, items[:most])) + rest


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_DETAIL else f"{text[:LONGEST_DETAIL]}\n[cut]"
