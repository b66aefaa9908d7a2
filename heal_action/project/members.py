"""The projects inside a repository's folder, and which depend on which."""

import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from heal_action.project.config_files import MalformedError, lookup, read_text, read_toml
from heal_action.project.dependencies import normalised
from heal_action.project.project import Project

_SAMPLE_FOLDER = re.compile(
    r"(^|/)_*(tests?|testing|test[_-]?(data|cases|projects?)|fixtures?|examples?|samples?|demos?|templates?|docs?|"
    r"vendor(ed)?|third[_-]?party)_*(/|$)|\{\{|\{%",
    re.IGNORECASE,
)
_SIGNS_OF_AN_APPLICATION = ("requirements.txt", "uv.lock", "poetry.lock", "manage.py")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")


class Member(NamedTuple):
    folder: str
    """Relative to the root, with a final slash; empty for the root itself."""
    name: str
    needs: frozenset[str]
    """The names that it depends on. From a file that is not TOML, every word."""
    has_settings: bool
    in_workspace: bool
    """It shares the root's uv environment and lock."""


def members_of(project: Project) -> list[Member]:
    """The root, then the projects below it. Fixtures, examples, templates and tool configuration are none."""
    workspace = lookup(_pyproject(project.root), ["tool", "uv", "workspace"], dict)
    included, excluded = (
        {path for pattern in lookup(workspace, [key], list) for path in _folders(project.root, pattern)}
        for key in ("members", "exclude")
    )
    found = [_read(project.root, "", in_workspace=False)]
    for folder in project.inner_folders:
        path = project.root / folder
        member = _read(path, f"{folder}/", in_workspace=path in included - excluded)
        is_real = member.in_workspace or (not _SAMPLE_FOLDER.search(folder) and (member.has_settings or _builds(path)))
        if is_real and not project.excludes(folder):
            found.append(member)
    return found


def owner(members: Collection[Member], path: str) -> Member:
    return max((member for member in members if path.startswith(member.folder)), key=lambda each: len(each.folder))


def dependencies(members: Collection[Member], member: Member) -> set[Member]:
    """Direct or not."""
    found, queue = {member}, [member]
    while queue:
        needs = queue.pop().needs
        fresh = [other for other in members if other.name in needs and other not in found]
        found.update(fresh)
        queue += fresh
    return found - {member}


def _folders(root: Path, pattern: object) -> list[Path]:
    with suppress(ValueError, NotImplementedError, IndexError):  # Not a relative pattern.
        return list(root.glob(posixpath.normpath(str(pattern))))
    return []


def _pyproject(folder: Path) -> dict[str, Any]:
    try:
        return read_toml(folder / "pyproject.toml")
    except MalformedError:
        # Its own run names the fault. Placeholders make it a template.
        return {} if re.search(r"\{\{|\{%", _text(folder / "pyproject.toml")) else {"project": {}}


def _text(path: Path) -> str:
    with suppress(OSError, MalformedError):
        return read_text(path)
    return ""


def _builds(folder: Path) -> bool:
    """Whether it describes a package or an application, and not just tools."""
    document = _pyproject(folder)
    return (
        bool(document.keys() & {"project", "build-system"} or lookup(document, ["tool", "poetry"], dict))
        or any((folder / name).is_file() for name in _SIGNS_OF_AN_APPLICATION)
        or "[metadata]" in _text(folder / "setup.cfg")
        or bool(re.search(r"(?m)^\s*(from|import) (setuptools|distutils)\b", _text(folder / "setup.py")))
    )


def _read(path: Path, folder: str, *, in_workspace: bool) -> Member:
    document = _pyproject(path)
    setup = "\n".join(_text(path / name) for name in ("setup.cfg", "setup.py"))
    written = re.search(r"""\bname\s*=\s*["']?([\w.-]+)""", setup)
    name = lookup(document, ["project", "name"], str) or lookup(document, ["tool", "poetry", "name"], str)
    words = _NAME.findall("\n".join([setup, *map(_text, path.glob("requirements*.txt"))]))
    return Member(
        folder,
        normalised(name or (written[1] if written else path.name)),
        frozenset(map(normalised, [*_declared(document), *words])),
        (path / "heal.toml").is_file() or "heal" in lookup(document, ["tool"], dict),
        in_workspace,
    )


def _declared(document: dict[str, Any]) -> Iterator[str]:
    poetry = lookup(document, ["tool", "poetry"], dict)
    groups = [
        lookup(document, ["project", "dependencies"], list),
        *lookup(document, ["project", "optional-dependencies"], dict).values(),
        *lookup(document, ["dependency-groups"], dict).values(),
        lookup(document, ["tool", "uv", "dev-dependencies"], list),
        *(lookup(table, ["dependencies"], dict) for table in (poetry, *lookup(poetry, ["group"], dict).values())),
    ]
    for group in groups:
        for entry in group if isinstance(group, list | dict) else ():
            if isinstance(entry, str) and (name := _NAME.search(entry)):
                yield name[0]
