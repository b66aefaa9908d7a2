"""The packages that a project declares in `pyproject.toml`, requirements files, `setup.cfg` or `setup.py`."""

import ast
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from heal_action.core.lazy_regex import lazy_regex
from heal_action.project.config_files import MalformedError, decode, lookup, parse_ini, parse_toml
from heal_action.project.project import Project
from heal_action.project.source import Source

if TYPE_CHECKING:
    from packaging.requirements import Requirement

PYPROJECT = "pyproject.toml"
MAIN = ("project", "dependencies")
POETRY_MAIN = ("tool", "poetry", "dependencies")
_REQUIREMENTS = lazy_regex(r"(^|/)([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)$", re.IGNORECASE)
LISTS_VERSIONS = lazy_regex(
    r"(^|/)([^/]*\.lock|pylock[^/]*\.toml|pyproject\.toml|setup\.(py|cfg)"
    r"|([^/]*(requirements|constraints)[^/]*|requirements/[^/]*)\.(txt|in))$"
)
_OTHER_PROJECTS = lazy_regex(r"(^|/)(examples?|fixtures?|vendor|templates?|third_party)/")
_INCLUDE = lazy_regex(r"(?:-r|--requirement)[ \t=]*(.+)")
_INDEX_OPTION = lazy_regex(r"(--no-index)$|(-i|-f|--index-url|--extra-index-url|--find-links)[ \t=]*(.+)")


class Declaration(NamedTuple):
    text: str
    requirement: "Requirement"
    path: str
    keys: tuple[str, ...] = ()
    """The keys that lead to it in `pyproject.toml`."""
    entry: str = ""
    """The requirements file to install from, which is `path` or includes it."""

    @property
    def name(self) -> str:
        return normalised(self.requirement.name)

    @property
    def is_main(self) -> bool:
        """Whether every installation has it, unlike an extra or a group."""
        return self.keys in (MAIN, POETRY_MAIN) or (self.entry or self.path) in ("requirements.txt", "setup.cfg")

    def applies(self, python: tuple[int, int]) -> bool:
        return applies(self.requirement, python)


def applies(requirement: "Requirement", python: tuple[int, int]) -> bool:
    version = f"{python[0]}.{python[1]}"
    environment = {"python_version": version, "python_full_version": f"{version}.0", "extra": ""}
    return not requirement.marker or requirement.marker.evaluate(environment)


class Declarations:
    def __init__(self, project: Project, version: Callable[[str], Source | None] | None = None) -> None:
        """`version` gives each file. By default this run's own edits do not count, since a person must declare them."""
        self._project = project
        self._source = version or project.original
        self.pyproject: dict[str, Any] = {}
        with suppress(MalformedError):
            self.pyproject = parse_toml(self._text(PYPROJECT))
        self.all: list[Declaration] = []
        self.invalid: list[tuple[str, str]] = []
        """The file and the text of each line that is not a valid requirement."""
        self.index_options: list[str] = []
        self.files: list[str] = []
        """The requirements files, the likeliest first."""
        self._read_pyproject()
        named = (path for path in project.files if _REQUIREMENTS.search(path) and not _OTHER_PROJECTS.search(path))
        for path in sorted(named, key=lambda path: (path.count("/"), path.endswith(".in"), len(path), path)):
            self._read_requirements(path, path)
        self._read_setup()

    def of(self, names: list[str]) -> list[Declaration]:
        """The declarations of the first of `names` that has any."""
        matches = ([found for found in self.all if found.name == normalised(name)] for name in names)
        return next(filter(None, matches), [])

    def _text(self, path: str) -> str:
        return decode(source.data) if self._project.readable(path) and (source := self._source(path)) else ""

    def _add(self, text: object, path: str, keys: tuple[str, ...] = (), entry: str = "") -> None:
        from packaging.requirements import InvalidRequirement, Requirement

        if isinstance(text, str) and text:
            try:
                self.all.append(Declaration(text, Requirement(text), path, keys, entry))
            except InvalidRequirement:
                self.invalid.append((path, text))

    def _read_pyproject(self) -> None:
        document = self.pyproject
        arrays: list[tuple[str, ...]] = [MAIN, ("tool", "uv", "dev-dependencies")]
        for table in (("dependency-groups",), ("project", "optional-dependencies")):
            arrays += [(*table, name) for name in lookup(document, table, dict)]
        for keys in arrays:
            for text in lookup(document, keys, list):
                self._add(text, PYPROJECT, keys)
        groups = lookup(document, ("tool", "poetry", "group"), dict)
        tables = [POETRY_MAIN, ("tool", "poetry", "dev-dependencies")]
        for keys in [*tables, *(("tool", "poetry", "group", name, "dependencies") for name in groups)]:
            for name in lookup(document, keys, dict):
                self._add(name if name != "python" else "", PYPROJECT, keys)

    def _read_requirements(self, path: str, entry: str) -> None:
        """Reads the file as pip does."""
        if path in self.files or self._project.relative(path) != path or not self._project.readable(path):
            return
        self.files.append(path)
        for line in _logical_lines(self._text(path)):
            if include := _INCLUDE.match(line):
                other = posixpath.join(posixpath.dirname(path), include[1].strip("'\"").replace("\\", "/"))
                self._read_requirements(posixpath.normpath(other), entry)
            elif option := _INDEX_OPTION.match(line):
                self.index_options += [word.strip("'\"") for word in option.groups() if word]
            elif egg := re.search(r"#egg=([\w.-]+)", line):
                self._add(egg[1], path, entry=entry)
            elif not line.startswith("-"):
                self._add(re.split(r"\s+--", line)[0], path, entry=entry)

    def _read_setup(self) -> None:
        """Only what is written out, since `setup.py` is never run."""
        with suppress(MalformedError):
            listed = lookup(parse_ini(self._text("setup.cfg")), ("options", "install_requires"), str)
            for line in _logical_lines(listed):
                self._add(line, "setup.cfg")
        tree = source.tree if self._project.readable("setup.py") and (source := self._source("setup.py")) else None
        for node in ast.walk(tree) if tree else ():
            if isinstance(node, ast.keyword) and node.arg == "install_requires":
                for element in getattr(node.value, "elts", ()):
                    self._add(getattr(element, "value", None), "setup.py")


def locked_install(project: Project) -> str:
    """The command that installs the project from its lock file; empty if it has none."""
    if has_uv_lock(project):
        return "uv sync"
    commands = {"poetry.lock": "poetry install", "pdm.lock": "pdm install", "Pipfile": "pipenv install -e ."}
    return next((line for name, line in commands.items() if (project.root / name).exists()), "")


def has_uv_lock(project: Project) -> bool:
    """A workspace keeps one for all its members."""
    folders = [project.root, *project.root.parents][: project.prefix.count("/") + 1]
    return any((folder / "uv.lock").exists() for folder in folders)


def install_advice(project: Project, packages: str) -> str:
    """A sentence that says how to get packages that the project's checks need."""
    how = f" with `{command}`" if (command := locked_install(project)) else ""
    return f"Install {packages}{how}, or pass --python."


def normalised(name: str) -> str:
    """A distribution's name in the form in which installers compare it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _logical_lines(text: str) -> Iterator[str]:
    """Joined where they are continued, and without comments."""
    uncommented = "\n".join(re.sub(r"(^|\s)#.*", "", line) for line in text.splitlines())
    return filter(None, map(str.strip, uncommented.replace("\\\n", " ").splitlines()))
