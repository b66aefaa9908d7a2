"""heal turns a red Python commit green, shows why the repair is right, and otherwise changes nothing."""

__version__ = "0.1.0"
__all__ = ["execute_and_heal", "fix"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike
    from typing import Any


def execute_and_heal(filepath: "str | PathLike[str]", max_retries: int = 3) -> bool:
    """Runs a script; if it fails, repairs it and runs it again, at most `max_retries` times. True if it then works.

    Raises `FileNotFoundError` for a missing script, and `ValueError` for bad settings.
    """
    from heal_action import api

    return api.execute_and_heal(filepath, max_retries)


def fix(*paths: "str | PathLike[str]", dry_run: bool = False) -> "dict[str, Any]":
    """Does what `heal fix` does in the current folder, prints nothing, and returns the JSON report's content.

    Raises `FileNotFoundError` for a missing path, and `ValueError` for bad settings.
    """
    from heal_action import api

    return api.fix(paths, dry_run)
