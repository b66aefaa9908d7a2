"""The one standard that decides whether a repair is applied or only suggested.

A repairer states what it knows as `Evidence`, and `Evidence.confidence` gives the verdict.
"""

from collections.abc import Iterable
from enum import Enum, StrEnum, auto

from msgspec import Struct
from msgspec.structs import replace


class Confidence(StrEnum):
    """Strongest first."""

    SURE = "sure"
    """It meets the standard."""
    LIKELY = "likely"
    """It meets the standard, with a caveat. It is applied unless it uncovers a failure that stays."""
    GUESS = "guess"
    """It falls short, so it is suggested."""


class Basis(Enum):
    """What speaks for a repair, besides a green run."""

    SAME_DEFINITION = auto()
    """A definition that is not trivial is the same under its new name, or in its new place."""
    UPDATED_USE = auto()
    """The author has already made this edit to a like use."""
    REMOVAL = auto()
    """The author removed a thing, and nothing needs what is left of it."""
    PROJECT_TOOL = auto()
    """The project's own fixer, checker, lock file or settings give the repair."""
    LIBRARY_MESSAGE = auto()
    """The library's own warning or error gives the edit."""
    DOCUMENTED = auto()
    """Python or the library documents the replacement."""
    MISSPELLING = auto()
    """A name that exists nowhere is a misspelling of one name that does."""
    ONLY_FIT = auto()
    """Of all that could be meant, one thing fits every use."""
    SAME_BEHAVIOUR = auto()
    """The code does what it was plainly written to do, and nothing else changes."""
    ENVIRONMENT = auto()
    """A fault outside the code was observed, and the repair clears it."""

    # These leave more than one reading.
    RESEMBLANCE = auto()
    """It has a similar name, looks alike, or stands in the same place."""
    GREEN_RUN = auto()
    """Nothing else: a search or a model found it."""


_NOT_ENOUGH = {
    Basis.RESEMBLANCE: "looking alike does not show that this was meant",
    Basis.GREEN_RUN: "nothing but the passing checks speaks for it",
}


class Evidence(Struct, frozen=True):
    basis: Basis
    broken: bool = True
    """The code provably fails, or fails one of the project's checks, as it stands; or the user asked for the edit."""
    resolved: bool = True
    """Each edited use was traced to its definition, or seen to fail. None was matched by its name alone."""
    doubt: str = ""
    """Another reading that remains."""
    caveat: str = ""
    """A way to be wrong that is remote, and that a failing check would show."""

    @property
    def shortfall(self) -> str:
        """Why the repair is only suggested. Empty if it meets the standard."""
        if not self.broken:
            return "the code may work as it stands"
        if not self.resolved:
            return "a use was matched by its name alone"
        return self.doubt or _NOT_ENOUGH.get(self.basis, "")

    @property
    def confidence(self) -> Confidence:
        if self.shortfall:
            return Confidence.GUESS
        return Confidence.LIKELY if self.caveat else Confidence.SURE

    def with_doubt(self, doubt: str, *, when: object = True) -> "Evidence":
        return replace(self, doubt=self.doubt or doubt) if when else self

    def with_caveat(self, caveat: str, *, when: object = True) -> "Evidence":
        return replace(self, caveat=self.caveat or caveat) if when else self

    def limited_to(self, rank: Confidence) -> "Evidence":
        """For a repair that was ranked against other readings."""
        evidence = self.with_caveat("a less likely repair is possible too", when=rank is Confidence.LIKELY)
        return evidence.with_doubt("another repair may be what was meant", when=rank is Confidence.GUESS)


def weakest(evidence: Iterable[Evidence]) -> Evidence:
    """A repair of several parts is as sure as the least sure of them."""
    return max(evidence, key=lambda each: list(Confidence).index(each.confidence))
