"""heal's own folder: the lock, the runs, the log and the caches. It is never in the working tree."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.project.files import digest
from heal_action.project.git import Git

RUNS_CLEARED = 50

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: Path, timeout: float, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """The system releases the lock when its holder dies, so it cannot go stale."""
    deadline, waited = time.monotonic() + timeout, False
    with path.open("ab") as file:
        while True:
            try:
                _try_lock(file.fileno())
                break
            except (BlockingIOError, PermissionError):
                if time.monotonic() > deadline:
                    raise HealError("Another heal run is still running here. Let it finish, or stop it.") from None
            if not waited:
                waited = True
                on_wait()
            time.sleep(0.05)
        yield


def whole_run(run_id: str) -> str:
    """The id of the run that this may be a part of."""
    return run_id.partition(".")[0]


class State:
    def __init__(self, folder: Path, git: Git | None = None) -> None:
        self.folder = folder
        self.git = git
        self.runs = folder / "runs"
        self.cache = folder / "cache"
        self.pending = folder / "pending"
        """An empty file for each run whose edits are still provisional."""
        self.log = folder / "healing-log.jsonl"

    @classmethod
    def of(cls, root: Path, git: Git | None) -> "State":
        if git:
            return cls(git.folder / "heal", git)
        home = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local" / "state"
        return cls(Path(home, "heal", f"{root.name}-{digest(os.fsencode(root))[:12]}"))

    @contextmanager
    def lock(self, timeout: float, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Runs in one working tree take turns."""
        try:
            for folder in (self.runs, self.cache, self.pending):
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HealError(f"heal cannot keep its journal in {self.folder}: {error.strerror}.") from None
        with locked(self.folder / "lock", timeout, on_wait):
            try:
                yield
            finally:
                self._clear_unredacted()

    def _clear_unredacted(self) -> None:
        """pytest's lists of test ids, and the probe's records that a kill left. Only the latest runs can have any."""
        latest = self.run_folders(RUNS_CLEARED)
        records = [
            run / name for run in latest if run.is_dir() for name in os.listdir(run) if name.startswith("probe-")
        ]
        for folder in filter(Path.exists, [self.cache / "pytest" / "v" / "cache", *records]):
            shutil.rmtree(folder, ignore_errors=True)

    def cache_for(self, root: Path) -> Path:
        """The projects of a monorepo share this folder, but not their caches."""
        folder = self.cache / digest(os.fsencode(root))[:12]
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def new_run(self) -> Path:
        """A folder whose name is the run's id. The ids sort by time."""
        now = time.time()
        stamp = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(now))}-{int(now % 1 * 1000):03d}{os.urandom(2).hex()}"
        folder = self.runs / stamp
        folder.mkdir(mode=0o700)
        return folder

    def part_folder(self, run: Path, number: int) -> Path:
        """The folder for one project of a monorepo's run."""
        folder = self.runs / f"{run.name}.{number:03d}"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def run_folders(self, most: int | None = None) -> list[Path]:
        """Newest first."""
        return (
            [self.runs / name for name in sorted(os.listdir(self.runs), reverse=True)[:most]]
            if self.runs.is_dir()
            else []
        )
