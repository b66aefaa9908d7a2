"""What makes a process that is heal's alone quicker. None of it is done to a program that calls heal."""

import atexit
import gc
import os
import sys
from contextlib import suppress

_status: list[int] = []


def begin() -> None:
    # Syntax trees are millions of objects that live for the whole run; looking for garbage among them is wasted.
    gc.set_threshold(1_500_000, 5, 50)
    sys.setswitchinterval(0.001)  # A thread that only starts a process must not wait long for its turn.
    atexit.register(_leave)
    if "typing_extensions" not in sys.modules:
        # msgspec takes it if it is there. heal needs none of it, and it is a fifteenth of a quick run.
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            import msgspec  # noqa: F401
        finally:
            del sys.modules["typing_extensions"]


def end_with(status: int) -> None:
    _status.append(status)


def _leave() -> None:
    """After every other exit handler of the run, and instead of freeing each object."""
    with suppress(OSError, ValueError, AttributeError):
        if _status:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(_status[0])
