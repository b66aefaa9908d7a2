"""Static checks. Each module here defines `CHECK`, and is imported on every run, so it imports heavy things late."""

import os
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module

from msgspec import Struct

from heal_action.core.records import Family, Finding
from heal_action.execute.session import Session
from heal_action.project.source import Source


class Check(Struct, frozen=True):
    name: str
    """Also its findings' `source`, and its key in the `engines` setting."""
    families: tuple[Family, ...]
    run: Callable[[Session, Sequence[Source]], Iterable[Finding]]
    """Called on a thread of its own. It may raise `ToolError`."""
    subtracts_debt: bool = True
    """It is also given the old versions of files, and what it finds there is debt. Those are not on disk.

    Otherwise it must itself report only what the change introduced, and may do so in any file.
    """
    per_file: bool = True
    """A file's findings depend on that file alone, so after an edit only that file is checked again."""


def discover() -> list[Check]:
    names = sorted(name[:-3] for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0] != "_")
    return [import_module(f"{__name__}.{name}").CHECK for name in names]
