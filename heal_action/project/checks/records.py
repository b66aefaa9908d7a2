"""What the plan holds."""

import posixpath
import re
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path
from typing import Literal

from msgspec import Struct

PRE_COMMIT = ".pre-commit-config.yaml"
Kind = Literal["tests", "lint", "format", "types", "hooks", "generated"]
_SUFFIXES = {"python": ".py", "pyi": ".pyi", "jupyter": ".ipynb", "markdown": ".md", "toml": ".toml"}


class Origin(Struct, frozen=True):
    file: str
    """Relative to the top of the repository."""
    place: str = ""
    """Such as `line 12`, `hook mypy` or `job test, step 3`."""

    def __str__(self) -> str:
        return f"{self.file} ({self.place})" if self.place else self.file


class FileFilter(Struct, frozen=True):
    """pre-commit's choice of files."""

    files: tuple[str, ...] = ()
    """Regular expressions that must all match."""
    exclude: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    """Any will do. A type is told by the suffix, and one that heal does not know matches whatever is not Python."""

    def matches(self, path: str) -> bool:
        kind = next((kind for kind, suffix in _SUFFIXES.items() if path.endswith(suffix)), "")
        unknown = kind not in ("python", "pyi") and set(self.types) - _SUFFIXES.keys()
        return (
            bool(not self.types or unknown or {kind, "file", "text"}.intersection(self.types))
            and all(re.search(pattern, path) for pattern in self.files)
            and not any(re.search(pattern, path) for pattern in self.exclude)
        )


class Hook(Struct, frozen=True):
    """A pre-commit hook, whether heal knows its tool or not."""

    id: str
    repo: str
    folder: str
    """That of its configuration file, relative to the project's root."""
    stages: tuple[str, ...]
    """By their current names, such as `pre-commit`. Empty if the file names none."""
    filter: FileFilter
    """On paths relative to `folder`. It lacks what a remote hook's own manifest adds, unless heal knows the hook."""
    is_heal: bool = False


class DeclaredCheck(Struct, frozen=True):
    """One run of a recognised tool: `command + options + paths`, in `folder`, with `env`."""

    tool: str
    """A name from `tools.TOOLS`."""
    kind: Kind
    command: tuple[str, ...]
    """The program without its launcher, and its subcommand: `("ruff", "check")`, `("src/manage.py", "test")`."""
    origin: Origin
    options: tuple[str, ...] = ()
    """As written, so `--fix` or `--check` may be among them."""
    paths: tuple[str, ...] = ()
    """The other arguments, relative to `folder`. They may be shell patterns, or a test runner's ids and labels."""
    folder: str = "."
    """Relative to the project's root; `..` if the check runs above it."""
    env: dict[str, str] = {}
    """Only values that are written out."""
    version: str = ""
    """An exact release, such as `0.6.9`; empty if nothing pins one."""
    requirements: tuple[str, ...] = ()
    """What is installed for this check alone, such as a hook's `additional_dependencies` or tox's `deps`."""
    isolated: bool = False
    """Whether it runs without the project's packages, as under `uvx` or as a remote hook."""
    services: tuple[str, ...] = ()
    """The service containers of its job, which `env` may point to."""
    hook: str = ""
    """The id of the hook that runs it."""
    filter: FileFilter | None = None
    """Set if that hook appends the names of the files that match."""
    via: tuple[Origin, ...] = ()
    """The steps that lead to `origin`, outermost first."""
    prefix: str = ""
    """`Project.prefix`."""

    def local(self, path: str) -> str:
        """A path of the project, relative to `folder`."""
        return posixpath.relpath(f"/{self.prefix}{path}", f"/{self.prefix}{self.folder}")

    def covers(self, path: str) -> bool:
        """Whether the check is given this file of the project. The tool's own settings may still exclude it."""
        local = self.local(path)
        if self.filter and not local.startswith("../") and self.filter.matches(local):
            return True
        named = self.paths or ["."] * (not self.filter)
        targets = [posixpath.normpath(target.partition("::")[0]) for target in named]
        return any(_holds(target.split("/"), local.split("/")) for target in targets)

    def targets(self, root: Path) -> list[str]:
        """`paths` with the shell patterns expanded."""
        folder = root / self.folder
        return [found for path in self.paths for found in sorted(glob(path, root_dir=folder, recursive=True)) or [path]]


def _holds(pattern: list[str], parts: list[str]) -> bool:
    if not pattern or pattern == ["."]:
        return parts[:1] != [".."]
    if pattern[0] == "**":
        return any(_holds(pattern[1:], parts[start:]) for start in range(len(parts)))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _holds(pattern[1:], parts[1:])


class LeftOut(Struct, frozen=True):
    command: str
    reason: str
    origin: Origin
    tool: str = ""
    """Set if the tool is a recognised one."""


class TestStep(Struct, frozen=True):
    """The last step of a push or pull-request job that runs tests, directly or not."""

    file: str
    """The workflow that holds the job, relative to the top of the repository."""
    job: str
    index: int
    """In the job's `steps`, from 0."""


class Plan(Struct, frozen=True):
    checks: tuple[DeclaredCheck, ...] = ()
    """Without duplicates: the hooks' checks, then the workflows'. A tool may come several times."""
    left_out: tuple[LeftOut, ...] = ()
    hooks: tuple[Hook, ...] = ()
    """All of them, in order. They are to be run only if `checks` has the tool `pre-commit`."""
    test_steps: tuple[TestStep, ...] = ()
    has_ci: bool = False
    """Whether a push or pull-request workflow reaches a recognised tool."""
    has_schedule: bool = False
    overridden: bool = False
    """Whether `checks` comes from the setting."""

    def of(self, *names: str) -> list[DeclaredCheck]:
        """The checks of these tools or kinds."""
        return [check for check in self.checks if check.tool in names or check.kind in names]
