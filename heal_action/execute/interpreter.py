"""The project's own Python, and the questions that heal asks it."""

import marshal
import os
import shutil
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from heal_action.core.errors import ToolError
from heal_action.core.settings import Settings
from heal_action.execute import find_python, process
from heal_action.execute.environment import PROBE, project_environment
from heal_action.project.dependencies import normalised
from heal_action.project.files import digest, stamp
from heal_action.state import records

_ASK = """\
import sys
if sys.path[0] == "": del sys.path[0]
probe = sys.modules["_heal_probe"] = type(sys)("_heal_probe")
probe.__path__ = [sys.argv[1]]
__import__("_heal_probe.ask").ask.serve(sys.argv[2])
"""


class _Facts(Struct):
    key: str = ""
    facts: Any = None


class Interpreter:
    def __init__(self, root: Path, settings: Settings, cache: Path | None = None) -> None:
        self._root, self._cache = root, cache
        found = find_python.of_project(root, settings)
        self.is_fallback = not found
        """Nothing points to an environment of the project, so it is whichever Python is on `PATH`."""
        found = found or find_python.on_path()
        self.named = found
        """What `python` means in the user's own commands."""
        self.why_not_found = "the project's Python was not found"
        self.found = found is not None
        """When false, heal's own Python stands in, for compiling only."""
        self.executable = found or sys.executable
        self.environment = project_environment(settings, found)
        """The variables that project code gets."""
        self.overlay: tuple[Path, ...] = ()
        """Folders of packages that are imported in place of the installed ones."""

    def with_overlay(self, folders: Sequence[Path]) -> "Interpreter":
        if not folders:
            return self
        from copy import copy

        other = copy(self)
        for cache in ("_facts", "_memo"):
            vars(other).pop(cache, None)
        other.overlay = (*folders, *self.overlay)
        other.environment = other.overlaid(self.environment)
        return other

    def overlaid(self, variables: dict[str, str]) -> dict[str, str]:
        if not self.overlay:
            return variables
        leading = {"PYTHONPATH": self.overlay, "PATH": [folder / "bin" for folder in self.overlay]}
        paths = {
            name: [*map(str, first), *variables.get(name, "").split(os.pathsep)] for name, first in leading.items()
        }
        joined = {name: os.pathsep.join(dict.fromkeys(filter(None, folders))) for name, folders in paths.items()}
        return variables | joined | {"UV_NO_SYNC": "1"}

    def set_aside(self, cause: str) -> None:
        """From now on it is as if no Python had been found."""
        self.found, self.executable, self.why_not_found = False, sys.executable, cause
        vars(self).pop("_facts", None)

    def ask(self, module: str, question: Any, *, isolated: bool = False, seconds: float = 60) -> Any:
        """`answer(question)` of a module in `probe/`, run by this Python. Both must be plain built-in data.

        With `isolated` only the standard library can be imported, and nothing of the environment runs.
        """
        argv = [self.executable, *(("-I", "-S") if isolated else ()), "-c", _ASK, str(PROBE), module]
        limits = process.Limits(seconds, 2048 * process.MEGABYTE, 64 * process.MEGABYTE)
        done = process.run(argv, self._root, self.environment, limits, stdin=marshal.dumps(question, 4))
        try:
            return marshal.loads(done.stdout)
        except (EOFError, ValueError, TypeError):
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = f"it ran out of {done.killed}" if done.killed else last_line or f"exit status {done.status}"
            raise ToolError(f"{self.executable} gave no answer ({cause}). heal needs Python 3.9 or later.") from None

    @cached_property
    def _facts(self) -> Any:
        """A virtual environment's are kept while its packages and the variables that steer Python stay the same."""
        prefix = Path(self.executable).parent.parent
        if not self._cache or self.overlay or not (prefix / "pyvenv.cfg").is_file():
            return self.ask("facts", None)
        variables = sorted(item for item in self.environment.items() if item[0].startswith(("PYTHON", "HOME")))
        files = [self.executable, prefix / "pyvenv.cfg", *prefix.glob("[lL]ib/*/site-packages/*.pth")]
        folders = [*prefix.glob("[lL]ib/*/site-packages"), *prefix.glob("Lib/site-packages")]
        key = digest(ascii((variables, [stamp(str(each)) for each in (*files, *folders)])).encode())
        if (stored := records.load(path := self._cache / "interpreter-1", _Facts)).key != key:
            records.save(path, stored := _Facts(key, self.ask("facts", None)))
        return stored.facts

    @property
    def version(self) -> tuple[int, int]:
        major, minor = self._facts["version"]
        return major, minor

    @property
    def import_path(self) -> list[Path]:
        return [Path(folder) for folder in self._facts["path"]]

    @property
    def known_import_path(self) -> list[Path]:
        """Empty if nothing has needed to know it."""
        return self.import_path if "_facts" in vars(self) else []

    @property
    def is_virtual(self) -> bool:
        return bool(self._facts["virtual"])

    def has_module(self, name: str) -> bool:
        """Whether a top-level module is on the import path. Nothing is imported."""
        return any((folder / name).is_dir() or (folder / f"{name}.py").is_file() for folder in self.import_path)

    def packages(self) -> dict[str, str]:
        """Installed versions, by normalised distribution name."""
        return {name: version_of(record) for name, record in records_in(self.import_path).items()}

    def tool(self, name: str) -> str | None:
        """A program installed beside this Python."""
        folder = Path(self.executable).parent
        folders = [*(each / "bin" for each in self.overlay), folder, folder / "Scripts"]
        return shutil.which(name, path=os.pathsep.join(map(str, folders))) if self.found else None


def records_in(import_path: Sequence[Path]) -> dict[str, Path]:
    """The `.dist-info` folders, by normalised distribution name."""
    found = (record for folder in reversed(import_path) for record in folder.glob("*-*.dist-info"))
    return {normalised(record.stem.rpartition("-")[0]): record for record in found}


def version_of(record: Path) -> str:
    return record.stem.rpartition("-")[2]
