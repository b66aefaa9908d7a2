"""Which of the collected tests run, in what order, and until when."""

from __future__ import annotations

import os
from typing import Any

from . import channel

_UNAFFECTED = frozenset(channel.request.get("unaffected", ()))
_RANKS: dict[str, int] = channel.request.get("ranks", {})
_stat = os.stat

reorders = bool(_RANKS)


def announce(tests: list[tuple[str, str]]) -> None:
    """Each collected test, with its file."""
    channel.send("collected", "\0".join(part for test in tests for part in test))


def is_due(test: str) -> bool:
    return test not in _UNAFFECTED


def rank(test: str, file: str) -> int:
    return _RANKS.get(test, _RANKS.get(file, _RANKS.get("", 0)))


def empties_the_database(kind: Any) -> bool:
    """Django runs such classes last, since the others may need the rows that migrations made."""
    names = {base.__name__ for base in getattr(kind, "__mro__", ()) if base.__module__.startswith("django.")}
    return "TransactionTestCase" in names and "TestCase" not in names


def should_stop() -> bool:
    if not channel.request.get("limited"):
        return False
    try:
        _stat(f"{channel.FOLDER}/stop")
    except OSError:
        return False
    return True
