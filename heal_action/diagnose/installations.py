"""Finds a checker at the version that the project wants, without changing the project's environment."""

import os
import re
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from heal_action.core.errors import ToolError
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.diagnose.declared import Checker, is_implied, version_ranges
from heal_action.execute.session import Session, own_tool
from heal_action.project.checks import DeclaredCheck, plan_of
from heal_action.project.dependencies import normalised
from heal_action.project.files import digest

INSTALL_SECONDS = 180
_REQUIREMENT = lazy_regex(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[\w, .-]*])?\s*((?:[<>~=!]=?=?\s*[\w.*+!]+\s*,?\s*)*)(;.*)?")
_PLUGIN = lazy_regex(r"flake8-|pep8-naming|pydoclint|darglint|wemake")
_INSTALLING = threading.Lock()


class NotCheckedError(ToolError):
    def __init__(self, cause: str, cure: str) -> None:
        super().__init__(f"{cause} {cure}")
        self.cause, self.cure = cause, cure


class Installation(NamedTuple):
    path: str
    is_the_hooks: bool = False
    """Its environment holds the check's own requirements, and nothing else."""


def find(session: Session, checker: Checker, check: DeclaredCheck) -> Installation:
    """Raises `NotCheckedError`."""
    name = check.command[0]
    wanted, extras = _wanted(session, checker, check), _extras(checker, check)
    shown = f"{name}{wanted}".replace("==", " ")
    for path in _shared_copies(session, checker, check):
        if _fits(session, checker, check, path, wanted):
            return Installation(path)
    is_movable = check.isolated or checker.reads != "imports"
    for folder, dependencies in _hook_environments() if is_movable and (wanted or check.hook) else ():
        built = (
            _program_in(folder, name) if {each for each in dependencies if _name(each) != name} == set(extras) else None
        )
        if built and _allows(wanted, version(session, built)):
            return Installation(built, is_the_hooks=True)
    # The plugins of a linter that belongs in the project's environment are known only there.
    is_known = check.isolated or checker.reads in ("nothing", "packages") or name in map(_name, check.requirements)
    if is_movable and is_known and (wanted or not is_implied(check)):
        return Installation(_scratch(session, name, (f"{name}{wanted}", *extras), shown), is_the_hooks=True)
    raise NotCheckedError(f"{shown} is set up but not installed.", "Install it in the project's environment.")


def lacks_requirements(session: Session, check: DeclaredCheck) -> bool:
    """Whether the project's environment is without packages, such as stubs, that the check would have."""
    if not session.interpreter.found:
        return True
    names = set(map(_name, check.requirements)) - {"", check.command[0]}
    return bool(names and names - session.interpreter.packages().keys())


@memoize
def version(session: Session, path: str) -> str:
    if installed := _packages(path).get(Path(path).stem):
        return installed
    with suppress(ToolError):
        if found := re.search(r"\d+\.\d+[\w.]*", session.run_tool([path, "--version"], seconds=30).output):
            return found[0]
    return ""


def _wanted(session: Session, checker: Checker, check: DeclaredCheck) -> str:
    """A version specifier; empty if any will do."""
    project, name = session.project, check.command[0]
    if check.version:
        return f"=={check.version}"
    if check.hook and any(hook.id == check.hook and hook.repo != "local" for hook in plan_of(project).hooks):
        cause = f"The `rev` of the hook {check.hook} names no release of {name}."
        raise NotCheckedError(cause, "Use a tag, or `pre-commit autoupdate --freeze`.")
    own = [found[2] for found in map(_REQUIREMENT.fullmatch, check.requirements) if found and found[1] == name]
    ranges = [checker.required_version(project), *own, *(() if check.isolated else version_ranges(project, name))]
    first = next(filter(None, ranges), "").replace(" ", "").rstrip(",")
    return f"=={first}" if first[:1].isdigit() else first


def _name(requirement: str) -> str:
    """Empty for an option, a path or an address."""
    found = _REQUIREMENT.fullmatch(requirement.strip())
    return normalised(found[1]) if found else ""


def _extras(checker: Checker, check: DeclaredCheck) -> list[str]:
    """What must be installed beside the tool."""
    others = [each for each in check.requirements if _name(each) != check.command[0]]
    if check.isolated:
        return others if check.hook or checker.reads != "nothing" else []
    return [each for each in others if checker.reads == "plugins" and _PLUGIN.match(_name(each))]


def _shared_copies(session: Session, checker: Checker, check: DeclaredCheck) -> Iterator[str]:
    """The project's copy, then heal's, then one on `PATH`."""
    name, interpreter = check.command[0], session.interpreter
    if check.isolated and (checker.reads == "imports" or (checker.reads == "packages" and _extras(checker, check))):
        return
    others = own_tool(name), shutil.which(name, path=interpreter.environment["PATH"])
    is_portable = check.isolated or checker.reads in ("nothing", "packages")
    yield from dict.fromkeys(filter(None, (interpreter.tool(name), *(others if is_portable else ()))))


