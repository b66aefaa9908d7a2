"""A throwaway clone: laying out a commit in it, and running commands there."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from healbench.projects import git


@dataclass(frozen=True)
class Run:
    status: int | None
    """None when it ran out of time."""
    output: str
    seconds: float

    @property
    def last_lines(self) -> list[str]:
        return [line.strip()[:200] for line in self.output.splitlines() if line.strip()][-8:]


@dataclass(frozen=True)
class Clone:
    root: Path
    python: Path
    setup: str
    timeout: float

    def git(self, *args: str) -> str:
        return git(self.root, *args)

    @property
    def git_folder(self) -> Path:
        return Path(self.git("rev-parse", "--absolute-git-dir").strip())

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Leaves the clone at the revision where it was found, and returns there first if a replay was killed."""
        marker = self.git_folder / "replay-start"
        if marker.exists():
            self._reset(marker.read_text())
        elif self.git("status", "--porcelain"):
            raise SystemExit(f"{self.root} has uncommitted files, which a replay would destroy. Give a fresh clone.")
        else:
            marker.write_text(self.git("branch", "--show-current").strip() or self.git("rev-parse", "HEAD").strip())
        try:
            yield
        finally:
            self._reset(marker.read_text())
            marker.unlink()

    def commits(self, revisions: str, limit: int, touching: str = "*.py") -> list[str]:
        """Newest first, without merges."""
        walk = ["--no-merges", "--min-parents=1", f"--max-count={limit}"]
        return self.git("rev-list", *walk, revisions, "--", touching).split()

    def check_out(self, commit: str) -> None:
        self._reset(commit)
        if self.setup and (run := self.shell(self.setup)).status != 0:
            raise SetupError(f"the setup command failed at {commit[:10]}: {' | '.join(run.last_lines)}")

    def stage(self, commit: str) -> None:
        """As just before the commit was made: HEAD is its parent, and the index and the files hold the commit."""
        self.check_out(commit)
        self.git("reset", "--quiet", "--soft", f"{commit}^")

    def staged_files(self) -> list[str]:
        return self.git("diff", "--cached", "--name-only", "--diff-filter=d", "-z").split("\0")[:-1]

    def unstaged_files(self) -> list[str]:
        return self.git("diff", "--name-only", "-z").split("\0")[:-1]

    def shell(self, command: str) -> Run:
        return self.run(["sh", "-c", command])

    def run(self, command: list[str], **variables: str) -> Run:
        """Runs a command with the project's environment activated."""
        scripts = self.python.parent
        variables |= {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}", "VIRTUAL_ENV": str(scripts.parent)}
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        started = time.perf_counter()
        # A file, because a pipe would stay open for as long as any process that the tests left behind.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            process = subprocess.Popen(
                command,
                cwd=self.root,
                env=inherited | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
            output.seek(0)
            return Run(status, output.read(), time.perf_counter() - started)

    def _reset(self, revision: str) -> None:
        # Ignored files stay: they hold the environment and the checkers' caches.
        self.git("checkout", "--quiet", "--force", revision)
        self.git("clean", "--quiet", "--force", "-d")


class SetupError(Exception):
    """The project's environment cannot be made to fit a commit."""
