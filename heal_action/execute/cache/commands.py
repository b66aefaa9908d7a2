"""The runs of commands, as the result cache keeps them."""

from collections.abc import Sequence

from msgspec.structs import replace

from heal_action.core.records import Command, CommandRun, Span
from heal_action.execute.cache.accesses import Accesses
from heal_action.execute.cache.results import Passed
from heal_action.execute.session import Session


def is_cacheable(session: Session, command: Command) -> bool:
    """A configured script runs for what it produces."""
    return command.repeatable and not (command.script or command.streamed) and session.results.stores


def find(session: Session, command: Command, watch: Sequence[Span]) -> tuple[CommandRun, int] | None:
    """With the number of tests that it collected."""
    passed = session.results.find(command) if is_cacheable(session, command) else None
    if not passed or not passed.watched.issuperset(watch):
        return None
    run = CommandRun(command, 0, True, seconds=passed.seconds, unaffected=passed.tests, cached=True)
    return replace(run, warnings=passed.warnings, reached=passed.reached if watch else None), passed.collected


def add(session: Session, run: CommandRun, watch: Sequence[Span], accesses: Accesses, collected: int) -> None:
    """For a whole run that passed."""
    if not is_cacheable(session, run.command):
        return
    if why := accesses.why_inputs_are_unknown:
        session.log.write("execute", "not cached", f"The command will run again on the same files: {why}")
        return
    tests = run.tests("passed") | run.unaffected
    if session.redact(listing := "\n".join(tests)) != listing:
        tests = {test for test in tests if session.redact(test) == test}
    warnings = tuple(replace(each, message=session.redact(each.message)) for each in run.warnings if each.path)
    collected = max(collected, len(run.outcomes))
    passed = Passed((), True, run.seconds, frozenset(tests), collected, warnings, frozenset(watch), run.reached)
    session.results.depends_on(read=accesses.read, programs=accesses.programs, import_path=accesses.import_path)
    if not accesses.stays_within():
        session.results.files_may_have_appeared()
    session.results.add(run.command, passed)
