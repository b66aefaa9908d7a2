"""Lock files, migrations and generated text: for each tool, the command that checks and the command that cures."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from heal_action.core.errors import ToolError
from heal_action.diagnose.fixers import Cure, Job, Problem, indexes, last_lines, migrations
from heal_action.execute.environment import PROBE
from heal_action.execute.scratch import Scratch, Writes, copy_of
from heal_action.execute.session import Session
from heal_action.project.checks import DeclaredCheck, plan_of


class Recipe(NamedTuple):
    """The commands are arguments to the tool's program. `*` stands for those that the project declares."""

    headline: str
    inputs: str
    """A pattern for the paths that it reads."""
    cure: str
    check: str = ""
    """Without one, the cure is the check: it must change nothing."""
    stale: str = ""
    """A pattern for the output of a check that fails for this reason, and not because it could not run."""
    prepare: str = ""
    applies: str = ""
    """The cure is sure only if this then succeeds."""
    review: Callable[[Writes], Cure] = Cure
    is_lock: bool = False
    has_database: bool = False


_PACKAGING = r"(^|/)(pyproject\.toml|setup\.(py|cfg)|%s)$"
_REQUIREMENTS = _PACKAGING % r"[^/]*\.in|[^/]*(requirements|constraints)[^/]*(/[^/]*)?\.txt"
_COMPILED = Recipe("The compiled requirements are out of date.", _REQUIREMENTS, "*", is_lock=True)
RECIPES = {
    "uv-lock": Recipe(
        "uv.lock is out of date.", _PACKAGING % r"uv\.(lock|toml)", "lock *", "lock --locked *",
        stale="needs to be updated", is_lock=True,
    ),
    "poetry-lock": Recipe(
        "poetry.lock is out of date.", _PACKAGING % r"poetry\.lock", "lock *", "check --lock *",
        stale="changed significantly|is not consistent", is_lock=True,
    ),
    "pip-compile": _COMPILED,
    "uv-pip-compile": _COMPILED._replace(cure="pip compile *"),
    "cog": Recipe("Text that cog generates is out of date.", "", "-r *", "--check *", stale=r"\(changed\)"),
    "makemigrations": Recipe(
        "A model has changed, and has no migration.", r"\.py$", "makemigrations --noinput --skip-checks *",
        "makemigrations --check --dry-run --noinput --skip-checks *", stale="Migrations for |not migrated",
        applies="migrate --noinput --skip-checks", review=migrations.review_django, has_database=True,
    ),
    # Types and constraints differ between SQLite and the project's own database, so only these count.
    "alembic": Recipe(
        "A model has changed, and has no Alembic revision.", r"\.py$", "* revision --autogenerate -m update", "* check",
        stale=r"operations detected.*'(add|remove)_(table|column)'", prepare="* upgrade heads",
        review=migrations.review_alembic, has_database=True,
    ),
}  # fmt: skip
_MODE_OPTIONS = {"--check", "--check-only", "--locked", "--lock", "--dry-run", "--diff", "-r", "--strict"}
_MODE_OPTIONS |= {"-U", "--upgrade", "--regenerate", "--no-update", "--noinput", "--no-input"}
_UNATTENDED = (" --noinput", " --skip-checks")


def jobs(session: Session) -> Iterator[Job]:
    seen = set()
    for check in plan_of(session.project).of("generated"):
        key = check.tool, check.folder, tuple(_declared(session, check))
        upgrades = any(option.startswith(("-P", "--upgrade-")) for option in check.options)
        if key not in seen and not upgrades and not (check.hook and session.policy.in_hook):
            seen.add(key)
            yield Job(check.tool, key, partial(_reads, check), partial(_check, session, check))


def _reads(check: DeclaredCheck, path: str) -> bool:
    return bool(re.search(RECIPES[check.tool].inputs, path)) or check.local(path) in (*check.paths, *check.options)


def _declared(session: Session, check: DeclaredCheck) -> list[str]:
    project = session.project
    matched = [check.local(path) for path in project.files if check.covers(path)] if check.filter else []
    targets = matched if check.tool == "cog" and matched else check.targets(project.root)
    return [*(option for option in check.options if option not in _MODE_OPTIONS), *targets]


def _arguments(session: Session, check: DeclaredCheck, template: str) -> list[str]:
    return [word for part in template.split() for word in (_declared(session, check) if part == "*" else [part])]


