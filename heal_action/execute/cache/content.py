"""A name for what the project's files hold: the base commit, and the content of each file that differs from it."""

import os
import stat
from collections.abc import Collection

from heal_action.core.memo import memoize
from heal_action.project.files import digest, is_by_product
from heal_action.project.project import Project
from heal_action.project.source import Source, read_start

MAX_CHANGED_FILES = 1000
MAX_BYTES_COMPARED = 256 * 1024
"""A larger file that is not Python is known by its size and time."""


def content_key(project: Project, outputs: Collection[str]) -> str:
    """The same whether files are staged or not, and whoever edited them. Empty if too much differs, or outside git."""
    if not project.git_changes or len(project.changes) > MAX_CHANGED_FILES:
        return ""
    contents = {path: content for path, content in _as_found(project).items() if path not in outputs}
    for path in list(project.edited):
        if (now := project.version(path)).content != project.original(path).content:
            contents[path] = _of_source(now)
    return digest(ascii((project.git_changes.base, sorted(contents.items()))).encode())[:24]


@memoize
def _as_found(project: Project) -> dict[str, str]:
    paths = {path for change in project.changes for path in change.paths}
    return {path: _on_disk(project, path) for path in paths if not is_by_product(path)}


def _on_disk(project: Project, path: str) -> str:
    try:
        status = os.stat(file := project.root / path)
    except OSError:
        return ""
    if not stat.S_ISREG(status.st_mode) or (status.st_size > MAX_BYTES_COMPARED and not path.endswith(".py")):
        return f"{status.st_size} {status.st_mtime_ns}"
    return _of_bytes(read_start(file), status.st_mode) + f" {status.st_mtime_ns}" * (status.st_size > 2**21)


@memoize
def _of_source(source: Source) -> str:
    return _of_bytes(source.data, source.mode or 0) if source.exists else ""


def _of_bytes(data: bytes, mode: int) -> str:
    return digest(data) + "x" * bool(mode & stat.S_IXUSR)
