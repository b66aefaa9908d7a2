"""What the files and the environment hold now, as digests and outlines."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path

from msgspec import Struct

from heal_action.execute.interpreter import Interpreter
from heal_action.execute.selection.outline import Outline, outline
from heal_action.project.config_files import MalformedError, read_toml
from heal_action.project.files import digest, is_by_product
from heal_action.project.project import Project
from heal_action.project.source import MAX_FILE_BYTES
from heal_action.state import records

TOOL_SETTINGS = ":tool"
"""After the path of a pyproject.toml: its `[tool]` table. The rest takes effect only once it is installed."""
_RUNNER_VARIABLES = re.compile(r"PYTHON(?!DONTWRITE|UNBUFFERED).*|PYTEST_(?!CURRENT|XDIST).*|DJANGO_.*|TZ|LANG|LC_ALL")
_SHELL_VARIABLES = re.compile(r"PATH|(OLD)?PWD|SHLVL|VIRTUAL_ENV|PRE_COMMIT.*|GIT_.*|.?.?|.*[a-z].*")


class _Stored(Struct):
    digests: dict[str, tuple[int, int, int, str]] = {}
    """By path: its size, its two times, and its digest."""
    outlines: dict[str, Outline] = {}
    """By digest."""


class Contents:
    def __init__(self, project: Project, path: Path) -> None:
        self._project, self._path = project, path
        self._root = f"{project.root}/"
        self._stored = records.load(path, _Stored)
        self._is_saved = True

    def snapshot(self, others: Iterable[str] = ()) -> dict[str, str]:
        """The digests of the project's files and of `others`. One that does not exist is left out."""
        changes = self._project.git_changes
        by_products = filter(is_by_product, changes.untracked if changes else self._project.files)
        digests = self.digests({*self._project.files, ".env"}.difference(by_products).union(others))
        described = [path for path in digests if path.endswith("/pyproject.toml") or path == "pyproject.toml"]
        return digests | {path + TOOL_SETTINGS: self._tool_settings(path) or digests[path] for path in described}

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: found for path in paths if (found := self.digest(path))}

    def _tool_settings(self, path: str) -> str:
        with suppress(MalformedError):
            return digest(ascii(read_toml(self._project.root / path).get("tool")).encode())
        return ""

    def digest(self, path: str) -> str:
        file = self._root + path
        try:
            status = os.stat(file)
            if stat.S_ISDIR(status.st_mode):
                return digest(repr(sorted(name for name in os.listdir(file) if not is_by_product(name))).encode())
            key, known = (status.st_size, status.st_mtime_ns, status.st_ctime_ns), self._stored.digests.get(path)
            if known and known[:3] == key:
                return known[3]
            if not stat.S_ISREG(status.st_mode):
                return ""
            with open(file, "rb") as stream:
                found = file_digest(stream, "sha256").hexdigest()[:20] + "x" * bool(status.st_mode & stat.S_IXUSR)
        except (OSError, ValueError):
            return ""
        self._stored.digests[path], self._is_saved = (*key, found), False
        return found

    def outlines(self, files: Mapping[str, str]) -> dict[str, Outline]:
        """Of the project's Python files in a snapshot that was just taken."""
        known, found = self._stored.outlines, {}
        for path in self._project.python_files:
            if (content := files.get(path, "")) in known:
                found[path] = known[content]
            elif content and path.endswith(".py"):
                with suppress(OSError):
                    if (file := self._project.root / path).stat().st_size <= MAX_FILE_BYTES:
                        found[path] = known[content] = outline(file.read_bytes())
                        self._is_saved = False
        return found

    def earlier_outline(self, content: str) -> Outline | None:
        return self._stored.outlines.get(content)

    def save(self, snapshots: Iterable[Mapping[str, str]]) -> None:
        """Keeps only what they refer to."""
        if not self._is_saved:
            wanted = {content for each in snapshots for content in each.values()}
            digests = {path: known for path, known in self._stored.digests.items() if known[3] in wanted}
            outlines = {content: each for content, each in self._stored.outlines.items() if content in wanted}
            records.save(self._path, _Stored(digests, outlines))
            self._is_saved = True


def environment_digest(python: Interpreter, variables: Mapping[str, str], outlines: Iterable[Outline]) -> str:
    """Of the Python, its packages, and the variables that the runner reads or that the project's code names."""
    words = {word for each in outlines for word in each.capitals}
    named = [
        (name, value)
        for name, value in sorted(variables.items())
        if _RUNNER_VARIABLES.fullmatch(name) or (not _SHELL_VARIABLES.fullmatch(name) and name in words)
    ]
    # A package from a folder or a repository can change and keep its version.
    direct = sorted(file for folder in python.import_path for file in folder.glob("*.dist-info/direct_url.json"))
    listings = [digest(record.read_bytes()) for file in direct if (record := file.with_name("RECORD")).is_file()]
    return digest(ascii((python.version, sorted(python.packages().items()), listings, named)).encode())
