"""`summary_refractor.md`: the result first, the detail folded."""

from heal_action.deliver import wording
from heal_action.deliver.markdown import block, code, folded, prose
from heal_action.report import ErrorRecord, RepairRecord, Report


def render(report: Report) -> str:
    parts = [f"## heal: {prose(wording.headline(report))}", f"{report.started_at}, run {code(report.run_id)}"]
    sections = {
        "Repairs": [repair(each) for each in report.fixes_applied],
        "Suggestions (guesses: read them first)": [repair(each) for each in report.suggestions],
        "Needs a person": [problem(each) for each in report.remaining],
        "Recommendations": [f"- {prose(each)}" for each in report.recommendations],
        "Notes": [f"- {prose(each)}" for each in report.notes],
    }
    for title, entries in sections.items():
        parts += [f"### {title}", *entries] if entries else []
    return "\n\n".join(parts) + "\n"


def repair(record: RepairRecord) -> str:
    lines = [f"**{prose(record.summary)}** {code(wording.place(record))}", prose(record.reason)]
    lines.append(f"Proof ({record.proof.level}): {prose(record.proof.detail)}")
    return "\n\n".join(["  \n".join(lines), *([folded("Diff", block(record.diff, "diff"))] if record.diff else [])])


def problem(error: ErrorRecord) -> str:
    lines = [f"{code(wording.problem(error))} {code(wording.place(error))}", prose(error.cause), prose(error.advice)]
    tried = [f"Tried: {attempt.summary}; but {attempt.objection}" for attempt in error.tried]
    detail = "\n\n".join(filter(None, [error.traceback, error.evidence, "\n".join(tried)]))
    return "\n\n".join(["  \n".join(filter(None, lines)), *([folded("Detail", block(detail))] if detail else [])])
