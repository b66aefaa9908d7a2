"""Makes one problem of the test failures that share a cause, placed at that cause, and labels those that are old."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from heal_action.core.records import CommandRun, Finding
from heal_action.core.report import ErrorRecord
from heal_action.diagnose import failures
from heal_action.engine.reporting.errors import NO_REPAIR
from heal_action.engine.reporting.repairs import MAX_TESTS_NAMED
from heal_action.state.fingerprints import error_id
from heal_action.verify.judge import Judge

if TYPE_CHECKING:
    from heal_action.diagnose.attribution.origins import Origin

Problem = tuple[Finding, ErrorRecord]


def by_cause(judge: Judge, kept: int, problems: Sequence[Problem]) -> list[ErrorRecord]:
    """The tree must show the first `kept` steps."""
    origins: dict[str, Origin] = {}
    old: set[str] = set()
    for run in judge.steps.diagnosis_after(kept).runs if judge.session.project.changes else ():
        # A failure with a class of its own, such as `flaky` or `network`, is not the code's.
        own = [each for each, record in problems if each.command == run.command and record.error_type == each.code]
        if run.command.repeatable and not run.killed and (failing := [each for each in own if each.tests]):
            found, failed_before = _attribute(judge, kept, run, failing)
            origins, old = origins | found, old | failed_before
    groups: dict[object, list[ErrorRecord]] = {}
    placed: dict[object, Origin] = {}
    for at, (finding, record) in enumerate(problems):
        shared = {origins.get(test) for test in finding.tests}
        origin = shared.pop() if len(shared) == 1 and _may_come_from_elsewhere(finding) else None
        key = (origin.path, origin.line) if origin else at
        groups.setdefault(key, []).append(_as_old(record) if finding.tests and old >= set(record.tests) else record)
        placed |= {key: origin} if origin else {}
    suggested = {error_id(candidate.finding) for candidate in judge.steps.candidates(kept)}
    return [_merged(group, placed[key], suggested) if key in placed else group[0] for key, group in groups.items()]


def _may_come_from_elsewhere(finding: Finding) -> bool:
    """A name that does not resolve is best shown where it stands."""
    return finding.source == failures.SOURCE and finding.is_wrong_behaviour


def _attribute(
    judge: Judge, kept: int, run: CommandRun, failing: Sequence[Finding]
) -> tuple[dict[str, "Origin"], set[str]]:
    """The origin of each test's failure where it is known, and the tests that failed before the change."""
    from heal_action.diagnose.attribution import old_failures, origins
    from heal_action.diagnose.attribution.reruns import Reruns, is_named

    session = judge.session
    found: dict[str, Origin] = {}
    changed = {change.new for change in session.project.changes}
    # A suggestion that cures tests has shown their cause already.
    for step in judge.steps.between(kept):
        spans = [span for spans in step.spans.values() for span in spans]
        before, after = step.before.run_of(run.command), step.after.run_of(run.command)
        if len(step.candidates) == 1 and spans and spans[0].path in changed and before and after:
            origin = origins.Origin(spans[0].path, spans[0].first, "", proved=True)
            found |= dict.fromkeys(before.tests("failed") & after.tests("passed"), origin)
    reruns = Reruns(session, judge.diagnoser.runner, run, decides=False)
    tests = [test for finding in failing for test in finding.tests[:MAX_TESTS_NAMED] if test not in found]
    is_known_to_be_new = session.policy.judges_commit or not reruns.seconds_left
    old = set() if is_known_to_be_new else set(old_failures.before_the_change(reruns, tests).old)
    unplaced = [each for each in failing if _may_come_from_elsewhere(each)]
    tests = [test for each in unplaced if old.isdisjoint(each.tests) for test in each.tests if test not in found]
    return found | origins.of_tests(reruns, list(filter(is_named, tests))), old


def _as_old(record: ErrorRecord) -> ErrorRecord:
    cause = f"An old failure: it was there before this change. {record.cause}".rstrip()
    setting = f"To keep it from failing the run, add to [tool.heal]:\n  known-failing = {json.dumps(record.tests)}"
    return replace(record, cause=cause, evidence="\n\n".join(filter(None, [record.evidence, setting])))


def _merged(group: Sequence[ErrorRecord], origin: "Origin", suggested: set[str]) -> ErrorRecord:
    first = next((record for record in group if record.id in suggested), group[0])
    tests = tuple(dict.fromkeys(test for record in (first, *group) for test in record.tests))
    # Within the changed lines, the one that raised is the most exact.
    raised = (each.line for each in group if each.path == origin.path and origin.line <= each.line <= origin.last_line)
    line = next(raised, origin.line)
    merged = replace(first, path=origin.path, line=line, tests=tests[:MAX_TESTS_NAMED])
    if first.advice.startswith(NO_REPAIR):
        advice = f"{NO_REPAIR} Correct {origin.path}:{line}, or update the tests if it is intended."
        merged = replace(merged, advice=advice)
    if first.cause or not origin.diff:
        return merged
    evidence = "\n".join(filter(None, [origin.diff, first.evidence]))
    if origin.proved:
        return replace(merged, cause="The tests pass without this part of the change.", evidence=evidence)
    return replace(merged, cause="This is the only part of the change that the tests can reach.", evidence=evidence)
