"""The folder that `HEAL_PROBE` names, shared with heal. It holds the request, and the records that answer it."""

from __future__ import annotations

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.environ["HEAL_PROBE"]
with open(os.path.join(FOLDER, "request"), "rb") as _file:
    request: dict[str, Any] = marshal.load(_file)

# Bound now, because tests replace these.
_open, _write, _close, _getpid = os.open, os.write, os.close, os.getpid
_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
_relative_paths: dict[str, str] = {}


def send(kind: str, *fields: Any) -> None:
    """Written at once, since the process may be killed; opened each time, since it may close its files."""
    file = "results" if "fork_server" in request else f"{_getpid()}.records"
    try:
        descriptor = _open(f"{FOLDER}/{file}", _FLAGS, 0o600)
        try:
            _write(descriptor, marshal.dumps((kind, *fields), 4))
        finally:
            _close(descriptor)
    except (OSError, ValueError):
        pass


def relative(path: str) -> str:
    """An absolute path as heal names it."""
    if path not in _relative_paths:
        try:
            _relative_paths[path] = os.path.relpath(os.path.realpath(path), request["root"]).replace(os.sep, "/")
        except ValueError:  # Another drive.
            _relative_paths[path] = path
    return _relative_paths[path]


def test_id(config: Any, node_id: str) -> str:
    """A pytest node as heal names it."""
    file, separator, rest = node_id.partition("::")
    return relative(os.path.join(str(getattr(config, "rootpath", None) or config.rootdir), file)) + separator + rest


def hide_from_children() -> None:
    """Processes that a test starts are not recorded, even if they run tests."""
    os.environ.pop("HEAL_PROBE", None)
    remove_from_variable("PYTHONPATH", request["boot"], os.pathsep)


def remove_from_variable(variable: str, entry: str, separator: str) -> None:
    kept = [other for other in os.environ.pop(variable, "").split(separator) if other != entry]
    if any(kept):
        os.environ[variable] = separator.join(kept)
