"""What the project's interpreter says about dotted names. Each is asked about once."""

import sys
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from heal_action.execute.session import Session


class Sighting(NamedTuple):
    module: str
    """The longest part of the name that is a module."""
    missing: str
    """The shortest part that does not exist; empty if all of it does."""
    message: str


_seen: WeakKeyDictionary[Session, dict[str, Sighting]] = WeakKeyDictionary()


def look(session: Session, names: Iterable[str]) -> dict[str, Sighting]:
    """Installed packages may run project code, so with `--no-run` only the standard library can be seen."""
    seen = _seen.setdefault(session, {})
    if fresh := sorted(set(names) - seen.keys()):
        answer = session.interpreter.ask("locate_symbol", {"look": fresh}, isolated=session.settings.no_run)
        seen.update((name, Sighting(*fields)) for name, fields in answer["look"].items())
    return seen


def sighting(session: Session, name: str) -> Sighting:
    return look(session, [name])[name]


def is_gone(session: Session, name: str) -> bool:
    missing = sighting(session, name).missing
    return bool(missing) and not (session.settings.no_run and _is_installed(session, missing))


def exists(session: Session, name: str) -> bool:
    found = sighting(session, name)
    return bool(found.module) and not found.missing and not found.message


def _is_installed(session: Session, name: str) -> bool:
    return "." not in name and session.interpreter.has_module("setuptools" if name == "distutils" else name)


def namesakes(session: Session, name: str) -> list[str]:
    """The things elsewhere in a name's package that are called the same."""
    answer = session.interpreter.ask("locate_symbol", {"search": [name]}, isolated=session.settings.no_run)
    found: list[str] = answer["search"][name]
    return found


def is_shadowed(session: Session, module: str) -> bool:
    """Whether an import of this top-level name may well get one of the project's own files."""
    files = session.project.python_files
    as_namespace = (f"{module}/", f"src/{module}/")
    if module not in sys.stdlib_module_names and any(path.startswith(as_namespace) for path in files):
        return True
    ends = (f"/{module}.py", f"/{module}/__init__.py")
    folders = [f"/{path}".removesuffix(end) for path in files for end in ends if f"/{path}".endswith(end)]
    return any(f"{folder}/__init__.py".removeprefix("/") not in files or not folder for folder in folders)
