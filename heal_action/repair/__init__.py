"""Repairers: a folder a family, a module a repairer. They propose, and never write."""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from importlib import import_module
from typing import cast, get_args

from heal_action.core.evidence import Basis, Confidence, Evidence
from heal_action.core.kinds import Kind
from heal_action.core.records import Edit, Explanation, Family, Finding, Repair, Trait
from heal_action.diagnose.context import Context

# All that a simple repairer needs to import.
__all__ = [
    "Basis",
    "Confidence",
    "Context",
    "Edit",
    "Evidence",
    "Explanation",
    "Finding",
    "Kind",
    "Repair",
    "Stage",
    "Tier",
    "Trait",
    "repairer",
]


class Stage(IntEnum):
    """A stage is asked when the earlier ones can do no more."""

    ENVIRONMENT = 0
    """Failures that are plainly not the code's."""
    RULE = 1
    """Repairs that follow from evidence. They are verified in batches."""
    RERUN = 2
    """Finding out whether a failure is real, before anything is guessed."""
    SEARCH = 3
    MODEL = 4
    EXPLAIN = 5
    """Explanations of what nothing could repair."""
    IMPROVE = 6
    """Advice, once everything is green."""


class Tier(IntEnum):
    """Within a stage, stronger evidence is asked first. Within a tier, the repairer with more past successes is."""

    PRECONDITION = 0
    """It may rule out all the others."""
    KNOWN = 1
    """A rule, a setting or an earlier run gives the repair."""
    MESSAGE = 2
    """The error's message gives it."""
    EXAMPLE = 3
    """The author has made the edit elsewhere."""
    CHANGE = 4
    """The author's change gives it."""
    INFERRED = 5
    """The code around the fault suggests it."""
    FALLBACK = 6


_FAMILY_TRAITS: dict[Family, tuple[Trait, ...]] = {
    "syntax": (Trait.SYNTAX,),
    "lint": (Trait.CLEANUP,),
    "drift": (Trait.MIGRATION,),
    "logic": (Trait.REVERT,),
    "refactor": (Trait.CLEANUP, Trait.REFACTORING),
}

Propose = Callable[[Finding, Context], Iterable[Repair | Explanation]]


@dataclass(frozen=True, eq=False)
class Repairer:
    name: str
    """`family.name`. Reports and the history store it, so it never changes, even if its module moves."""
    family: Family
    propose: Propose
    stage: Stage = Stage.RULE
    tier: Tier = Tier.INFERRED
    mechanical: bool = False
    extra_traits: tuple[Trait, ...] = ()

    @cached_property
    def traits(self) -> frozenset[Trait]:
        return frozenset(
            {*_FAMILY_TRAITS.get(self.family, ()), *self.extra_traits, *[Trait.MECHANICAL] * self.mechanical}
        )


def repairer(
    name: str,
    stage: Stage = Stage.RULE,
    *,
    tier: Tier = Tier.INFERRED,
    mechanical: bool = False,
    traits: tuple[Trait, ...] = (),
) -> Callable[[Propose], Repairer]:
    """Makes a module's `propose` its repairer. It is offered every finding, and yields candidates best first.

    Only a `mechanical` repairer may edit tests.
    """

    def register(propose: Propose) -> Repairer:
        return Repairer(name, cast(Family, name.partition(".")[0]), propose, stage, tier, mechanical, traits)

    return register


def discover(wants: Callable[[Family], bool]) -> list[Repairer]:
    """The `propose` of each module in the wanted families' folders."""
    folders = [import_module(f"{__name__}.{family}") for family in sorted(get_args(Family)) if wants(family)]
    return [
        import_module(f"{folder.__name__}.{module.name}").propose
        for folder in folders
        for module in pkgutil.iter_modules(folder.__path__)
    ]
