"""Records what a whole process reads, and whether it uses anything that another process might use too."""

from __future__ import annotations

import atexit
import os
import sys

from . import channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SPAWNS = frozenset(
    {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty"},
)
_NETWORK = {"socket.connect": "connects", "socket.sendto": "connects", "socket.bind": "listens"}
_CHANGES = {"os.mkdir": 0, "os.remove": 0, "os.rename": 1, "os.link": 1, "os.symlink": 1, "sqlite3.connect": 0}
"""With the position of the path."""
_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "tempfile.mkdtemp", "tempfile.mkstemp"}).union(
    SPAWNS, _NETWORK, _CHANGES
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_OWN_CONNECTIONS = ("psycopg", "psycopg2", "MySQLdb", "mariadb", "pyodbc", "oracledb", "pymssql", "grpc", "zmq")
"""Their sockets are opened in C, where no audit event shows them."""
# Bound now, because tests replace these.
_abspath, _fsdecode, _access = os.path.abspath, os.fsdecode, os.access

_read: set[str] = set()
_written: set[str] = set()
_temporary: set[str] = set()
"""Files and folders under names that no other process has."""
_created: set[str] = set()
"""Folders that did not exist before."""
_programs: set[str] = set()
_traits: set[str] = set()


def attach() -> None:
    import_path = [_abspath(folder) for folder in sys.path if folder]
    channel.send("process", [sys.executable, *import_path])
    watch()
    atexit.register(_send)


def watch() -> None:
    sys.addaudithook(_audit)


def forget_fork() -> None:
    """The fork server's own is no doing of the tests."""
    _traits.discard("forks")


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EVENTS:
        try:
            _note(event, arguments)
        except Exception:  # Tests replace all sorts of things, and must not fail for it.
            _traits.add("unknown")


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _NETWORK:
        _traits.add(_NETWORK[event])
    elif event in SPAWNS:
        _traits.add("forks" if event == "os.fork" else "spawns")
        if event in ("subprocess.Popen", "os.exec", "os.posix_spawn"):
            _programs.add(_fsdecode(arguments[0]))
        if event == "os.exec":
            _send()
    elif not isinstance(name := arguments[_CHANGES.get(event, 0)] or ".", int):
        path, is_within_a_folder = _fsdecode(name), event == "os.remove" and arguments[1] not in (None, -1)
        if not (path.startswith((channel.FOLDER, ":memory:")) or "mode=memory" in path or is_within_a_folder):
            _note_path(event, _abspath(path), arguments[2] if event == "open" else 0)


def _note_path(event: str, path: str, flags: int) -> None:
    if event.startswith("tempfile") or (flags & os.O_EXCL and flags & os.O_CREAT):
        _temporary.add(path)
    elif event == "os.mkdir":
        if not _access(path, os.F_OK):
            _created.add(path)
    elif event in _CHANGES or flags & _WRITING:
        if event == "sqlite3.connect" or (flags & os.O_RDWR and not flags & os.O_TRUNC):
            _read.add(path)
        _written.add(path)
    elif path not in _written:
        _read.add(path)


def _send() -> None:
    files = set()
    for module in list(sys.modules.values()):
        try:
            files.add(object.__getattribute__(module, "__dict__").get("__file__"))  # Wakes no lazy module.
        except (AttributeError, TypeError):
            continue
    _read.update(_abspath(file) for file in files if isinstance(file, str))
    send_shared(_lasting(_read))


def send_shared(read: list[str]) -> None:
    if any(name in sys.modules for name in _OWN_CONNECTIONS):
        _traits.add("database")
    channel.send("accesses", read, _lasting(_written | _created), list(_programs), list(_traits))


def _lasting(paths: set[str]) -> list[str]:
    """Without the standard library, bytecode, temporary files, and what is in a folder that this process made."""
    library, temporary = os.path.dirname(os.__file__), getattr(sys.modules.get("tempfile"), "tempdir", None)
    others = (path for path in list(paths) if "-packages" in path or not path.startswith(library))
    return [path for path in others if "__pycache__" not in path and path != temporary and not _is_own(path)]


def _is_own(path: str) -> bool:
    while path not in _temporary:
        path, name = os.path.split(path)
        if not name or path in _created:
            return bool(name)
    return True
