"""What a run returns."""

from pathlib import Path
from typing import NamedTuple

from heal_action.core.report import Report


class Result(NamedTuple):
    report: Report
    root: Path
    folder: Path
    """The run's own folder."""
    patch: bytes
    """Exactly what was verified and applied."""
    suggestions_patch: bytes
    """Applies on top of `patch`."""
