"""Runs each of a checker's declared checks with its own program, options, folder and variables, and records it."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from heal_action.core.errors import ToolError
from heal_action.core.memo import memoize
from heal_action.core.records import Finding
from heal_action.diagnose import installations
from heal_action.diagnose.declared import Checker, checks_of, is_implied
from heal_action.diagnose.installations import Installation, NotCheckedError
from heal_action.execute import process
from heal_action.execute.session import TOOL_OUTPUT_LIMIT, Session
from heal_action.project.checks import DeclaredCheck
from heal_action.project.source import Source


class Program(NamedTuple):
    session: Session
    checker: Checker
    check: DeclaredCheck
    installation: Installation
    root: Path
    """The project's root, or that of a copy."""

    @property
    def folder(self) -> Path:
        return (self.root / self.check.folder).resolve()

    @property
    def argv(self) -> list[str]:
        return [self.installation.path, *self.check.command[1:], *self.checker.options(self.check)]

    def run(self, argv: Sequence[str], stdin: bytes | None = None) -> process.Finished:
        """Raises `ToolError` if it does not finish."""
        session, engine = self.session, self.checker.engine or self.checker.name
        configured = session.settings.engines.get(engine)
        seconds = min((configured and configured.timeout) or session.budget.remaining, session.budget.remaining)
        # pyright's wrapper would ask the network for a newer release.
        variables = {**session.interpreter.environment, **self.check.env, "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
        variables |= {"PATH": session.interpreter.environment["PATH"], "NO_COLOR": "1"}
        for name in ("RUFF_OUTPUT_FILE", "FORCE_COLOR", "CLICOLOR_FORCE", "MYPY_FORCE_COLOR"):
            variables.pop(name, None)
        limits = process.Limits(seconds, session.memory_limit, TOOL_OUTPUT_LIMIT)
        import_path = session.interpreter.import_path if self.checker.reads == "packages" else ()
        session.results.depends_on(programs=argv[:1], import_path=import_path)
        done = process.run(argv, self.folder, variables, limits, stdin=stdin)
        if done.killed:
            session.budget.check()
            cure = "Raise `max-memory`." if done.killed == "memory" else f"Raise `engines.{engine}.timeout`."
            raise NotCheckedError(f"{self.checker.name} was stopped at its {done.killed} limit.", cure)
        return done

    def path_of(self, printed: str) -> str:
        """The project's name for a path that the program printed; empty if it lies outside."""
        path = self.folder / printed
        inside = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        return self.session.project.relative(inside) or ""

    def failure(self, done: process.Finished) -> NotCheckedError:
        said = " ".join(done.output.split())[-400:] or f"exit status {done.status}"
        return NotCheckedError(f"{self.checker.name} failed: {said}", "Run it by hand, and correct what it reports.")


def each(
    session: Session,
    checker: Checker,
    applies: Callable[[DeclaredCheck], object],
    work: Callable[[Program], Iterable[Finding]],
) -> list[Finding]:
    """The findings of all the tool's checks that apply. One that cannot run is recorded, and the others go on."""
    found: list[Finding] = []
    checks = checks_of(session.project, checker)
    is_left_to_hook = session.policy.in_hook and any(check.hook for check in checks)
    for check in checks:
        if (check.hook and session.policy.in_hook) or not applies(check):
            continue
        if checker.optional and is_implied(check) and not session.interpreter.tool(check.command[0]):
            continue
        program = None
        try:
            program = _program(session, checker, checks.index(check))
            seen = set(map(_place, found))
            found += [finding for finding in work(program) if _place(finding) not in seen]
            session.ran(checker.name, check.version)
        except NotCheckedError as error:
            if program or not is_left_to_hook:
                session.not_checked(checker.name, error.cause, error.cure)
        except ToolError as error:
            session.not_checked(checker.name, str(error))
    return found


def on_files(
    session: Session,
    checker: Checker,
    sources: Sequence[Source],
    work: Callable[[Program, list[Source]], Iterable[Finding]],
    covers: Callable[[DeclaredCheck, str], bool] = DeclaredCheck.covers,
) -> list[Finding]:
    """`each`, for a tool that checks one file at a time."""

    def chosen(check: DeclaredCheck) -> list[Source]:
        return [source for source in sources if covers(check, source.path)]

    return each(session, checker, chosen, lambda program: work(program, chosen(program.check)))


def is_named(check: DeclaredCheck, path: str) -> bool:
    """Whether the tool is given this very file, so that its rules for searching folders do not apply."""
    return bool(check.filter) or check.local(path) in check.paths


@memoize
def _program(session: Session, checker: Checker, index: int) -> Program:
    check = checks_of(session.project, checker)[index]
    return Program(session, checker, check, installations.find(session, checker, check), session.project.root)


def _place(finding: Finding) -> object:
    return finding.key, finding.line, finding.column
