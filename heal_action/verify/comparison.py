"""Compares the diagnoses before and after a trial: is each target gone, and has anything been harmed?"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from heal_action.core.evidence import Confidence
from heal_action.core.records import CommandRun, Failure, Finding, Severity, Trait
from heal_action.diagnose import failures
from heal_action.execute.runner import display
from heal_action.verify.trial import Candidate, Trial

_BLAMES_ITS_LINE = (*failures.NAME_ERRORS, "TypeError", "UnboundLocalError")
_SAYS_NOTHING_OF_OTHER_FILES = ("NameError", "SyntaxError", "IndentationError", "TabError", *failures.IMPORT_ERRORS)


class Objection(NamedTuple):
    text: str
    suspects: Sequence[Candidate]
    """At least one of these is to blame."""


def static_objections(trial: Trial, forbidden_lint: Collection[str]) -> Iterator[Objection]:
    before, after = trial.before.static, trial.after.static
    for finding in (finding for finding in after if finding.source == "compiler"):
        if authors := [candidate for candidate in trial.candidates if finding.path in candidate.sources]:
            yield Objection(f"{finding.path} would not compile: {finding.message}", authors)
    yield from _unrepaired(trial, before, after)
    yield from _new_findings(trial, before, after, forbidden_lint)


def dynamic_objections(trial: Trial, forbidden_lint: Collection[str]) -> Iterator[Objection]:
    before = [finding for finding in trial.before.dynamic if finding.source != failures.SOURCE]
    after = [finding for finding in trial.after.dynamic if finding.source != failures.SOURCE]
    yield from _unrepaired(trial, before, after)
    yield from _new_findings(trial, before, after, forbidden_lint)
    for candidate in trial.candidates:
        if not candidate.repair.outside_proof and (text := _target_objection(trial, candidate)):
            yield Objection(text, [candidate])
    for old, new in zip(trial.before.runs, trial.after.runs, strict=True):
        if lost := lost_tests(old, new):
            yield Objection(f"it breaks {describe_tests(lost)}, which passed before", trial.candidates)
        elif old.ok and any(finding.command == new.command for finding in trial.after.failures):
            yield Objection(f"`{display(new.command)}` passed before and would fail", trial.candidates)
    for finding in uncovered(trial.before.failures, trial.after.failures):
        guesses = [candidate for candidate in trial.candidates if candidate.repair.confidence is Confidence.GUESS]
        if suspects := [candidate for candidate in guesses if casts_doubt(finding, candidate)]:
            yield Objection(f"it is followed by {_headline(finding)}", suspects)


def _unrepaired(trial: Trial, before: Sequence[Finding], after: Sequence[Finding]) -> Iterator[Objection]:
    """Findings are told apart by counting, since their lines move."""
    had = Counter(finding.key for finding in before)
    cleared = had - Counter(finding.key for finding in after)
    by_target: dict[str, list[Candidate]] = {}
    for candidate in trial.candidates:
        if candidate.finding.key in had and not candidate.repair.outside_proof:
            by_target.setdefault(candidate.finding.key, []).append(candidate)
    for key, candidates in by_target.items():
        if cleared[key] < min(len(candidates), had[key]):
            yield Objection("the finding remains", candidates)


def _new_findings(
    trial: Trial, before: Sequence[Finding], after: Sequence[Finding], forbidden_lint: Collection[str]
) -> Iterator[Objection]:
    excess = Counter(finding.key for finding in after if finding.blocking)
    excess -= Counter(finding.key for finding in before if finding.blocking)
    for finding in after:
        if not finding.blocking or finding.key not in excess or _unmasked(trial, finding):
            continue
        if finding.is_style and finding.key not in forbidden_lint:
            trial.tolerated.append(finding)
        else:
            yield Objection(f"it causes {_headline(finding)}", trial.suspects(finding))


def _unmasked(trial: Trial, finding: Finding) -> bool:
    """Whether the checker could not have seen this before."""
    authors = trial.authors(finding.path, finding.line)
    if any(map(_repairs_syntax, trial.candidates)) and all(map(_repairs_syntax, authors)):
        return True
    certain = (candidate for candidate in trial.candidates if candidate.confidence is not Confidence.GUESS)
    if not any(candidate.finding.severity < Severity.MEDIUM for candidate in certain):
        return False
    # What an unknown name stood for had no type and no members.
    about_another_name = bool(authors and finding.name) and not any(_wrote(author, finding.name) for author in authors)
    return finding.is_type_error or (finding.is_bad_name and about_another_name)


def _repairs_syntax(candidate: Candidate) -> bool:
    return Trait.SYNTAX in candidate.traits


def _wrote(candidate: Candidate, name: str) -> bool:
    """Whether an edit touched a word that now reads `name`, or a part of it."""
    for edit in candidate.repair.edits:
        text = candidate.sources[edit.path].text
        lead = re.split(r"\W", text[max(edit.start - 80, 0) : edit.start])[-1]
        trail = re.split(r"\W", text[edit.end : edit.end + 80])[0]
        if name.rpartition(".")[2] in re.findall(r"\w+", lead + edit.text + trail):
            return True
    return False


def _target_objection(trial: Trial, candidate: Candidate) -> str | None:
    finding = candidate.finding
    old, new = trial.before.run_of(finding.command), trial.after.run_of(finding.command)
    if not old or not new or new.ok or not (finding.failure or finding.source == failures.SOURCE):
        return _skipped_target(finding, new) if new else None
    if not finding.failure:
        # With only its output to go by, a different output is progress for an action, but proves nothing of an edit.
        again = (other for other in trial.after.failures if other.command == finding.command)
        alike = (other.key == finding.key if candidate.repair.action else other.code == finding.code for other in again)
        return "the command still fails" if any(alike) else None
    for test in finding.tests or ("",):
        if failure := new.failures.get(test):
            if text := _still_failing(trial, candidate, test, old.failures.get(test, finding.failure), failure):
                return text
        elif test not in new.outcomes and "::" in test and not new.failures:
            return f"{test} no longer runs"
    return _skipped_target(finding, new)


def _skipped_target(finding: Finding, run: CommandRun) -> str | None:
    """A failing test must not be skipped instead, unless a bad name had kept it from reaching its skip."""
    skipped = [test for test in finding.tests if run.outcomes.get(test) == "skipped"]
    return f"it makes {describe_tests(skipped)} skip" if skipped and finding.is_wrong_behaviour else None


def _still_failing(trial: Trial, candidate: Candidate, test: str, old: Failure, new: Failure) -> str | None:
    """None if the test now fails further on."""
    what = f"{test or 'the command'} still fails"
    was, now = old.place, new.place
    same_place = (now and (now.path, now.line)) == (was and (was.path, trial.line_now(was.path, was.line)))
    if old.exception == new.exception == "Timeout":  # It is stopped on any line, which is no progress.
        return f"{what}: it hangs"
    if same_place and _signature(old) == _signature(new):
        return f"{what} in the same way"
    if candidate.repair.confidence is Confidence.GUESS and not _repairs_syntax(candidate) and "::" in test:
        return f"{what}: {new.exception}"
    on_its_line = now is not None and candidate in trial.authors(now.path, now.line)
    blamed = new.exception in _BLAMES_ITS_LINE and (not new.name or _wrote(candidate, new.name))
    if on_its_line and blamed and not _repairs_syntax(candidate):
        return f"{what} on the repaired line: {new.exception}: {new.message[:200]}"
    return None


def _signature(failure: Failure) -> tuple[str, str, str]:
    return failure.exception, failure.name, re.sub(r"0x[0-9a-f]+|\d+", "", failure.message.partition("\n")[0])


def uncovered(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    known = {finding.key for finding in before}
    return [finding for finding in after if finding.key not in known]


def casts_doubt(failure: Finding, candidate: Candidate) -> bool:
    """Whether a failure that a repair uncovered could be the repair's doing."""
    is_related = failure.code not in _SAYS_NOTHING_OF_OTHER_FILES or failure.path in candidate.sources
    return bool(candidate.sources) and is_related


def lost_tests(old: CommandRun, new: CommandRun) -> list[str]:
    """Tests that passed, and now fail, are skipped or are not collected."""
    passed_before, passed_now = old.tests("passed") | old.unaffected, new.tests("passed") | new.unaffected
    if new.cut:
        return sorted(passed_before & new.outcomes.keys() - passed_now)
    # The part of an id in brackets may hold an address, a time or a name that the repair changed.
    shortfall = Counter(test.partition("[")[0] for test in passed_before)
    shortfall.subtract(test.partition("[")[0] for test in passed_now)
    missing = passed_before - passed_now
    return sorted(test for test in missing if test in new.outcomes or shortfall[test.partition("[")[0]] > 0)


def describe_tests(tests: Sequence[str]) -> str:
    return tests[0] + (f" and {len(tests) - 1} more" if len(tests) > 1 else "")


def _headline(finding: Finding) -> str:
    place = f" at {finding.path}:{finding.line}" if finding.path else ""
    return f"{finding.code}{place}: {finding.message.partition(chr(10))[0][:200]}"
