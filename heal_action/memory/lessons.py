"""What earlier runs in this project teach the present one."""

from collections import Counter
from functools import cached_property

from heal_action.memory import log
from heal_action.report import Report
from heal_action.workspace.state import State


class Lessons:
    """The log is read on first use, which a healthy run never comes to."""

    def __init__(self, state: State, directory: str) -> None:
        self._state, self._directory = state, directory

    @cached_property
    def _entries(self) -> list[log.Entry]:
        return list(log.entries(self._state))

    @cached_property
    def reports(self) -> list[Report]:
        """Oldest first."""
        return [entry.report for entry in self._entries if entry.report and entry.report.directory == self._directory]

    @cached_property
    def undone(self) -> set[str]:
        """The ids of the repairs that the user took back."""
        runs = {entry.run_id for entry in self._entries if entry.event == "undo"}
        return {fix.id for report in self.reports if report.run_id in runs for fix in report.fixes_applied}

    @cached_property
    def successes(self) -> Counter[str]:
        """By repairer."""
        fixes = (fix for report in self.reports for fix in report.fixes_applied)
        return Counter(fix.repairer for fix in fixes if fix.id not in self.undone)
