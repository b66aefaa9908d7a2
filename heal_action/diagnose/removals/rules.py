"""The records for what replaces a removed name or call."""

from typing import NamedTuple

from heal_action.core.evidence import Basis, Evidence


class Rule(NamedTuple):
    """Both sides are Python expressions, with modules spelled out: `imp.new_module(name)` to `types.ModuleType(name)`.

    `edits/templates.py` describes how they are matched.
    """

    old: str
    new: str
    since: tuple[int, int] = (3, 0)
    """The first Python that can run `new`."""
    caveat: str = ""
    """How `new` may behave differently."""
    likely: bool = False
    """The caveat is so rare that green tests may settle it."""
    message: str = ""
    """A regular expression for the error or warning, where looking the name up cannot show the removal."""
    everywhere: bool = False
    """Any code that matches `old` is broken, so after one failure all of it is repaired."""
    basis: Basis = Basis.DOCUMENTED
    reason: str = ""
    """Where it comes from, as a sentence."""
    needs: str = ""
    """A package whose earlier release cannot run `new`."""

    @property
    def name(self) -> str:
        return self.old.partition("(")[0]

    @property
    def is_rename(self) -> bool:
        """One dotted name for another."""
        return all(part.isidentifier() for part in f"{self.old}.{self.new}".split("."))

    @property
    def is_method(self) -> bool:
        return self.old.startswith("self.")

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.basis, caveat=self.caveat) if self.likely else Evidence(self.basis, doubt=self.caveat)


class Advice(NamedTuple):
    """For a removal that no edit can safely repair."""

    text: str
    installable: bool = False
    """A dependency can bring it back."""


def renames(table: str, since: tuple[int, int] = (3, 0)) -> list[Rule]:
    """Rules from a text of old and new names, in pairs."""
    words = table.split()
    return [Rule(old, new, since) for old, new in zip(words[::2], words[1::2], strict=True)]
