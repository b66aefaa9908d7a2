"""heal's side of the probe: sets it up for one command, and reads what it saw."""

import marshal
import os
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec

from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.core.records import Failure, Frame, Outcome, RunWarning, Span
from heal_action.execute import tracebacks
from heal_action.execute.cache.accesses import Accesses
from heal_action.execute.environment import PROBE_BOOT, with_probe
from heal_action.project.project import Project

STALL_SECONDS = 60
_STACK_LINE = lazy_regex(r'File "(.+)", line (\d+) in (.+)')


def prepare(folder: Path, root: Path, request: Mapping[str, object], variables: Mapping[str, str]) -> dict[str, str]:
    """Leaves the request in `folder`, and returns the variables with which any Python starts the probe."""
    (folder / "request").write_bytes(marshal.dumps({"root": str(root), "boot": PROBE_BOOT, **request}, 4))
    return with_probe(variables) | {"HEAL_PROBE": str(folder)}


class Observation:
    def __init__(
        self,
        project: Project,
        folder: Path,
        only: Collection[str] | None,
        watch: Sequence[Span],
        request: Mapping[str, object],
    ) -> None:
        self._project, self._folder, self._watch = project, folder, watch
        self._size, self._grew_at = 0, time.monotonic()
        self._request: dict[str, Any] = {
            "only": None if only is None else sorted(only),
            "watch": [(span.path, span.first, span.last) for span in watch],
            **request,
        }
        self.outcomes: dict[str, Outcome] = {}
        self.failures: dict[str, Failure] = {}
        self.warnings: dict[RunWarning, None] = {}
        self.unfinished: set[str] = set()
        """Tests that started and gave no result."""
        self.is_for_some = only is not None
        self.collected: dict[str, str] = {}
        """The file of each test."""
        self.seconds: dict[str, float] = {}
        self.used: dict[str, set[str]] = {}
        """By test, as `probe/usage.py` writes it; what all tests share is under ""."""
        self.accesses = Accesses()
        self._offsets: dict[Path, int] = {}
        self._kinds: set[str] = set()
        self._reached: set[Span] = set()
        self.narrowed = False
        self.reached: frozenset[Span] | None = None

    def environment(self, variables: dict[str, str]) -> dict[str, str]:
        return prepare(self._folder, self._project.root, self._request, variables)

    @property
    def unaffected(self) -> set[str]:
        """The collected tests that it was told to leave out."""
        return set(self.collected).intersection(self._request.get("unaffected", ()))

    def ask_to_stop(self) -> None:
        (self._folder / "stop").touch()

    def _records(self) -> Iterator[tuple[Any, ...]]:
        """Those not read yet."""
        for file in sorted(self._folder.glob("*.records"), key=lambda file: file.stat().st_mtime_ns):
            with file.open("rb") as whole:
                start = whole.seek(self._offsets.get(file, 0))
                stream = BytesIO(whole.read())
            with suppress(EOFError, ValueError, TypeError):
                while True:
                    record = marshal.load(stream)
                    self._offsets[file] = start + stream.tell()
                    yield record

    def stalled(self) -> bool:
        """A fault that fails one test often makes a later one loop, which must not cost the whole run's time."""
        size = sum(file.stat().st_size for file in self._folder.glob("*.records"))
        if size != self._size:
            self._size, self._grew_at = size, time.monotonic()
        if time.monotonic() - self._grew_at < STALL_SECONDS:
            return False
        self._grew_at = time.monotonic()
        self.read()
        return "failed" in self.outcomes.values()

    def read(self) -> None:
        kinds, reached = self._kinds, self._reached
        for kind, *fields in self._records():
            kinds.add(kind)
            if kind == "start":
                self.unfinished.add(fields[0])
            elif kind == "test":
                self._test(*fields)
            elif kind == "collected":
                names = fields[0].split("\0") if fields[0] else []
                self.collected.update(zip(names[::2], names[1::2], strict=False))
            elif kind == "used":
                self.used.setdefault(fields[0], set()).update(map(sys.intern, filter(None, fields[1].split("\0"))))
                self.seconds[fields[0]] = self.seconds.get(fields[0], 0) + fields[2]
            elif kind == "process":
                self.accesses.process_starts(*fields)
            elif kind == "accesses":
                self.accesses.process_ends(*fields)
            elif kind == "crash":
                self.failures[""] = self.with_project_paths(msgspec.convert(fields[0], Failure))
            elif kind == "warning":
                self.warnings[RunWarning(fields[0], fields[1], self._project_path(fields[2]) or "", fields[3])] = None
            elif kind == "reached":
                reached.add(self._watch[fields[0]])
        self.narrowed = "narrowed" in kinds
        is_known = "untraceable" not in kinds and ("watched in part" not in kinds or reached.issuperset(self._watch))
        self.reached = frozenset(reached) if "watching" in kinds and is_known else None

    def _test(self, test: str, outcome: Outcome, failure: dict[str, Any] | None) -> None:
        self.unfinished.discard(test)
        if self.outcomes.get(test) != "failed":
            self.outcomes[test] = outcome
            if failure:
                self.failures[test] = self.with_project_paths(msgspec.convert(failure, Failure))

    def with_project_paths(self, failure: Failure) -> Failure:
        return tracebacks.with_project_paths(failure, self._project_path)

    @memoize
    def _project_path(self, path: str) -> str | None:
        inside = self._project.relative(path)
        return inside if inside and os.path.isfile(self._project.root / inside) else None

    def hung_stack(self) -> tuple[Frame, ...]:
        """The stack, when it was stopped, of the process that was deepest in the project's code."""
        stacks = []
        for file in self._folder.glob("*.stack"):
            lines = _STACK_LINE.findall(file.read_text(errors="replace"))
            frames = tuple(Frame(path, int(line), name) for path, line, name in reversed(lines))
            stacks.append(self.with_project_paths(Failure("", "", frames)).frames)
        return max(stacks, key=lambda stack: sum(frame.in_project for frame in stack), default=())
