"""Turns a test runner into a server that tries edits in memory, each in a fork of its own.

heal leaves a job in the file `job`. Whoever takes it renames it `current`, so that every Python that starts while it
runs sees the same edits. What happens is appended to `results`.
"""

from __future__ import annotations

import atexit
import gc
import marshal
import os
import sys
import time
import traceback
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from . import accesses, channel, overlay, tracer
from .channel import send

INSIDE_A_TEST = "HEAL_PROBE_INSIDE"

request: dict[str, Any] = channel.request["fork_server"]
job: dict[str, Any] = {}
"""Empty in a process that is still to be forked."""

# Bound now, because tests replace these.
_exit, _clock = os._exit, time.perf_counter
_started_at = [0.0]


def begin_job() -> None:
    with open(f"{channel.FOLDER}/current", "rb") as file:
        job.update(marshal.load(file))
    overlay.install(job["sources"])
    if job["trace"]:
        (tracer.start if INSIDE_A_TEST in os.environ else tracer.start_with_imports)()
        atexit.register(_send_lines)


def _send_lines() -> None:
    send("lines", tracer.take())


def before_imports() -> None:
    """The runner has started, and has not yet imported the tests."""
    accesses.watch()
    if request["start"] == "imported" and not job:
        _serve()
        if overlay.is_too_late(job["sources"]):
            finish("unsupported")
    elif not job:
        tracer.start_with_imports()


def before_tests() -> None:
    """The runner has collected the tests. This returns only in a process that has a job."""
    os.environ[INSIDE_A_TEST] = "1"
    if not job:
        tracer.stop()
        overlay.find_functions()
        _serve()
        if not overlay.swap(job["functions"]):
            finish("unsupported")
    if job["trace"]:
        _send_lines()


def _serve() -> None:
    """Returns in each fork, and never in the server."""
    gc.freeze()  # A collection in the fork would touch, and so copy, every page.
    while True:
        _await_job()
        child = os.fork()
        if not child:
            send("forked", os.getpid())
            accesses.forget_fork()
            begin_job()
            return
        for _ in _pauses(child):
            if os.waitpid(child, os.WNOHANG)[0]:
                break
        os.unlink(f"{channel.FOLDER}/current")
        send("ended")


def _await_job() -> None:
    for _ in _pauses():
        if os.path.exists(f"{channel.FOLDER}/quit"):
            _leave(request["start"] == "collected")
        if os.path.exists(f"{channel.FOLDER}/job"):
            os.rename(f"{channel.FOLDER}/job", f"{channel.FOLDER}/current")
            return


def _pauses(child: int = 0) -> Iterator[None]:
    """Short at first. If heal has been killed, nothing else would end the server and its child."""
    since = _clock()
    while True:
        yield
        time.sleep(0.0005 if _clock() - since < 0.2 else 0.01)
        try:
            os.kill(request["heal"], 0)
        except OSError:
            if child:
                os.kill(child, 9)
            _exit(0)


def _leave(runner_has_set_up: bool) -> None:
    """pytest must write no report and no cache. A runner such as Django's must drop the database that it made."""
    if runner_has_set_up and "_pytest" not in sys.modules:
        sys.exit(0)
    _exit(0)


def is_known_failing(test: str) -> bool:
    return any(
        test == pattern or test.startswith((f"{pattern}::", f"{pattern}[")) or fnmatchcase(test, pattern)
        for pattern in request["known_failing"]
    )


def test_starts(test: str) -> None:
    send("start", test)
    if job["trace"]:
        tracer.start()  # The test before may have set a trace function of its own.
    _started_at[0] = _clock()


def test_ends(test: str, outcome: str, error: BaseException | None) -> bool:
    """Whether to go on."""
    seconds = _clock() - _started_at[0] if _started_at[0] else 0.0
    if job["trace"]:
        _send_lines()
    frames = traceback.walk_tb(error.__traceback__) if error else ()
    places = [(tracer.project_path(frame.f_code.co_filename), line or 0) for frame, line in frames]
    path, line = next((place for place in reversed(places) if place[0]), ("", 0))
    send("test", test, outcome, seconds, type(error).__name__ if error else "", path, line)
    return outcome != "failed" or job["exhaustive"]


def finish(how: str = "finished") -> None:
    if how == "finished" and request["in_copy"]:
        files = [str(vars(module).get("__file__")) for module in list(sys.modules.values()) if type(module) is type(os)]
        send("imported", [os.path.realpath(file) for file in files if os.path.isabs(file)])
    accesses.send_shared([])
    send(how)
    _leave(how == "finished" and request["start"] != "collected")