def _program(session: Session, check: DeclaredCheck, copy: Scratch) -> list[str]:
    name = check.command[0]
    if RECIPES[check.tool].has_database:
        script = [session.interpreter.executable, str(PROBE / "throwaway_database.py")]
        return [*script, str(copy.top.parent), str(copy.top), name.removesuffix("-admin")]
    name = {"piptools": "pip-compile", "cogapp": "cog"}.get(name, name)
    if not (program := session.find_tool(name)):
        raise ToolError(f"{check.origin} runs {name}, which is not installed. Install it.")
    return [program]


def _check(session: Session, check: DeclaredCheck, paths: Sequence[str]) -> list[Problem]:
    recipe = RECIPES[check.tool]
    with copy_of(session) as copy:
        program = _program(session, check, copy)

        def run(template: str, *more: str) -> tuple[int, str]:
            argv = [*program, *_arguments(session, check, template), *more]
            return copy.run("generated", argv, check.folder, check.env)

        if recipe.prepare and (prepared := run(recipe.prepare))[0]:
            raise _could_not_run(recipe, prepared[1])
        status, output = run(recipe.check) if recipe.check else (0, "")
        if recipe.check and not status:
            return []
        if status and not re.search(recipe.stale, output):
            raise _could_not_run(recipe, output)
        # Poetry 1 upgrades unless it is told not to, and Poetry 2 has no such option.
        keeps_pins = check.tool == "poetry-lock" and "--no-update" in run("lock --help")[1]
        status, cure_output = run(recipe.cure, *["--no-update"] * keeps_pins)
        if status and not recipe.check:
            raise _could_not_run(recipe, cure_output)
        writes = {} if status else lock_writes(session, copy) if recipe.is_lock else copy.writes()
        if not recipe.check and not writes:
            return []
        cure = recipe.review(writes) if writes else Cure(doubt=f"heal could not do it: {_cause(cure_output)}")
        if recipe.is_lock and any(_format(copy.root / path) != _format(session.project.root / path) for path in writes):
            cure = Cure(writes, "The release of the tool on this machine writes another format than the lock has.")
        if recipe.applies and cure.writes and not cure.doubt:
            settings = [word for word in _pairs(check.options) if word.startswith(("--settings", "--pythonpath"))]
            if (applied := run(recipe.applies, *settings))[0]:
                cure = Cure(writes, f"It does not apply to an empty SQLite database: {_cause(applied[1])}")
    shown = re.sub("|".join(_UNATTENDED), "", recipe.cure)
    python = ["python"] * check.command[0].endswith(".py")
    command = shlex.join([*python, check.command[0], *_arguments(session, check, shown)])
    place = "" if check.folder == "." else f" in {check.folder}"
    return [Problem(check.tool + place, recipe.headline, last_lines(output), command, lambda: cure)]


def _pairs(options: Sequence[str]) -> list[str]:
    """With `--name value` as one word."""
    return shlex.split(re.sub(r"(--\w+) (?!-)", r"\1=", shlex.join(options)))


def lock_writes(session: Session, copy: Scratch) -> Writes:
    """Not what a build leaves behind, nor a file in which only comments change."""
    project, writes = session.project, Writes()
    for path, content in copy.writes().items():
        if content is None or not (file := project.root / path).is_file():
            continue
        old, content = file.read_bytes(), indexes.without_local_options(project, path, content)
        if _entries(old) != _entries(content):
            if (python := _compiled_with(old)) and python != _compiled_with(content):
                raise ToolError(f"{path} was compiled with Python {python}, and pip-compile runs on another here.")
            writes[path] = content
    indexes.refuse_others(project, writes)
    return writes


def _entries(content: bytes) -> list[bytes]:
    return re.sub(rb"(?m)(^|\s)#.*", b"", content).split()


def _format(lock: Path) -> list[bytes]:
    return re.findall(rb'(?m)^(?:lock-version = "[\d.]+"|version = \d+)', lock.read_bytes())


def _compiled_with(content: bytes) -> str:
    found = re.search(rb"(?i)pip-compile with Python ([\d.]+)", content)
    return found[1].decode() if found else ""


def _cause(output: str) -> str:
    errors = [line.strip() for line in output.splitlines() if re.search(r"(?i)error\b|×|╰─▶|caused? ?(by)?:", line)]
    return " ".join(errors[-2:] or [last_lines(output, 1)])[:400]


def _could_not_run(recipe: Recipe, output: str) -> ToolError:
    where = " against an empty SQLite database" if recipe.has_database else ""
    return ToolError(f"It gave no answer{where} ({_cause(output)}). Run it by hand.")
