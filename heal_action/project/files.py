"""Writes that leave either the old bytes or the new ones."""

import os
import re
import stat
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

REPLACE_PAUSES = (0.01, 0.05, 0.1, 0.25, 0.5, 1)
"""Windows refuses to replace a file while a virus scanner or an indexer has it open."""
_BY_PRODUCTS = re.compile(
    r"(^|/)(__pycache__|\.\w+_cache|\.hypothesis|\.coverage(\.[^/]*)?|self_heal_report.json)(/|$)"
)


def is_by_product(path: str) -> bool:
    """What Python and the checks write as they run."""
    return bool(_BY_PRODUCTS.search(path))


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def stamp(file: str) -> tuple[str, int, int, int]:
    """Changes whenever the file, or the list of a folder's entries, does."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return file, 0, 0, 0
    return file, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def scratch_name(path: Path) -> Path:
    """Fixed, so that the run after a kill can find it."""
    return path.with_name(f".heal-{digest(os.fsencode(path.name))[:12]}.tmp")


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Keeps the file's mode and owner, and writes through a symlink."""
    path = path.resolve()
    scratch = scratch_name(path)
    try:
        scratch.unlink(missing_ok=True)
        with scratch.open("xb") as file:
            _inherit(path, scratch)
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        _replace(scratch, path)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise


def _replace(source: Path, target: Path) -> None:
    for pause in REPLACE_PAUSES:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    return os.replace(source, target)


def _inherit(path: Path, scratch: Path) -> None:
    with suppress(FileNotFoundError):
        status = path.stat()
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(scratch, status.st_uid, status.st_gid)
        scratch.chmod(stat.S_IMODE(status.st_mode))


def rewrite_source(path: Path, data: bytes) -> None:
    """Python and mypy trust their caches while a file's size and mtime second are the same, so this changes it."""
    earlier = int(path.stat().st_mtime) if path.exists() else 0
    write_atomically(path, data)
    with suppress(OSError):
        moment = max(time.time(), earlier + 1)
        os.utime(path, (moment, moment))


def drop_stale_bytecode(path: Path) -> None:
    """For an edit by someone else that kept the file's time, or came within the second in which it was compiled."""
    with suppress(OSError):
        status = path.stat()
        written = max(status.st_mtime_ns, status.st_ctime_ns)
        for cached in (path.parent / "__pycache__").iterdir():
            if cached.name.startswith(f"{path.stem}.") and cached.stat().st_mtime_ns <= written:
                cached.unlink()
