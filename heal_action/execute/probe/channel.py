"""The folder that `HEAL_PROBE` names, shared with heal. It holds the request and a file of records for each process."""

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


def send(kind: str, *fields: Any) -> None:
    """Written at once, since the process may be killed; opened each time, since it may close its files."""
    try:
        descriptor = _open(f"{FOLDER}/{_getpid()}.records", _FLAGS, 0o600)
        try:
            _write(descriptor, marshal.dumps((kind, *fields), 4))
        finally:
            _close(descriptor)
    except (OSError, ValueError):
        pass


def relative(path: object) -> str:
    """A path as heal names it."""
    try:
        return os.path.relpath(os.path.realpath(str(path)), request["root"]).replace(os.sep, "/")
    except ValueError:  # Another drive.
        return str(path)


def hide_from_children() -> None:
    """Processes that a test starts are not recorded, even if they run tests."""
    os.environ.pop("HEAL_PROBE", None)
    kept = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder != request["boot"]]
    if any(kept):
        os.environ["PYTHONPATH"] = os.pathsep.join(kept)
    else:
        os.environ.pop("PYTHONPATH", None)
