"""Runs a few tests of one command again, in the working tree or in a copy, within one allowance of time."""

import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import MappingProxyType

from heal_action.core.errors import ToolError
from heal_action.core.records import CommandRun
from heal_action.execute import scratch
from heal_action.execute.fork_server import STARTS, ForkServer, Job, JobResult, Launch, Start
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.project.git import REPOSITORY_VARIABLES, Git, GitError

SECONDS = 60
HOOK_SECONDS = 10
IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def is_named(test: str) -> bool:
    """Whether it can be asked for, unlike the command itself or a module that unittest could not set up."""
    return bool(test) and ("::" in test or "/" in test or not (" " in test or "._FailedTest." in test))


class Reruns:
    def __init__(self, session: Session, runner: Runner, run: CommandRun, *, decides: bool = True) -> None:
        """Reruns that decide the verdict may outlast the commit hook's time. Those that only explain may not."""
        self.session, self.run, self._runner = session, run, runner
        if runner.hook_time is None:
            seconds = max(SECONDS, 2 * run.seconds)
        else:
            seconds = max(runner.hook_time, HOOK_SECONDS) if decides else min(runner.hook_time / 2, HOOK_SECONDS)
        self._deadline = time.monotonic() + min(seconds, session.budget.remaining / 2)

    def spend(self, seconds: float) -> None:
        if self._runner.hook_time is not None:
            self._runner.hook_time -= seconds

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    @contextmanager
    def in_place(self, start: Start = "cold") -> Iterator["Place"]:
        command = self.run.command
        root, variables = self.session.project.root, self._runner.environment(command)
        launch = Launch(self._runner.resolved(command), root, command.cwd, variables, None)
        with closing(ForkServer(self.session, launch, start if start in STARTS else "cold")) as server:
            yield Place(self, server)

    @contextmanager
    def in_copy(self, revision: str = "", without: Collection[str] = ()) -> Iterator["Place"]:
        """The tree at `revision`, or as it stands, with the files that git does not track, less those in `without`."""
        session, command = self.session, self.run.command
        with ExitStack() as stack:
            try:
                if not self.seconds_left:
                    raise ToolError("There was no time to run tests in a copy.")
                copy = stack.enter_context(scratch.copy_of(session))
                _arrange(session, copy, revision, without)
            except (ToolError, GitError, OSError) as error:
                session.log.write("diagnose", "copy", str(error), "WARNING")
                yield Place(self, None)
                return
            variables = copy.variables(dict(command.env))
            # An editable install may use an import hook, which `sys.path` comes before.
            folders = [str(folder) for folder in (copy.root / "src", copy.root) if folder.is_dir()]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [variables.get("PYTHONPATH"), *folders]))
            launch = Launch(self._runner.resolved(command), copy.root, command.cwd, variables, None)
            yield Place(self, stack.enter_context(closing(ForkServer(session, launch, "cold"))))


class Place:
    """Where tests run. A test that is missing from a result did not run, or proves nothing."""

    def __init__(self, reruns: Reruns, server: ForkServer | None) -> None:
        self._reruns, self._server = reruns, server

    def run(
        self,
        tests: Sequence[str] | None,
        sources: Mapping[str, str] = MappingProxyType({}),
        *,
        trace: bool = False,
        exhaustive: bool = True,
    ) -> JobResult:
        session, seconds = self._reruns.session, self._reruns.seconds_left
        if not self._server or not seconds or tests == []:
            return JobResult()
        job = Job(None if tests is None else list(tests), lambda test: 2 * seconds, sources, (), trace, exhaustive)
        result = self._server.run(job, seconds)
        self._reruns.spend(seconds - self._reruns.seconds_left)
        if original := _imported_original(session, result):
            session.log.write("diagnose", "copy", f"A copy of the tree still imports {original}.", "WARNING")
            return JobResult()
        return result


def _imported_original(session: Session, result: JobResult) -> str:
    if not result.imported or not (git := session.project.git):
        return ""
    return min({str(git.top / name) for name in git.names("ls-files", "-z")}.intersection(result.imported), default="")


def _arrange(session: Session, copy: scratch.Scratch, revision: str, without: Collection[str]) -> None:
    project = session.project
    if not (git := project.git) or not project.git_changes:
        raise GitError("There is no repository.")
    local = git.names(*IGNORED)
    if revision:
        Git(copy.top).run("read-tree", "--reset", "-u", revision, env=dict.fromkeys(REPOSITORY_VARIABLES))
        local += [project.prefix + path for path in set(project.git_changes.untracked).difference(project.touched)]
    unwanted = [project.prefix + path for path in without]
    for name in local:
        if not scratch.is_cache(name) and not any(path.startswith(name) for path in unwanted):
            _provide(git.top / name, copy.top / name)
    for name in unwanted:
        if (copy.top / name).parent.resolve().is_relative_to(copy.top):  # Never through a link to the original.
            (copy.top / name).unlink(missing_ok=True)


def _provide(source: Path, target: Path) -> None:
    with suppress(OSError):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(source, target_is_directory=source.is_dir())
