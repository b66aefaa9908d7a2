"""Asks the project's interpreter whether dotted names exist. Each name is asked about once."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from heal_action.core.memo import memoize
from heal_action.execute.session import Session


class Lookup(NamedTuple):
    module: str
    """The longest part of the name that is a module."""
    missing: str
    """The shortest part that does not exist; empty if all of it does."""
    error: str


@memoize
def _results(session: Session) -> dict[str, Lookup]:
    return {}


def prefetch(session: Session, names: Iterable[str]) -> None:
    """Looks up many names in one process.

    Installed packages may run project code, so with `--no-run` only the standard library can be seen.
    """
    results = _results(session)
    if fresh := sorted(set(names) - results.keys()):
        answer = session.interpreter.ask("locate_symbol", {"lookup": fresh}, isolated=session.settings.no_run)
        results.update((name, Lookup(*fields)) for name, fields in answer["lookup"].items())


def lookup(session: Session, name: str) -> Lookup:
    prefetch(session, [name])
    return _results(session)[name]


def module_of(session: Session, name: str) -> str:
    return lookup(session, name).module


def is_missing(session: Session, name: str) -> bool:
    """Not the opposite of `exists`: both are false for a name that cannot be checked."""
    missing = lookup(session, name).missing
    return bool(missing) and not (session.settings.no_run and _is_installed(session, missing))


def exists(session: Session, name: str) -> bool:
    found = lookup(session, name)
    return bool(found.module) and not found.missing and not found.error


def _is_installed(session: Session, name: str) -> bool:
    return "." not in name and session.interpreter.has_module("setuptools" if name == "distutils" else name)


def search_package(session: Session, name: str) -> list[str]:
    """The public names in the same package that end in the same word."""
    answer = session.interpreter.ask("locate_symbol", {"search": [name]}, isolated=session.settings.no_run)
    found: list[str] = answer["search"][name]
    return found


def is_shadowed(session: Session, name: str) -> bool:
    """Whether importing the name's top-level module may get one of the project's own files."""
    module, files = name.partition(".")[0], session.project.python_files
    as_namespace = (f"{module}/", f"src/{module}/")
    if module not in sys.stdlib_module_names and any(path.startswith(as_namespace) for path in files):
        return True
    ends = (f"/{module}.py", f"/{module}/__init__.py")
    folders = [f"/{path}".removesuffix(end) for path in files for end in ends if f"/{path}".endswith(end)]
    return any(f"{folder}/__init__.py".removeprefix("/") not in files or not folder for folder in folders)
