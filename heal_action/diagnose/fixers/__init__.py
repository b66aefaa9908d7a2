"""The project's own checks that have a command which cures them: its hooks, lock files, migrations and generators.

Each is a `Job`, and runs in a scratch copy. `hooks.py` and `generated.py` list the jobs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Kind
from heal_action.core.memo import memoize
from heal_action.core.records import Finding, Severity
from heal_action.execute.session import Session
from heal_action.project.checks import plan_of
from heal_action.project.git import GitError
from heal_action.project.source import Source

KINDS = {"hooks": Kind.FAILED_HOOK, "generated": Kind.STALE_OUTPUT}
"""By the name of the check, which is also the plan's kind."""


class Cure(Struct, frozen=True):
    writes: dict[str, bytes | None] = {}
    doubt: str = ""
    """Why it can only be suggested; with no writes, why there is none."""


class Problem(NamedTuple):
    code: str
    headline: str
    output: str
    command: str
    """What a person would type to cure it."""
    cure: Callable[[], Cure]


class Job(NamedTuple):
    name: str
    """For the list of what ran."""
    key: object
    reads: Callable[[str], bool]
    """Whether a change to this file can alter its result."""
    run: Callable[[Sequence[str]], list[Problem]]
    """Given the paths in scope. Raises `ToolError` if it cannot tell."""


class _Results:
    def __init__(self) -> None:
        self.by_state: dict[object, list[Problem] | str] = {}
        """A text says why the job could not tell."""
        self.first: dict[object, list[Problem] | str] = {}
        self.written: dict[str, bytes | None] = {}
        """What repairs have written."""


@memoize
def _results(session: Session) -> _Results:
    return _Results()


def note_tree(session: Session, tree: Mapping[str, Source]) -> None:
    """For the working tree alone: these files now differ from how the run found them."""
    _results(session).written = {path: source.content for path, source in tree.items()}


def _jobs(session: Session, check: str) -> Iterable[Job]:
    if session.policy.runs_script or not plan_of(session.project).of(check):
        return ()
    from heal_action.diagnose.fixers import generated, hooks  # Late, since most commits need neither.

    return hooks.jobs(session) if check == "hooks" else generated.jobs(session)


def problems(session: Session, check: str) -> Iterator[tuple[Finding, Problem]]:
    """Of the tree as it stands. A job runs once for each state of the files that it reads."""
    for job in _jobs(session, check):
        for problem in _problems(session, job):
            message = f"{problem.headline}\n{problem.output}".strip()
            yield Finding(check, problem.code, message, Severity.MEDIUM, "lint", kind=KINDS[check]), problem


def _problems(session: Session, job: Job) -> list[Problem]:
    project, results = session.project, _results(session)
    edited = {path: content for path, content in results.written.items() if job.reads(path)}
    paths = [path for path in dict.fromkeys([*project.touched, *edited]) if job.reads(path)]
    if not paths:
        return []
    state = job.key, frozenset(edited.items())
    if state not in results.by_state:
        results.by_state[state] = _run(session, job, paths)
    result = results.by_state[state]
    first = results.first.setdefault(job.key, result)
    if not isinstance(result, str):
        if isinstance(first, str):  # A repair has let it run.
            session.checks.pop((job.name, first), None)
        session.ran(job.name)
        return result
    if isinstance(first, str):
        session.not_checked(job.name, first)
        return []
    # A repair that keeps the check from running has cured nothing.
    return first or [Problem(job.name, f"{job.name} no longer runs.", result, "", Cure)]


def _run(session: Session, job: Job, paths: Sequence[str]) -> list[Problem] | str:
    if session.settings.no_run:
        return "It can run the project's code, which --no-run forbids."
    try:
        return job.run(paths)
    except (ToolError, GitError) as error:
        return str(error)


def findings(session: Session, check: str) -> list[Finding]:
    return [finding for finding, _ in problems(session, check)]


def refreshed(session: Session, static: Sequence[Finding]) -> list[Finding]:
    """The static findings are cached by the Python files alone, and these checks also read the others."""
    wanted = [check for check in KINDS if session.settings.uses(check) and session.settings.wants("lint")]
    fresh = [finding for check in wanted for finding in findings(session, check)]
    return [*(finding for finding in static if finding.source not in KINDS), *fresh]


def last_lines(output: str, count: int = 30) -> str:
    return "\n".join([line.rstrip() for line in output.splitlines() if line.strip()][-count:])[-4000:]