def _fits(session: Session, checker: Checker, check: DeclaredCheck, path: str, wanted: str) -> bool:
    if wanted and not _allows(wanted, version(session, path)):
        return False
    if checker.reads != "plugins":
        return True
    packages, extras = _packages(path), [_REQUIREMENT.fullmatch(each) for each in _extras(checker, check)]
    needed = {normalised(found[1]): found[2] for found in extras if found}
    has_others = check.isolated and any(_PLUGIN.match(name) and name not in needed for name in packages)
    has_all = all(name in packages and _allows(specifier, packages[name]) for name, specifier in needed.items())
    return all(extras) and has_all and not has_others


def _allows(specifier: str, release: str) -> bool:
    if specifier in ("", f"=={release}"):
        return True
    from packaging.specifiers import SpecifierSet

    try:
        return SpecifierSet(specifier).contains(release, prereleases=True)
    except ValueError:
        return False


def _packages(program: str) -> Mapping[str, str]:
    """The versions of what is installed in a program's environment."""
    prefix = Path(program).resolve().parent.parent
    folders = [*prefix.glob("lib/*/site-packages"), prefix / "Lib" / "site-packages"]
    pairs = (entry.stem.rpartition("-") for folder in folders for entry in folder.glob("*-*.dist-info"))
    return {normalised(name): release for name, _, release in pairs}


def _program_in(environment: Path, name: str) -> str | None:
    return shutil.which(name, path=f"{environment / 'bin'}{os.pathsep}{environment / 'Scripts'}")


def _hook_environments() -> Iterator[tuple[Path, set[str]]]:
    """Those that pre-commit and prek have built, each with its hook's additional dependencies."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    for variable, home, pattern, key in (
        ("PRE_COMMIT_HOME", "pre-commit", "repo*/py_env-*/.install_state_v1", "additional_dependencies"),
        ("PREK_HOME", "prek", "hooks/python-*/.prek-hook.json", "dependencies"),
    ):
        for marker in sorted(Path(os.environ.get(variable) or cache / home).glob(pattern)):
            with suppress(OSError, msgspec.DecodeError, KeyError, TypeError):
                # prek lists the hook's repository too.
                listed = msgspec.json.decode(marker.read_bytes())[key]
                yield marker.parent, {each for each in listed if home != "prek" or _name(each)}


def _scratch(session: Session, name: str, requirements: Sequence[str], shown: str) -> str:
    """The program in an environment of its own in heal's cache, which is built on first use."""
    key = digest(repr((session.interpreter.executable, sorted(requirements))).encode())[:12]
    folder = session.state.cache / "tools" / f"{name}-{key}"
    with _INSTALLING:
        if (folder / "complete").exists() and (program := _program_in(folder, name)):
            return program
        cure = "Install that version in the project's environment."
        if session.policy.in_hook:
            cause = f"{shown} is not installed, and a hook installs nothing."
            raise NotCheckedError(cause, "Run `heal fix` once by hand, or install that version.")
        if not all(map(_name, requirements)) or (session.settings.no_run and requirements[1:]):
            cause = f"{shown} needs other packages, and heal installs only named releases, and none with --no-run."
            raise NotCheckedError(cause, "Run `pre-commit install-hooks`, or install them.")
        if (problem := _install(session, folder, tuple(requirements))) or not (program := _program_in(folder, name)):
            raise NotCheckedError(f"{shown} is not installed, and could not be fetched: {problem}", cure)
        (folder / "complete").touch()
        return program


@memoize
def _install(session: Session, folder: Path, requirements: tuple[str, ...]) -> str:
    """What went wrong, if anything. A failure is not tried again in the same run."""
    session.log.doing("diagnose", "install", f"Fetching {requirements[0]} into heal's cache")
    shutil.rmtree(folder, ignore_errors=True)
    base, python = session.interpreter.executable, str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")
    if uv := session.find_tool("uv"):
        steps = [[uv, "venv", "-q", "--no-project", "-p", base, str(folder)], [uv, "pip", "install", "-qp", python]]
    else:
        steps = [[base, "-Im", "venv", str(folder)], [python, "-Im", "pip", "install", "-q", "--retries=1"]]
    try:
        for argv in (steps[0], [*steps[1], *requirements]):
            if (done := session.run_tool(argv, seconds=INSTALL_SECONDS)).status:
                return " ".join(done.output.split())[:300] or f"exit status {done.status}"
    except ToolError:
        return f"the installer did not finish in {INSTALL_SECONDS} s."
    return ""
