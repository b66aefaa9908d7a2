"""One bounded subprocess: an argument list, no terminal, and a process group that is killed whole."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

from msgspec import Struct

from heal_action.core.errors import ToolError

MEGABYTE = 2**20
OUTPUT_LIMIT = MEGABYTE
POLL_SECONDS = 0.05
POLLS_PER_MEMORY_CHECK = 5
GRACE_SECONDS = 5

_running: set["subprocess.Popen[bytes]"] = set()


class Limits(Struct, frozen=True):
    seconds: float
    memory: int | None = None
    """Resident bytes, over the process and its descendants."""
    output: int = OUTPUT_LIMIT
    """Bytes kept of each stream: its start and its end."""
    stalled: Callable[[], bool] | None = None
    """Polled; true means that it hangs."""


class Finished(Struct, frozen=True):
    status: int
    stdout: bytes
    stderr: bytes
    seconds: float
    peak_memory: int
    killed: Literal["", "time", "memory"]

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace")


class Waiting(Struct, frozen=True):
    """A command that was started early, and the input on which it goes on."""

    child: "subprocess.Popen[bytes]"
    signal: bytes


class _Reader(threading.Thread):
    def __init__(self, pipe: IO[bytes] | None, limit: int, echo: IO[str] | None) -> None:
        super().__init__(daemon=True)
        self._pipe, self._half, self._echo = pipe, limit // 2, echo
        self._kept, self._cut = bytearray(), False

    def run(self) -> None:
        if not self._pipe:
            return
        with self._pipe:
            while chunk := os.read(self._pipe.fileno(), 65536):
                self._show(chunk)
                self._kept += chunk
                if len(self._kept) > 2 * self._half:
                    self._cut = True
                    del self._kept[self._half : -self._half]

    def _show(self, chunk: bytes) -> None:
        if self._echo:
            with suppress(OSError, ValueError):
                if buffer := getattr(self._echo, "buffer", None):
                    buffer.write(chunk)
                else:
                    self._echo.write(chunk.decode(errors="replace"))
                self._echo.flush()

    def result(self) -> bytes:
        self.join(1)  # A process that left the group may hold the pipe open for ever.
        kept = bytes(self._kept)
        return kept[: self._half] + b"\n[output cut]\n" + kept[self._half :] if self._cut else kept


class _Waiter(threading.Thread):
    """Writes standard input and waits for the exit. Unlike polling, a thread sees it at once."""

    def __init__(self, child: "subprocess.Popen[bytes]", stdin: bytes | None) -> None:
        super().__init__(daemon=True)
        self._child, self._stdin = child, stdin
        self.peak_memory = 0
        self.exited = threading.Event()

    def run(self) -> None:
        child = self._child
        if child.stdin:
            with suppress(OSError), child.stdin:
                child.stdin.write(self._stdin or b"")
        if sys.platform != "win32":
            with suppress(ChildProcessError):
                _, status, usage = os.wait4(child.pid, 0)
                child.returncode = os.waitstatus_to_exitcode(status)
                self.peak_memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        child.wait()
        self.exited.set()


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    limits: Limits,
    *,
    stdin: bytes | None = None,
    echo: tuple[IO[str], IO[str]] | None = None,
    on_start: Callable[[], object] = tuple,
    waiting: Waiting | None = None,
) -> Finished:
    """Raises `ToolError` if it cannot start. `echo` gets its two streams as they come."""
    started = time.monotonic()
    child = waiting.child if waiting else start(argv, cwd, env, has_input=stdin is not None)
    _running.add(child)
    out = _Reader(child.stdout, limits.output, echo[0] if echo else None)
    err = _Reader(child.stderr, limits.output, echo[1] if echo else None)
    waiter = _Waiter(child, waiting.signal if waiting else stdin)
    try:
        for thread in (waiter, out, err):
            thread.start()
        on_start()
        killed, peak = _watch(child.pid, waiter, limits, started)
        if killed == "time" and sys.platform != "win32":
            _signal_group(child, signal.SIGURG)  # The probe answers with its stack; anything else ignores it.
            waiter.exited.wait(0.2)
    except KeyboardInterrupt as interrupt:
        if echo:
            _signal_group(child, getattr(interrupt, "number", signal.SIGINT))
            waiter.exited.wait(GRACE_SECONDS)
            time.sleep(0.2)  # So that its last output is shown.
        raise
    finally:
        # The user's own script may mean to leave a daemon behind.
        if not (echo and waiter.exited.is_set()):
            _kill(child)
        _running.discard(child)
    waiter.exited.wait(GRACE_SECONDS)
    seconds = time.monotonic() - started
    status = -9 if child.returncode is None else child.returncode
    return Finished(status, out.result(), err.result(), seconds, max(peak, waiter.peak_memory), killed)


def start(argv: Sequence[str], cwd: Path, env: Mapping[str, str], *, has_input: bool) -> "subprocess.Popen[bytes]":
    stdin, pipe = subprocess.PIPE if has_input else subprocess.DEVNULL, subprocess.PIPE
    try:
        return subprocess.Popen(argv, cwd=cwd, env=env, stdin=stdin, stdout=pipe, stderr=pipe, start_new_session=True)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ToolError(f"`{argv[0]}` could not be started: {cause}. Install it, or correct the command.") from None


def _watch(pid: int, waiter: _Waiter, limits: Limits, started: float) -> tuple[Literal["", "time", "memory"], int]:
    peak, deadline = 0, started + limits.seconds
    polls = 0
    while not waiter.exited.wait(min(POLL_SECONDS, max(deadline - time.monotonic(), 0))):
        if time.monotonic() >= deadline or (limits.stalled and limits.stalled()):
            return "time", peak
        polls += 1
        if limits.memory and polls % POLLS_PER_MEMORY_CHECK == 0:
            peak = max(peak, _resident(pid))
            if peak > limits.memory:
                return "memory", peak
    return "", peak


def _resident(pid: int) -> int:
    import psutil

    total = 0
    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        for member in (leader, *leader.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def _signal_group(child: "subprocess.Popen[bytes]", number: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)


def _kill(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is None:
        kill_tree(child.pid)  # For descendants that started a group of their own, and on Windows for all of them.
    if sys.platform != "win32":
        _signal_group(child, signal.SIGKILL)


def discard(child: "subprocess.Popen[bytes]") -> None:
    """Ends one that was started and never run."""
    _signal_group(child, signal.SIGKILL)
    child.communicate()


def kill_tree(pid: int) -> None:
    """With its descendants, and only if heal started it."""
    import psutil

    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        if os.getpid() in (parent.pid for parent in leader.parents()):
            for member in (*leader.children(recursive=True), leader):
                with suppress(psutil.Error):
                    member.kill()


def kill_all() -> None:
    """Ends what other threads started, when heal itself is stopped."""
    for child in list(_running):
        _kill(child)
