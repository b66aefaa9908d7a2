"""The shape of what heal knows about a removal."""

from typing import NamedTuple

from heal_action.core.records import Confidence


class Rule(NamedTuple):
    """Both sides are Python expressions, with modules spelled out: `imp.new_module(name)` to `types.ModuleType(name)`.

    In `old`, `self` is any receiver, a name binds an argument, a constant or dotted name must match, and `*rest`
    takes the others.
    """

    old: str
    new: str
    since: tuple[int, int] = (3, 0)
    """The first Python that can run `new`."""
    caveat: str = ""
    """How `new` may behave differently."""
    likely: bool = False
    """The caveat is so rare that green tests may settle it."""
    symptom: str = ""
    """A regular expression for the error or warning, where the live interpreter cannot simply be asked."""
    spreads: bool = False
    """The pattern alone shows that a use is broken, so one symptom speaks for the whole project."""

    @property
    def name(self) -> str:
        return self.old.partition("(")[0]

    @property
    def is_move(self) -> bool:
        """One dotted name for another."""
        return all(part.isidentifier() for part in f"{self.old}.{self.new}".split("."))

    @property
    def confidence(self) -> Confidence:
        return Confidence.LIKELY if self.likely else Confidence.GUESS if self.caveat else Confidence.SURE


class Advice(NamedTuple):
    """For a removal that no edit can safely mend."""

    text: str
    installable: bool = False
    """A dependency can bring it back."""


def moves(table: str, since: tuple[int, int] = (3, 0)) -> list[Rule]:
    """Rules from pairs of words."""
    words = table.split()
    return [Rule(old, new, since) for old, new in zip(words[::2], words[1::2], strict=True)]
