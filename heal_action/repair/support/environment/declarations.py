"""The packages that a project declares, wherever it does."""

import ast
import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.repair.support.environment import requirements_file
from heal_action.repair.support.environment.distributions import normalised

if TYPE_CHECKING:
    from packaging.requirements import Requirement

PYPROJECT = "pyproject.toml"
MAIN = ("project", "dependencies")
POETRY_MAIN = ("tool", "poetry", "dependencies")
_REQUIREMENTS = re.compile(r"(^|/)([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)$", re.IGNORECASE)
_NOT_THE_PROJECTS = re.compile(r"(^|/)(examples?|fixtures?|vendor|templates?|third_party)/")


@dataclass(frozen=True)
class Declaration:
    text: str
    requirement: "Requirement"
    path: str
    keys: tuple[str, ...] = ()
    """Where it stands in `pyproject.toml`."""
    entry: str = ""
    """The requirements file to install from, which is `path` or includes it."""

    @property
    def name(self) -> str:
        return normalised(self.requirement.name)

    @property
    def is_main(self) -> bool:
        """Every installation has it, which is not so for an extra or a group."""
        return self.keys in (MAIN, POETRY_MAIN) or (self.entry or self.path) in ("requirements.txt", "setup.cfg")

    def applies(self, python: tuple[int, int]) -> bool:
        version = f"{python[0]}.{python[1]}"
        marker = self.requirement.marker
        return not marker or marker.evaluate({"python_version": version, "python_full_version": f"{version}.0"})


class Declarations:
    def __init__(self, project: Project, *, with_suggestions: bool = False) -> None:
        """Only what a person declared may be installed, so this run's own edits count only when asked for."""
        self._project = project
        self._source = project.source if with_suggestions else project.original
        self.pyproject = self._parsed_pyproject()
        self.all: list[Declaration] = []
        self.unreadable: list[tuple[str, str]] = []
        """The file and the text of each line that is no requirement."""
        self.index_options: list[str] = []
        self.files: list[str] = []
        """The requirements files, the likeliest first."""
        self._read_pyproject()
        named = (path for path in project.files if _REQUIREMENTS.search(path) and not _NOT_THE_PROJECTS.search(path))
        for path in sorted(named, key=lambda path: (path.count("/"), path.endswith(".in"), len(path), path)):
            self._read_requirements(path, path)
        self._read_setup()

    def of(self, names: list[str]) -> list[Declaration]:
        """Those of the first of `names` that is declared at all."""
        return next(filter(None, ([each for each in self.all if each.name == name] for name in names)), [])

    def _read(self, path: str) -> Source | None:
        return self._source(path) if self._project.readable(path) else None

    def _parsed_pyproject(self) -> dict[str, Any]:
        source = self._read(PYPROJECT)
        if not source or requirements_file.wide_encoding(source.data):
            return self._project.pyproject
        try:
            return tomllib.loads(source.text)
        except tomllib.TOMLDecodeError:
            return {}

    def _add(self, text: object, path: str, keys: tuple[str, ...] = (), entry: str = "") -> None:
        from packaging.requirements import InvalidRequirement, Requirement

        if isinstance(text, str) and text:
            try:
                self.all.append(Declaration(text, Requirement(text), path, keys, entry))
            except InvalidRequirement:
                self.unreadable.append((path, text))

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
        if path in self.files or self._project.relative(path) != path or not (source := self._read(path)):
            return
        self.files.append(path)
        for line in requirements_file.lines(source.data):
            if other := requirements_file.included(line):
                self._read_requirements(posixpath.normpath(posixpath.join(posixpath.dirname(path), other)), entry)
            self.index_options += requirements_file.index_option(line)
            self._add(requirements_file.requirement(line), path, entry=entry)

    def _read_setup(self) -> None:
        if source := self._read("setup.cfg"):
            import configparser

            parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
            with suppress(configparser.Error):
                parser.read_string(source.text)
                for line in parser.get("options", "install_requires").splitlines():
                    self._add(line.strip(), "setup.cfg")
        if (source := self._read("setup.py")) and source.tree:
            for text in _setup_requirements(source.tree):
                self._add(text, "setup.py")


def _setup_requirements(tree: ast.Module) -> Iterator[object]:
    """Those that are written out; `setup.py` is never run."""
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            yield from (each.value for each in getattr(node.value, "elts", ()) if isinstance(each, ast.Constant))


def lookup(document: Any, keys: tuple[str, ...], kind: type) -> Any:
    """The value under `keys`; an empty one if there is none of this kind."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, kind) else kind()
