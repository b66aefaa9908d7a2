"""Finds the fewest packages to take back to the last green run's versions, and the first release that breaks.

Each release is installed in a folder of its own, which a run imports first. The project's environment is not touched.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from heal_action.core.errors import ToolError
from heal_action.core.records import CommandRun
from heal_action.repair import Context, Finding
from heal_action.repair.support.environment import installers, retries, tools
from heal_action.verify.comparison import lost_tests

MAX_STEPS = 8
MIN_RERUNS_TO_BISECT = 8


class Release(NamedTuple):
    name: str
    version: str
    folder: Path


class Culprit(NamedTuple):
    name: str
    good: str
    """A version with which the command was seen to work."""
    bound: str
    """Allows `good`, and nothing later that was not tried."""


class Search:
    def __init__(
        self, context: Context, finding: Finding, failed: CommandRun, folder: Path, index_options: Sequence[str]
    ) -> None:
        self._context, self._finding, self._failed = context, finding, failed
        self._folder, self._index_options = folder, index_options
        self._fetched: dict[str, Release | None] = {}
        self._deadline = context.session.budget.elapsed + context.settings.search_time
        self._is_safe_to_repeat = retries.is_safe_to_repeat(failed.command, context)
        self.run: CommandRun | None = None
        """The whole command with the culprits at earlier versions, once they are found."""

    def culprits(self, changes: Mapping[str, tuple[str, str]]) -> list[Culprit]:
        """`changes` gives each package's old and new version, the likeliest culprit first."""
        pinned = self._fewest(changes)
        found = []
        for index, release in enumerate(pinned):
            others = pinned[:index] + pinned[index + 1 :]
            pinned[index], bound = self._latest_good(release, changes[release.name][1], others)
            found.append(Culprit(release.name, pinned[index].version, bound))
        if found and self.run and self.run.partial:
            self.run = self._context.runner.run(self._failed.command, overlay=[release.folder for release in pinned])
        is_proved = self.run and passes(self.run, self._finding) and not lost_tests(self._failed, self.run)
        return found if is_proved else []

    def _fewest(self, changes: Mapping[str, tuple[str, str]]) -> list[Release]:
        """With few reruns, or a script that may succeed only once, the likeliest are tried one by one."""
        reruns_left = self._context.settings.max_attempts - self._context.runner.reruns
        has_enough_reruns = self._is_safe_to_repeat and reruns_left >= MIN_RERUNS_TO_BISECT
        may_bisect = self._failed.command.repeatable or has_enough_reruns
        releases: list[Release] = []
        for name, (old, _) in changes.items():
            if self._may_continue() and (release := self._fetch(name, f"=={old}")):
                if (not releases or not may_bisect) and self._works([release]):
                    return [release]
                releases.append(release)
        if len(releases) < 2 or not may_bisect or not self._works(releases):
            return []
        size = len(releases) // 2
        while size:
            for group in [releases[index : index + size] for index in range(0, len(releases), size)][::-1]:
                if (rest := [release for release in releases if release not in group]) and self._works(rest):
                    releases = rest
            size //= 2
        # A search that was cut short may still list harmless packages.
        return releases if len(releases) == 1 or self._may_continue() else []

    def _latest_good(self, old: Release, new: str, others: list[Release]) -> tuple[Release, str]:
        """Steps down by major versions, then minor ones, then releases. The installer knows the last of each."""
        from packaging.version import Version

        if Version(new) < Version(old.version):
            return old, f">={old.version}"
        good, bound, bad = old, f"<={old.version}", new
        for parts in (1, 2, None):
            for _ in range(MAX_STEPS):
                ceiling = ".".join(map(str, Version(bad).release[:parts])) if parts else bad
                has_room = Version(ceiling) > Version(good.version) and self._has_time()
                earlier = self._fetch(old.name, f">={old.version},<{ceiling}") if has_room else None
                if earlier and (earlier.version == good.version or self._works([earlier, *others])):
                    good, bound = earlier, f"<{ceiling}"
                if not earlier or earlier is good or not self._may_continue():
                    break
                bad = earlier.version
        return good, bound

    def _fetch(self, name: str, versions: str) -> Release | None:
        """The newest release among `versions`, without its dependencies; None if there is none."""
        session, requirement = self._context.session, name + versions
        if requirement not in self._fetched:
            folder = self._folder / str(len(self._fetched))
            install = installers.pip(session, [requirement, "--no-deps", "--target", str(folder), *self._index_options])
            if not install.argv:
                raise ToolError("Earlier releases were not tried, because neither pip nor uv is installed.")
            self._fetched[requirement] = None
            with suppress(ToolError):
                tools.run(session, install.argv)
                if found := next(folder.glob("*.dist-info"), None):
                    self._fetched[requirement] = Release(name, found.stem.rpartition("-")[2], folder)
        return self._fetched[requirement]

    def _has_time(self) -> bool:
        return self._context.session.budget.elapsed < self._deadline

    def _may_continue(self) -> bool:
        has_succeeded_once = self.run is not None and not self._is_safe_to_repeat
        return self._has_time() and not has_succeeded_once and retries.may_rerun(self._finding, self._context)

    def _works(self, releases: Sequence[Release]) -> bool:
        if not self._may_continue():
            return False
        command = self._failed.command
        only = self._finding.tests if command.repeatable else ()
        run = self._context.runner.run(command, only or None, overlay=[release.folder for release in releases])
        if works := passes(run, self._finding):
            self.run = run
            if not self._is_safe_to_repeat:
                self._context.session.log.note("repair", "The script ran to its end once, with the earlier release.")
        return works


def passes(run: CommandRun, finding: Finding) -> bool:
    """A file that could not be collected stands for the tests in it."""
    if run.ok or not finding.tests:
        return run.ok
    still_failing = {*run.failures, *(test.partition("::")[0] for test in run.failures)}
    return "" not in run.failures and bool(run.outcomes) and still_failing.isdisjoint(finding.tests)
