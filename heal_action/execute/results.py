"""Puts a finished process and what the probe saw of it into one record."""

from msgspec.structs import replace

from heal_action.core.records import Command, CommandRun, Failure
from heal_action.execute import process, script_criteria, tracebacks, unrunnable
from heal_action.execute.probe_client import Observation
from heal_action.execute.session import Session

INTERRUPTED = 2


def of(
    session: Session, command: Command, done: process.Finished, observation: Observation, *, stopped: bool
) -> CommandRun:
    """`stopped` if heal's own time was up, which is no fault of the test that was running."""
    observation.read()
    outcomes, failures, partial = dict(observation.outcomes), dict(observation.failures), observation.is_for_some
    unaffected = observation.unaffected - outcomes.keys()
    left = observation.collected.keys() - outcomes.keys() - unaffected
    was_killed = stopped and done.killed == "time"
    gave_way = stopped and not done.killed and bool(outcomes) and (bool(left) or done.status == INTERRUPTED)
    cut = was_killed or (gave_way and bool(left))
    if not was_killed and (done.killed or observation.unfinished):
        termination = _termination(done, observation)
        outcomes.update(dict.fromkeys(observation.unfinished, "failed"))
        failures.update(dict.fromkeys(observation.unfinished or [""], termination))
    known = set(filter(session.settings.is_known_failing, outcomes))
    failed = {test for test, outcome in outcomes.items() if outcome == "failed"}
    only_known_failures = bool(failed) and failed <= known and done.status == 1 and "" not in failures
    nothing_to_run = done.status == unrunnable.NO_TESTS_COLLECTED and (command.discovered or partial)
    ok = not done.killed and (done.status == 0 or only_known_failures or nothing_to_run)
    if was_killed or gave_way:
        ok = failures.keys() <= known
    elif script := session.settings.scripts.get(command.script):
        ok, failures = script_criteria.verdict(script, session.project.root / command.cwd, done, failures)
    if not ok and not failures and (printed := tracebacks.parse(done.output)):
        failures[""] = observation.with_project_paths(printed)
    failures = {test: failure for test, failure in failures.items() if test not in known}
    return CommandRun(
        command,
        done.status,
        ok,
        done.output,
        done.seconds,
        done.peak_memory,
        "" if was_killed else done.killed,
        {test: outcome for test, outcome in outcomes.items() if test not in known},
        {} if ok else _with_shared_owners(failures),
        tuple(observation.warnings),
        observation.reached,
        partial and observation.narrowed,
        frozenset(unaffected),
        cut,
        frozenset(left if cut else ()),
    )


def _termination(done: process.Finished, observation: Observation) -> Failure:
    if done.killed == "time":
        return Failure("Timeout", f"still running after {done.seconds:.0f} s", observation.hung_stack())
    if done.killed == "memory":
        return Failure("MemoryLimit", f"stopped at {done.peak_memory // process.MEGABYTE} MB")
    return Failure("Crash", f"the process ended during a test with status {done.status}")


def _with_shared_owners(failures: dict[str, Failure]) -> dict[str, Failure]:
    """The probe inspects an object that lacks an attribute only once, so equal failures share the result."""
    owners = {(failure.message, failure.name): failure.owner for failure in failures.values() if failure.owner}
    return {
        test: replace(failure, owner=failure.owner or owners.get((failure.message, failure.name)))
        for test, failure in failures.items()
    }
