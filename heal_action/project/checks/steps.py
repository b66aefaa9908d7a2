"""What the readers give: commands, each with all that is known about how it runs."""

import posixpath
import re
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct, structs

from heal_action.project.checks.records import FileFilter, Origin, TestStep

UNKNOWN = "\ue000"
"""Stands for a value that only running something would give."""
TOP = "\ue001"
"""Stands for the absolute path of the repository."""

NOT_RECOGNISED = "not recognised"
EXPRESSION = "needs a value that heal cannot work out"
MAY_FAIL = "is allowed to fail"
CONDITIONAL = "runs only under a condition"


class Step(Struct, frozen=True):
    """A shell `script`, or the `words` of one command. `DeclaredCheck` explains the fields that it shares."""

    origin: Origin
    script: str = ""
    words: tuple[str, ...] = ()
    """With a script, its arguments."""
    folder: str = "."
    """Relative to the top of the repository."""
    env: dict[str, str] = {}
    requirements: tuple[str, ...] = ()
    isolated: bool = False
    services: tuple[str, ...] = ()
    hook: str = ""
    filter: FileFilter | None = None
    via: tuple[Origin, ...] = ()
    position: TestStep | None = None
    """In its workflow."""
    fails_on_change: bool = False
    """Whether rewriting a file is a failure, as in a hook or before `git diff --exit-code`."""
    reason: str = ""
    """Why it is left out."""

    def but(self, **changes: Any) -> "Step":
        return structs.replace(self, **changes)

    def calls(self, file: str, place: str, command: str | Sequence[str] = "", **changes: Any) -> "Step":
        """The script or the words that this step leads to."""
        script, words = (command, ()) if isinstance(command, str) else ("", tuple(command))
        called = self.but(origin=Origin(file, place), via=(*self.via, self.origin), script=script, words=words)
        return called.but(**changes)

    def unless(self, condition: object, reason: str) -> "Step":
        return self.but(reason=reason) if condition and not self.reason else self

    def path(self, name: str) -> str:
        return posixpath.normpath(f".{name[1:]}" if name.startswith(TOP) else posixpath.join(self.folder, name))

    def inside(self, folder: str) -> "Step":
        """A hook's file names no longer hold in another folder."""
        moved = self.path(folder)
        return self if moved == self.folder else self.but(folder=moved, filter=None)


def split_options(
    words: Sequence[str], valued: Collection[str], *, stop: bool = False
) -> tuple[list[tuple[str, ...]], list[str]]:
    """Each option with its value, and the other words. With `stop`, the first other word ends the options."""
    options: list[tuple[str, ...]] = []
    others: list[str] = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if word == "--":
            return options, others + rest
        if word.startswith("-") and word != "-":
            has_value = word in valued and rest and not re.match(r"--?[a-zA-Z][\w-]*(=|$)", rest[0])
            options.append((word, rest.pop(0)) if has_value else (word,))
        elif stop:
            return options, [word, *rest]
        else:
            others.append(word)
    return options, others


def values(options: Sequence[tuple[str, ...]], *names: str) -> list[str]:
    """Written as `--name value`, `--name=value` or `-nvalue`."""
    found = []
    for word, *value in options:
        for name in names:
            joined = name + "=" * name.startswith("--")
            if word == name or word.startswith(joined):
                found += value if word == name else [word.removeprefix(joined).lstrip("=")]
    return found


def own_and_passed(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """A runner's arguments before and after `--`."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[1:end]), list(words[end + 1 :])


def strings(value: object) -> list[str]:
    """A setting that may be one string or a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def variables(table: object) -> dict[str, str]:
    items = table.items() if isinstance(table, dict) else ()
    return {str(name): value if isinstance(value, str) else UNKNOWN for name, value in items}
