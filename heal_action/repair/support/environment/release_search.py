"""Finds the fewest packages to take back to their earlier versions, and the first release that breaks."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from heal_action.core.records import CommandRun
from heal_action.diagnose.upgrades.suspects import Upgrade
from heal_action.execute.releases import Release, downloads, installed
from heal_action.repair import Context, Finding
from heal_action.repair.support.environment import retries
from heal_action.verify.comparison import lost_tests

MAX_STEPS = 8
MIN_RERUNS_TO_BISECT = 8


class Culprit(NamedTuple):
    name: str
    good: str
    """A version with which the command was seen to work."""
    bound: str
    """Allows `good`, and nothing later that was not tried."""


class Search:
    def __init__(self, context: Context, finding: Finding, failed: CommandRun, suspects: Sequence[Upgrade]) -> None:
        """It searches at once. The likeliest of the `suspects` comes first."""
        self._context, self._finding, self.failed = context, finding, failed
        self._downloads = downloads(context.session)
        self._is_safe_to_repeat = retries.is_safe_to_repeat(failed.command, context)
        self._restart_clock()
        self.run: CommandRun | None = None
        """What had failed, with the culprits at earlier versions."""
        self.good = self._fewest(suspects)
        self.run = self.run if self.good else None

    @property
    def cause(self) -> str:
        now = installed(self._context.session)
        return " ".join(f"It fails with {now[each.name]} and works with {each.version}." for each in self.good)

    def has_tried(self, finding: Finding) -> bool:
        """Whether a new search would only repeat this one."""
        return (
            not self.good and set(finding.tests) <= self.failed.failures.keys() and self._finding.code == finding.code
        )

    def pins(self, context: Context, failed: CommandRun) -> list[Culprit]:
        """The latest releases that work. Empty unless the whole command works with them, as the tree is now."""
        self._context = context
        self._restart_clock()
        found = []
        for index, release in enumerate(self.good):
            self.good[index], bound = self._latest_good(release, self.good[:index] + self.good[index + 1 :])
            found.append(Culprit(release.name, self.good[index].version, bound))
        whole = self.run
        if failed.command.repeatable and whole and (whole.partial or failed is not self.failed):
            whole = context.runner.run(failed.command, overlay=[release.folder for release in self.good])
        return found if whole and passes(whole, self._finding) and not lost_tests(failed, whole) else []

    def _fewest(self, suspects: Sequence[Upgrade]) -> list[Release]:
        """With few reruns, or a script that may succeed only once, the likeliest are tried one by one."""
        reruns_left = self._context.settings.max_attempts - self._context.runner.reruns
        has_enough_reruns = self._is_safe_to_repeat and reruns_left >= MIN_RERUNS_TO_BISECT
        may_bisect = self.failed.command.repeatable or has_enough_reruns
        releases: list[Release] = []
        for suspect in suspects:
            if self._may_continue() and (release := self._downloads.get(suspect.new.name, suspect.old)):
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

    def _latest_good(self, old: Release, others: list[Release]) -> tuple[Release, str]:
        """Steps down by major versions, then minor ones, then releases. The installer knows the last of each."""
        from packaging.version import Version

        good, bound, bad = old, f"<={old.version}", installed(self._context.session)[old.name].version
        if Version(bad) < Version(old.version):
            return old, f">={old.version}"
        for parts in (1, 2, None):
            for _ in range(MAX_STEPS):
                ceiling = ".".join(map(str, Version(bad).release[:parts])) if parts else bad
                has_room = Version(ceiling) > Version(good.version) and self._has_time()
                earlier = self._downloads.get(old.name, f">={old.version},<{ceiling}") if has_room else None
                if earlier and (earlier.version == good.version or self._works([earlier, *others])):
                    good, bound = earlier, f"<{ceiling}"
                if not earlier or earlier is good or not self._may_continue():
                    break
                bad = earlier.version
        return good, bound

    def _restart_clock(self) -> None:
        self._deadline = self._context.session.budget.elapsed + self._context.settings.search_time

    def _has_time(self) -> bool:
        return self._context.session.budget.elapsed < self._deadline

    def _may_continue(self) -> bool:
        has_succeeded_once = self.run is not None and not self._is_safe_to_repeat
        return self._has_time() and not has_succeeded_once and retries.may_rerun(self._finding, self._context)

    @cached_property
    def _tests(self) -> set[str] | None:
        failing = set(self.failed.failures)
        return failing if self.failed.command.repeatable and failing and "" not in failing else None

    @cached_property
    def _fails_as_installed(self) -> bool:
        """A test that is flaky, or that needs the others to fail, would pass with any release."""
        return not self._tests or not passes(self._context.runner.run(self.failed.command, self._tests), self._finding)

    def _works(self, releases: Sequence[Release]) -> bool:
        if not self._may_continue():
            return False
        overlay = [release.folder for release in releases]
        run = self._context.runner.run(self.failed.command, self._tests, overlay=overlay)
        if works := passes(run, self._finding) and self._fails_as_installed:
            self.run = run
            if not self._is_safe_to_repeat:
                self._context.session.log.note("repair", "The script ran to its end once, with the earlier release.")
        return works


def passes(run: CommandRun, finding: Finding) -> bool:
    """A file that could not be collected stands for the tests in it."""
    if not finding.tests:
        return run.ok or bool(finding.failure and run.tests("passed") and "" not in run.failures)
    if not run.partial and run.ok:
        return True
    # One of its tests is enough, since the others may have a second fault.
    passed = {part for test in run.outcomes.keys() - run.failures.keys() for part in (test, test.partition("::")[0])}
    return not passed.isdisjoint(finding.tests) or (bool(passed) and _could_not_load(finding, run))


def _could_not_load(finding: Finding, run: CommandRun) -> bool:
    """unittest has a stand-in for the tests of a module that fails on import."""
    return any("._FailedTest." in test and test not in run.failures for test in finding.tests)
