"""Finds the fewest packages to take back to the last green run's versions, and the first release that breaks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heal_action.core.records import CommandRun, Finding
from heal_action.diagnose.context import Context
from heal_action.repair.support.environment import retries
from heal_action.repair.support.environment.scratch import Release, Scratch
from heal_action.verify.comparison import lost_tests

MOST_STEPS = 8
RERUNS_FOR_HALVING = 8


class Culprit(NamedTuple):
    name: str
    good: str
    """A version with which the command was seen to work."""
    bound: str
    """Allows `good`, and nothing later that was not tried."""


class Search:
    def __init__(self, context: Context, finding: Finding, failed: CommandRun, scratch: Scratch) -> None:
        self._context, self._finding, self._failed, self._scratch = context, finding, failed, scratch
        self._deadline = context.session.budget.elapsed + context.settings.search_time
        script = context.settings.scripts.get(failed.command.script)
        self._is_safe_to_repeat = failed.command.repeatable or bool(script and script.idempotent)
        self.run: CommandRun | None = None
        """The whole command with the culprits held back, once they are found."""

    def culprits(self, changes: Mapping[str, tuple[str, str]]) -> list[Culprit]:
        """`changes` gives each package's old and new version, the likeliest culprit first."""
        held = self._fewest(changes)
        found = []
        for at, release in enumerate(held):
            held[at], bound = self._latest_good(release, changes[release.name][1], held[:at] + held[at + 1 :])
            found.append(Culprit(release.name, held[at].version, bound))
        if found and self.run and self.run.partial:
            self.run = self._context.runner.run(self._failed.command, overlay=[each.folder for each in held])
        is_proved = self.run and cures(self.run, self._finding) and not lost_tests(self._failed, self.run)
        return found if is_proved else []

    def _fewest(self, changes: Mapping[str, tuple[str, str]]) -> list[Release]:
        """With few reruns, or a script that may succeed only once, the likeliest are tried one by one."""
        reruns_left = self._context.settings.max_attempts - self._context.runner.reruns
        halves = self._failed.command.repeatable or (self._is_safe_to_repeat and reruns_left >= RERUNS_FOR_HALVING)
        releases: list[Release] = []
        for name, (old, _) in changes.items():
            if self._may_go_on() and (release := self._scratch.fetch(name, f"=={old}")):
                if (not releases or not halves) and self._works([release]):
                    return [release]
                releases.append(release)
        if len(releases) < 2 or not halves or not self._works(releases):
            return []
        size = len(releases) // 2
        while size:
            for group in [releases[at : at + size] for at in range(0, len(releases), size)][::-1]:
                if (rest := [each for each in releases if each not in group]) and self._works(rest):
                    releases = rest
            size //= 2
        # Cut short, it would blame the innocent.
        return releases if len(releases) == 1 or self._may_go_on() else []

    def _latest_good(self, old: Release, new: str, others: list[Release]) -> tuple[Release, str]:
        """Steps down by major versions, then minor ones, then releases. The installer knows the last of each."""
        from packaging.version import Version

        if Version(new) < Version(old.version):
            return old, f">={old.version}"
        good, bound, bad = old, f"<={old.version}", new
        for parts in (1, 2, None):
            for _ in range(MOST_STEPS):
                ceiling = ".".join(map(str, Version(bad).release[:parts])) if parts else bad
                has_room = Version(ceiling) > Version(good.version) and self._has_time()
                earlier = self._scratch.fetch(old.name, f">={old.version},<{ceiling}") if has_room else None
                if earlier and (earlier.version == good.version or self._works([earlier, *others])):
                    good, bound = earlier, f"<{ceiling}"
                if not earlier or earlier is good or not self._may_go_on():
                    break
                bad = earlier.version
        return good, bound

    def _has_time(self) -> bool:
        return self._context.session.budget.elapsed < self._deadline

    def _may_go_on(self) -> bool:
        has_had_its_effects = self.run is not None and not self._is_safe_to_repeat
        return self._has_time() and not has_had_its_effects and retries.may_rerun(self._finding, self._context)

    def _works(self, releases: Sequence[Release]) -> bool:
        if not self._may_go_on():
            return False
        only = self._finding.tests if self._failed.command.repeatable else ()
        run = self._context.runner.run(self._failed.command, only or None, overlay=[each.folder for each in releases])
        if works := cures(run, self._finding):
            self.run = run
            if not self._is_safe_to_repeat:
                self._context.session.log.note("repair", "The script ran to its end once, with the earlier release.")
        return works


def cures(run: CommandRun, finding: Finding) -> bool:
    """A file that could not be collected stands for the tests in it."""
    if run.ok or not finding.tests:
        return run.ok
    still_failing = {*run.failures, *(test.partition("::")[0] for test in run.failures)}
    return "" not in run.failures and bool(run.outcomes) and still_failing.isdisjoint(finding.tests)
