"""`--junit`: the results of a test job that has already run stand in for the first run."""

from msgspec.structs import replace

from heal_action.core.records import Command, CommandRun
from heal_action.execute import junit
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session


def first_run(session: Session, runner: Runner, command: Command) -> CommandRun | None:
    """None if the results are another command's. Failed tests are run again, so that the probe sees their values."""
    project, settings = session.project, session.settings
    if command != junit.test_command(runner.commands):
        return None
    given = junit.read(project.root / settings.junit, project, command)
    outcomes = {test: outcome for test, outcome in given.outcomes.items() if not settings.is_known_failing(test)}
    failures = {test: failure for test, failure in given.failures.items() if test in outcomes}
    if failures:
        again = runner.run(command, failures)
        if not again.partial:  # It is not pytest, so all of it has run.
            return again
        failures = {test: again.failures.get(test, failure) for test, failure in failures.items()}
    return replace(given, ok=not failures, outcomes=outcomes, failures=failures)
