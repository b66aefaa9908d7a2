"""The project's test suites as commands: those that it declares, or else the one that its files point to."""

from heal_action.core.memo import memoize
from heal_action.core.records import Command
from heal_action.core.report import TESTS
from heal_action.diagnose.suites import declared, discovered
from heal_action.execute.session import Session
from heal_action.project.dependencies import install_advice


@memoize
def suites(session: Session) -> tuple[Command, ...]:
    """Those that can start. Any other is recorded as not checked."""
    python, found = session.interpreter, declared.suites(session) or discovered.suites(session)
    if not found:
        session.log.note("execute", "No tests were found: not verified by tests.")
    elif not python.found:
        session.not_checked(TESTS, python.why_not_found, "Activate the project's environment, or pass --python.")
        return ()
    runnable = []
    for package, command in found:
        if not package or python.has_module(package):
            runnable.append(command)
        else:
            cause = f"{package} is not installed for {python.executable}"
            session.not_checked(TESTS, cause, install_advice(session.project, "the project's test dependencies"))
    return tuple(runnable)
