"""Finds the commit that broke the tests, in a copy of the tree. HEAD and the index are left alone."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from heal_action.core.errors import UnreadableError
from heal_action.execute.fork_server import ForkServer, Job, JobResult
from heal_action.project import diffs
from heal_action.project.git import DIFF, Git, GitError
from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.search.mutant_runner import MutantRunner
from heal_action.search.suspect_change import MAX_FILES, SuspectChange, is_relevant

MAX_COMMITS = 512
_BUILT = (".py", ".so", ".pyd")


class CannotBisectError(Exception):
    """Its message tells the user why. It is empty when there is no history."""


def breaking_change(runner: MutantRunner) -> SuspectChange:
    """The first commit at which the failing tests fail. It takes at most half of the time that is left."""
    project, git = runner.session.project, runner.session.project.git
    if not git or not project.git_changes or not project.git_changes.head:
        raise CannotBisectError("")
    try:
        commits = git.text("rev-list", "--first-parent", f"-n{MAX_COMMITS}", "HEAD").split()
        if len(commits) < 2:
            raise CannotBisectError("")
        with tempfile.TemporaryDirectory(prefix="heal-", ignore_cleanup_errors=True) as folder:
            copy = _Copy(runner, git, Path(folder).resolve())
            at = _first_failing(copy, commits)
        return _change_of(project, git, commits[at + 1], commits[at])
    except (GitError, OSError) as error:
        raise CannotBisectError(f"The history could not be bisected: {error}") from None


def _first_failing(copy: "_Copy", commits: list[str]) -> int:
    if not copy.fails_at(commits[0], exactly=True):
        raise CannotBisectError("A fresh copy of HEAD does not fail in this way, so no commit was blamed.")
    # Breakage is usually recent, so the steps start small.
    bad, good = 0, 1
    while copy.fails_at(commits[good]):
        if good == len(commits) - 1:
            cause = f"The tests fail {good} commits back too, so the cause may be a dependency or the environment."
            raise CannotBisectError(cause)
        bad, good = good, min(2 * good, len(commits) - 1)
    while good - bad > 1:
        middle = (bad + good) // 2
        bad, good = (middle, good) if copy.fails_at(commits[middle]) else (bad, middle)
    return bad


class _Copy:
    def __init__(self, runner: MutantRunner, git: Git, folder: Path) -> None:
        self._session, self._run, self._git, self._folder = runner.session, runner.failed_run, git, folder
        self._launch = runner.launch()._replace(tests=runner.failing)
        self._clock, self._reserve = runner.clock, runner.clock.left() / 2
        ignored = git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        self._built = [name for name in ignored if name.endswith(_BUILT)]
        """Such as a version module or an extension, which git does not hold."""

    def fails_at(self, commit: str, *, exactly: bool = False) -> bool:
        """With `exactly`, a test must raise what it raised for the user. One that does not exist yet does not fail."""
        self._session.log.doing("repair", "bisect", f"Bisecting: {commit[:10]}")
        result = self._test(self._check_out(commit))
        project = self._session.project
        if originals := set(filter(None, map(project.relative, result.imported))).intersection(project.python_files):
            cause = f"A copy of the tree still imports the original {min(originals)}, so it was not bisected."
            raise CannotBisectError(cause)
        failures = self._run.failures
        same = (test in failures and result.tests[test].exception == failures[test].exception for test in result.failed)
        return any(same) if exactly else bool(result.failed)

    def _check_out(self, commit: str) -> Path:
        """Afresh each time, so that no bytecode or output of one commit is seen by the next."""
        top = self._folder / self._git.top.name
        shutil.rmtree(top, ignore_errors=True)
        index = {"GIT_INDEX_FILE": str(self._folder / "index")}
        self._git.run("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "read-tree", commit, env=index)
        self._git.run("checkout-index", "--all", "--force", f"--prefix={top.as_posix()}/", env=index)
        for name in self._built:
            with suppress(OSError):
                shutil.copy2(self._git.top / name, top / name)
        return top / self._session.project.root.relative_to(self._git.top)

    def _test(self, root: Path) -> JobResult:
        session, launch = self._session, self._launch
        project = session.project
        # An editable install points at the original, so the copy's folders must come first.
        inside = [path for folder in session.interpreter.import_path if (path := project.relative(folder))]
        folders = [str(root / path) for path in dict.fromkeys([*inside, "src", "."]) if (root / path).is_dir()]
        path = os.pathsep.join(filter(None, [*folders, launch.environment.get("PYTHONPATH")]))
        copied = launch._replace(root=root, environment={**launch.environment, "PYTHONPATH": path})
        limit = 3.0 if self._run.killed else max(5.0, 3 * self._run.seconds)
        seconds = self._clock.left() - self._reserve
        result = ForkServer(session, copied, "cold").run(Job(launch.tests, lambda test: limit), max(seconds, 0))
        if self._clock.left() <= self._reserve:
            raise CannotBisectError("There was no time to bisect the history. Raise --search-time.")
        return result


def _change_of(project: Project, git: Git, parent: str, commit: str) -> SuspectChange:
    prefix = project.git_changes.prefix if project.git_changes else ""
    names = git.names(*DIFF, "--name-only", "--no-renames", "-z", parent, commit, "--", prefix or ".")
    before: dict[str, Source | None] = {}
    for path in [name.removeprefix(prefix) for name in names if is_relevant(name)][:MAX_FILES]:
        old, new = (_blob(git, revision, prefix, path) for revision in (parent, commit))
        if new and (today := project.readable(path)):
            before[path] = _without(today, old, new) if old else None
    message, title = (git.text("log", "-n1", "--no-show-signature", f"--format={f}", commit) for f in ("%B", "%h (%s)"))
    return SuspectChange(project, before, message, title)


def _blob(git: Git, revision: str, prefix: str, path: str) -> Source | None:
    try:
        return Source(path, git.run("cat-file", "--filters", f"{revision}:{prefix}{path}"))
    except (GitError, UnreadableError):
        return None


def _without(today: Source, old: Source, new: Source) -> Source:
    """Today's file, less those hunks from `old` to `new` that no later commit has touched."""
    later, edits = diffs.hunks(new.lines, today.lines), []
    for hunk in diffs.hunks(old.lines, new.lines):
        if not any(other.old_start < hunk.new_end and hunk.new_start < other.old_end for other in later):
            shifts = [0, *(other.new_end - other.old_end for other in later if other.old_end <= hunk.new_start)]
            text = "".join(old.lines[hunk.old_start : hunk.old_end])
            edits.append(today.replace_lines(hunk.new_start + shifts[-1] + 1, hunk.new_end + shifts[-1], text))
    try:
        return today.edited(edits)
    except UnreadableError:
        return today
