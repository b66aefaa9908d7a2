"""One project's share of a run."""

from typing import NamedTuple

from heal_action.core.settings import Settings
from heal_action.project.project import Project

MIN_HOOK_SECONDS = 1
"""For each part, however long the others took."""


class Part(NamedTuple):
    project: Project
    settings: Settings
    folder: str = ""
    """Relative to where the run started, with a final slash."""
    dependency_changed: bool = False
    only_new_problems: bool = False
    """It looks again at files of the other parts, so only the problems that they did not report count."""
