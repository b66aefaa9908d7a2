"""The record of each finding: what it was, what was tried, and what to do next."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from heal_action.core.records import Explanation, Failure, Finding
from heal_action.core.report import ErrorRecord
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.engine.queue import ProposalQueue
from heal_action.engine.reporting.repairs import MAX_TESTS_NAMED
from heal_action.project.project import Project
from heal_action.state.fingerprints import error_id
from heal_action.verify.trial import Trial

MAX_FRAMES = 6
MAX_VALUES = 8
MAX_ATTEMPTS = 8
OUTPUT_LINES = 20
NO_REPAIR = "No repair was made."


def repaired(steps: Sequence[Trial], final: Diagnosis, queue: ProposalQueue) -> list[ErrorRecord]:
    records = []
    left = Counter(finding.key for finding in final.blocking)
    caused = {finding.key for step in steps for finding in step.tolerated}
    listed: Counter[str] = Counter()
    for step in steps:
        here: Counter[str] = Counter()
        for finding in step.before.blocking:
            here[finding.key] += 1
            if here[finding.key] > left[finding.key] + listed[finding.key] and finding.key not in caused:
                listed[finding.key] += 1
                records.append(replace(_record(finding, queue), fix_attempted=True, fix_success=True))
    return records


def remaining(project: Project, finding: Finding, diagnosis: Diagnosis, queue: ProposalQueue | None) -> ErrorRecord:
    run = diagnosis.run_of(finding.command)
    if finding.failure and finding.failure.frames:
        trace = _traceback(project, finding.failure)
    elif finding.source == "run" and run:
        trace = "\n".join(run.output.strip().splitlines()[-OUTPUT_LINES:])
    else:
        source = project.readable(finding.path) if finding.path and finding.blocking else None
        trace = f"{finding.line} | {source.line(finding.line)}" if source and source.line(finding.line) else ""
    tried, known = queue.attempts.get(finding.key, ()) if queue else (), _explanations(finding, queue)
    return replace(
        _record(finding, queue),
        fix_attempted=bool(tried),
        cause=next((explanation.cause for explanation in known if explanation.cause), ""),
        advice=next((explanation.advice for explanation in known if explanation.advice), _fallback_advice(finding)),
        evidence="\n\n".join(dict.fromkeys(explanation.evidence for explanation in known if explanation.evidence)),
        traceback=trace,
        tried=tuple(tried[:MAX_ATTEMPTS]),
    )


def _record(finding: Finding, queue: ProposalQueue | None) -> ErrorRecord:
    return ErrorRecord(
        next((known.error_type for known in _explanations(finding, queue) if known.error_type), finding.code),
        finding.message[:2000],
        id=error_id(finding),
        source=finding.source,
        family=finding.family,
        severity=finding.severity.name.lower(),
        path=finding.path,
        line=finding.line,
        tests=finding.tests[:MAX_TESTS_NAMED],
    )


def _explanations(finding: Finding, queue: ProposalQueue | None) -> list[Explanation]:
    known = queue.explanations.get(finding.key, ()) if queue else ()
    return sorted(known, key=lambda explanation: not explanation.final)


def _fallback_advice(finding: Finding) -> str:
    if not finding.blocking:
        return ""
    place = f"{finding.path}:{finding.line}" if finding.path else "the command's output"
    return f"{NO_REPAIR} Start at {place}."


def _traceback(project: Project, failure: Failure) -> str:
    """The project's own frames, and the values at the innermost."""
    frames = [frame for frame in failure.frames if frame.in_project] or list(failure.frames)
    lines = []
    for frame in frames[-MAX_FRAMES:]:
        lines.append(f"{frame.path}:{frame.line}" + (f" in {frame.function}" if frame.function != "<compile>" else ""))
        if frame.in_project and (source := project.readable(frame.path)):
            lines.append(f"    {source.line(frame.line).strip()[:300]}")
    data = [(name, value) for name, value in frames[-1].values.items() if value.module == "builtins" and value.text]
    shown = [f"{name} = {value.text}" for name, value in data if value.parameters is None and value.type not in _CODE]
    return "\n".join([*lines, *(f"    where {value}" for value in shown[:MAX_VALUES])])


_CODE = ("module", "type", "function", "method", "builtin_function_or_method", "method_descriptor")
