"""Keeps only the two ends of a long captured output. pytest would hold all of it in memory, several times over.

What a test reads with `capsys` or `capfd` is captured apart, and stays whole.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

MAX_BYTES, MAX_BYTES_LATER = 128 * 1024, 2048
"""Of one stream in one phase of a test."""
LATER_AFTER_BYTES = 8 * 2**20


def limit(config: Any) -> None:
    manager = config.pluginmanager.getplugin("capturemanager")
    if not (read := getattr(manager, "read_global_capture", None)):
        return
    total = 0

    def read_shortened() -> Any:
        nonlocal total
        for stream in ("out", "err"):
            with suppress(AttributeError, OSError, ValueError):
                file = getattr(manager._global_capturing, stream).tmpfile.buffer
                total += _shorten(file, MAX_BYTES if total < LATER_AFTER_BYTES else MAX_BYTES_LATER)
        return read()

    manager.read_global_capture = read_shortened


def _shorten(file: Any, most: int) -> int:
    """Returns its new size."""
    if (size := int(file.seek(0, 2))) <= most:
        return size
    file.seek(0)
    start = file.read(most // 2)
    file.seek(size - most // 2)
    text = (start + b"\n[output cut]\n" + file.read()).decode(errors="ignore")
    file.seek(0)
    file.write(text.encode())
    return int(file.truncate())
