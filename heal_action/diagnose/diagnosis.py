"""Everything that is known to be wrong with one state of the tree."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from heal_action.core.records import Command, CommandRun, Finding
from heal_action.diagnose import failures


class Diagnosis:
    def __init__(
        self,
        static: Sequence[Finding] = (),
        runs: Sequence[CommandRun] = (),
        dynamic: Sequence[Finding] = (),
        *,
        stale: bool = False,
    ) -> None:
        self.static = tuple(static)
        self.runs = tuple(runs)
        self.dynamic = tuple(dynamic)
        """What the runs show."""
        self.stale = stale
        """The commands could not be run on this state, so `runs` are of an earlier one."""

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Worst first. A fault that both a check and a command saw is one finding, with the evidence of both."""
        merged = list(self.static)
        places: dict[tuple[str, int], list[int]] = {}
        for index, finding in enumerate(merged):
            if finding.blocking:
                places.setdefault(_place(finding), []).append(index)
        for seen in self.dynamic:
            duplicates = [index for index in places.get(_place(seen), ()) if _same_fault(merged[index], seen)]
            for index in duplicates:
                known = merged[index]
                tests = (*known.tests, *seen.tests)
                merged[index] = replace(known, failure=known.failure or seen.failure, tests=tests, command=seen.command)
            if not duplicates:
                merged.append(seen)
        return tuple(sorted(merged, key=lambda finding: (finding.severity, finding.path, finding.line, finding.column)))

    @property
    def blocking(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.blocking)

    @property
    def failures(self) -> tuple[Finding, ...]:
        """The exceptions and failed commands, as the runs alone show them."""
        return tuple(finding for finding in self.dynamic if finding.source == failures.SOURCE)

    @property
    def green(self) -> bool:
        return not self.blocking and all(run.ok for run in self.runs)

    @property
    def partial(self) -> bool:
        return not self.stale and any(run.partial for run in self.runs)

    def run_of(self, command: Command | None) -> CommandRun | None:
        return next((run for run in self.runs if run.command == command), None)


def _place(finding: Finding) -> tuple[str, int]:
    return finding.path, 0 if finding.is_syntax_error else finding.line


def _same_fault(static: Finding, seen: Finding) -> bool:
    if static.is_syntax_error and seen.is_syntax_error:
        return True
    if seen.source != failures.SOURCE:
        return (static.source, static.code, static.column) == (seen.source, seen.code, seen.column)
    return (static.is_bad_name or static.is_removed_api) and bool(seen.name) and static.name == seen.name
