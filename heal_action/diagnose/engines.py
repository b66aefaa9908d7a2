"""The engines that the `engines` setting names: their names, their limits, and which code they report on."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from heal_action.core.errors import HealError, StopError, ToolError
from heal_action.core.settings import Settings
from heal_action.diagnose.checkers import discover
from heal_action.execute.session import Session
from heal_action.project.generated import is_generated
from heal_action.project.project import Project, is_test
from heal_action.project.source import Source

T = TypeVar("T")

DEFAULT_SECONDS = 60
_VENDORED_OR_GENERATED = re.compile(
    r"(^|/)(_?vendor(ed)?/|third[_-]?party/|migrations/|(versioneer|_version|\w+_pb2\w*)\.py$)"
)
_NOT_CHECKERS = {
    *("security", "complexity", "performance", "patterns", "duplicates", "imports", "coverage"),
    *("warnings", "drift", "weakening"),
}


def time_limit(session: Session, name: str) -> float:
    engine = session.settings.engines.get(name)
    return min((engine and engine.timeout) or DEFAULT_SECONDS, session.budget.remaining)


def timed(session: Session, name: str, items: Iterable[T]) -> Iterator[T]:
    """The time limit of an engine that works in this process."""
    deadline = time.monotonic() + time_limit(session, name)
    for item in items:
        if time.monotonic() > deadline:
            raise ToolError(f"{name} was stopped at its time limit. Raise `engines.{name}.timeout`.")
        yield item


def contained(session: Session, name: str, work: Callable[[], Iterable[T]], *, is_check: bool = False) -> list[T]:
    """After an error only that engine's results are lost. A check is then not checked; advice leaves a note."""
    try:
        return list(work())
    except StopError:
        raise
    except HealError as error:
        problem = str(error)
    except Exception:
        import traceback

        session.log.write("diagnose", name, traceback.format_exc(), "ERROR")
        problem = f"The engine {name} crashed, which is a bug in heal. See {session.log.folder}."
    if is_check:
        session.not_checked(name, problem)
    else:
        session.log.note("diagnose", problem)
    return []


def is_product_code(session: Session, source: Source) -> bool:
    """Not a test, a stub, or generated or vendored code."""
    path = source.path
    if is_test(path) or path.endswith(".pyi") or _VENDORED_OR_GENERATED.search(path):
        return False
    # Only its start, since a `Source` keeps the lines that it has split.
    return not is_generated(Source(path, source.text[:2000].encode("ascii", "replace")), session.settings)


def in_scope(project: Project, path: str, first: int, last: int = 0) -> bool:
    """Whether the change wrote one of these lines. With `--all` every line counts."""
    return project.scope.everything or not project.changed_lines(path).isdisjoint(range(first, max(first, last) + 1))


def names() -> list[str]:
    """Most come from the checkers, which the settings' reader cannot see. The compiler cannot be turned off."""
    return sorted(_NOT_CHECKERS | {check.name for check in discover()} - {"compiler"})


def validate(settings: Settings, origin: str = "the settings") -> None:
    for name in settings.engines:
        if name not in names():
            from difflib import get_close_matches

            nearest = get_close_matches(name.lower(), names(), n=1, cutoff=0)[0]
            raise HealError(f"{origin}: unknown key `{name}` in `engines`. The nearest valid key is `{nearest}`.")
