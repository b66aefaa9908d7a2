"""All that a check may depend on besides the files that git compares: tools, packages, ignored files and variables."""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from msgspec import Struct

from heal_action.project.files import digest, is_by_product, stamp
from heal_action.project.project import Project

MAX_FILES = 20_000
"""That git does not compare. With more, looking at them would cost too much."""
_NOT_ENTERED = re.compile(r"\.git|node_modules|\.[tn]ox|\.idea|\.vscode|\.DS_Store|.*\.sw[po]")
_LIBRARY = re.compile(r"[/\\]((site|dist)-packages|python[\d.]+t?(\.zip)?|lib-dynload|Lib|DLLs)$")
_SET_BY_SHELL_OR_HOOK = re.compile(
    r"_|SHLVL|(OLD)?PWD|GIT_(?!CONFIG).*|PRE_COMMIT.*|PREK_.*|PIP_DISABLE_PIP_VERSION_CHECK|PYENV_(DIR|HOOK_PATH)"
)
_USER_SETTINGS = (
    *("ruff/ruff.toml", "ruff/.ruff.toml", "ruff/pyproject.toml", "mypy/config", "black", "pylintrc", "uv/uv.toml"),
)
_INHERITED_SETTINGS = (
    *("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "ruff.toml", ".ruff.toml", "mypy.ini"),
    *(".mypy.ini", ".isort.cfg", ".editorconfig", ".pylintrc"),
)


class Surroundings(Struct, frozen=True):
    """Known by sizes and times, and not by content."""

    files: tuple[str, ...]
    folders: tuple[str, ...]
    """With all that is in them."""

    @classmethod
    def of(cls, top: Path, files: Iterable[str], import_path: Iterable[str], path: str) -> "Surroundings":
        """Installing a package or a program changes the time of its folder."""
        configuration = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        settings = [os.path.join(folder, name) for folder in map(str, top.parents) for name in _INHERITED_SETTINGS]
        settings += [os.path.join(configuration, name) for name in _USER_SETTINGS]
        own = [str(Path(__file__).parents[2]), *(each for each in sys.path if _LIBRARY.search(each))]
        libraries = {each for each in import_path if _LIBRARY.search(each)}
        linked = {each for each in set(import_path) - libraries if not Path(each).is_relative_to(top)}
        programs = filter(os.path.isabs, path.split(os.pathsep))
        return cls(tuple(sorted({*files, *settings, *own, *libraries, *programs})), (str(top), *sorted(linked)))

    def digest(self, listing: Callable[[str], list[str]]) -> str:
        """Of their present state; empty if there are too many. `listing` gives a folder's `other_files`."""
        others = [file for folder in self.folders for file in listing(folder)]
        return digest(ascii(sorted(map(stamp, [*self.files, *others]))).encode()) if len(others) <= MAX_FILES else ""


def other_files(project: Project, outputs: Collection[str], folder: str) -> list[str]:
    """Those in a folder that git does not compare for the project."""
    return list(islice(_walk(folder, _compared_by_git(project, outputs)), MAX_FILES + 1))


def variables_key(variables: Mapping[str, str]) -> list[tuple[str, str]]:
    """The same in a git hook as in the shell that it was started from."""
    folders = dict.fromkeys(variables.get("PATH", "").split(os.pathsep))
    folders.pop(variables.get("GIT_EXEC_PATH", ""), None)
    lasting = {name: value for name, value in variables.items() if not _SET_BY_SHELL_OR_HOOK.fullmatch(name)}
    return sorted((lasting | {"PATH": os.pathsep.join(folders)}).items())


def is_walked(top: Path, file: str) -> bool:
    """Whether a change to it shows without its being named, or else is of no account."""
    return f"{file}{os.sep}".startswith(f"{top}{os.sep}") and "-packages" not in file


def _compared_by_git(project: Project, outputs: Collection[str]) -> set[str]:
    unwatched = project.git_changes.unwatched if project.git_changes else set()
    root = os.path.join(project.root, "")
    return {root + path.replace("/", os.sep) for path in {*project.files, *outputs} - unwatched}


def _walk(top: str, known: Collection[str]) -> Iterator[str]:
    pending = [top]
    while pending:
        try:
            entries = list(os.scandir(folder := pending.pop()))
        except OSError:
            continue
        if folder != top and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        for entry in entries:
            if entry.path in known and entry.is_file(follow_symlinks=False):
                continue
            if not (is_by_product(entry.name) or _NOT_ENTERED.fullmatch(entry.name)):
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    yield entry.path
