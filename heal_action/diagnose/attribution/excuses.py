"""Sets aside the failures that say nothing about the change. For the rest of the run they are `known-failing`."""

import re
from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from heal_action.core.records import CommandRun
from heal_action.diagnose.attribution import old_failures
from heal_action.diagnose.attribution.reruns import Reruns, is_named
from heal_action.execute.runner import CannotRunError, Runner
from heal_action.execute.session import Session

MAX_ROUNDS = 3
MAX_TRIED_ALONE = 20
_BAD_NAMES = ("SyntaxError", "IndentationError", "NameError", "ImportError", "ModuleNotFoundError")
"""These come neither from chance nor from the order of the tests."""
_STOPPED_EARLY = re.compile(r"stopping after \d+ failure")


def without_excused(session: Session, runner: Runner, run: CommandRun) -> CommandRun:
    """A run that was stopped because of such a failure is made again, since the other tests decide."""
    if not run.command.repeatable or {"-f", "--failfast"}.intersection(run.command.argv):
        return run
    for _ in range(MAX_ROUNDS):
        if run.ok or run.killed or not (excused := _excused(Reruns(session, runner, run), runner)):
            break
        known = (*session.settings.known_failing, *sorted(excused))
        session.settings = replace(session.settings, known_failing=known)
        failures = {test: failure for test, failure in run.failures.items() if test not in excused}
        outcomes = {test: outcome for test, outcome in run.outcomes.items() if test not in excused}
        run = replace(run, ok=not failures, failures=failures, outcomes=outcomes)
        if failures or not (run.cut or _STOPPED_EARLY.search(run.output)):
            break
        try:
            run = runner.run(run.command)
        except CannotRunError:
            break
    return run


def _excused(reruns: Reruns, runner: Runner) -> set[str]:
    session, run = reruns.session, reruns.run
    in_commit = session.policy.judges_commit
    bad_names = {test for test, failure in run.failures.items() if failure.exception in _BAD_NAMES}
    failing = [test for test in run.failures if is_named(test)]
    if in_commit:
        failing = [test for test in failing if test not in bad_names or not _is_in_the_change(session, run, test)]
    else:  # Here only the selection is in question.
        failing = [test for test in failing if run.unaffected and test not in bad_names][:MAX_TRIED_ALONE]
    if not failing:
        return set()
    before = old_failures.before_the_change(reruns, failing)
    rest = [test for test in failing if test not in {*before.old, *before.need_others, *bad_names}]
    with reruns.in_place() as place:
        # One new failure that stands by itself decides the commit, so the others need not be tried.
        passing_alone = place.run(rest[:MAX_TRIED_ALONE], exhaustive=False).passed
    old = set(before.old) if in_commit else set()
    # One that passed in an earlier run may only be missing the tests that were left out.
    doubtful = {*passing_alone, *before.need_others, *before.old} - (old - runner.passed_earlier(run.command))
    unsteady: set[str] = set()
    if doubtful:
        whole = _whole_suite(runner, run)
        unsteady = (doubtful & whole.tests("passed")) | set(passing_alone).difference(whole.failures)
        failing = sorted(doubtful.intersection(whole.failures)) if in_commit else []
        before = old_failures.in_the_whole_suite(reruns, failing)
        old = (old | before.old) - before.need_others - unsteady
    _mention(session, old, "failed before this change too, which does not block the commit")
    _mention(session, unsteady, "failed, then passed with nothing changed: look for chance or a dependence on order")
    return old | unsteady


def _is_in_the_change(session: Session, run: CommandRun, test: str) -> bool:
    project, place = session.project, run.failures[test].place
    is_readable = place and place.path in project.touched and project.readable(place.path)
    return bool(place and is_readable and place.line in project.changed_lines(place.path))


def _whole_suite(runner: Runner, run: CommandRun) -> CommandRun:
    """With none left out, and in the suite's own order."""
    with suppress(CannotRunError):
        return runner.run(run.command, {*run.outcomes, *run.unaffected, *run.left})
    return CommandRun(run.command, 0, True, cut=True)


def _mention(session: Session, tests: Collection[str], what: str) -> None:
    if tests:
        session.log.note("diagnose", min(tests) + f" and {len(tests) - 1} more" * (len(tests) > 1) + f" {what}.")
