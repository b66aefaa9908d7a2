"""A run whose job is to make one script or command work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.records import Command
from heal_action.core.report import Report
from heal_action.core.settings import Mode, Scope, Settings
from heal_action.engine import run
from heal_action.engine.result import Result
from heal_action.execute import command_line, launch
from heal_action.execute.session import Session
from heal_action.project import settings_file
from heal_action.project.git import Git
from heal_action.state import healing_log
from heal_action.state.folder import State, locked


def heal_script(words: Sequence[str], settings: Settings, root: Path) -> Result:
    """`words` are a script, by its path or configured name, and its arguments; or `--` and a command."""
    if settings.no_run:
        raise HealError("`heal run` cannot keep to --no-run. Use `heal fix --no-run`.")
    first, *rest = words
    name = _configured_name(first, settings, root)
    if not name and first != "--" and not os.path.isfile(first):
        known = f" The configured scripts are {', '.join(settings.scripts)}." if settings.scripts else ""
        state = "is not a file" if os.path.exists(first) else "does not exist"
        raise HealError(f"{first} {state}. For a command, put `--` before it.{known}")

    def plan(session: Session) -> list[Command]:
        if name:
            script = launch.configured(session, name, rest)
        else:
            start = () if first == "--" else launch.argv(session, first, Path.cwd())
            script = Command((*start, *rest), _current_folder(root))
        checks = (Command(command_line.split(line)) for line in settings.run)
        return [replace(script, repeatable=False, streamed=True), *checks]

    file = (root / settings.scripts[name].path if name else Path(first)).resolve()
    in_project = first != "--" and file.is_file() and file.is_relative_to(root)
    is_own = in_project and {"site-packages", ".git"}.isdisjoint(file.relative_to(root).parts)
    return run.heal(Scope((str(file),) if is_own else ()), settings, root, plan=plan)


def home_of(script: str) -> Path:
    """The root of the current project, unless `script` is a file that lies outside it."""
    root, file = settings_file.find_root(Path.cwd()), Path(script).resolve()
    return settings_file.find_root(file.parent) if file.is_file() and not file.is_relative_to(root) else root


def _configured_name(word: str, settings: Settings, root: Path) -> str:
    if word in settings.scripts:
        return word
    file = Path(word).resolve()
    return next((name for name, script in settings.scripts.items() if (root / script.path).resolve() == file), "")


def _current_folder(root: Path) -> str:
    here = Path.cwd().resolve()
    return here.relative_to(root).as_posix() if here.is_relative_to(root) else str(here)


@contextmanager
def claim(settings: Settings, root: Path) -> Iterator[Report | None]:
    """Gives the report of the finished run with this correlation id. If there is none, the caller may make it.

    A scheduler that delivers one job twice at once has the second wait here for the first.
    """
    if not settings.correlation_id:
        yield None
        return
    state = State.of(root, Git.discover(root))
    state.folder.mkdir(parents=True, exist_ok=True)
    with locked(state.folder / "correlation-lock", settings.max_time):
        reports = (entry.report for entry in healing_log.entries(state) if entry.report)
        finished = (report for report in reports if report.use == Mode.SCRIPT and not report.dry_run)
        yield next((report for report in finished if report.correlation_id == settings.correlation_id), None)
