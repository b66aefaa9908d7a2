"""What a repairer is, what it is given, and how it is found."""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from importlib import import_module
from typing import cast, get_args

from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.memory.lessons import Lessons
from heal_action.records import Explanation, Family, Finding, Repair
from heal_action.report import Attempt
from heal_action.settings import Settings
from heal_action.workspace.project import Project


class Stage(IntEnum):
    """A stage gets its turn when the earlier ones can do no more."""

    SURROUNDINGS = 0
    """Failures that are plainly not the code's."""
    RULE = 1
    """Repairs read off evidence. They are verified in batches."""
    RERUN = 2
    """Finding out whether a failure is real, before anything is guessed."""
    SEARCH = 3
    MODEL = 4
    LAST_WORD = 5
    """Explanations of what nothing could repair."""
    POLISH = 6
    """Advice, once everything is green."""


@dataclass(frozen=True, eq=False)
class Context:
    """The run as a repairer sees it. There is one for each state of the tree, so it can key a cache."""

    session: Session
    runner: Runner
    diagnosis: Diagnosis
    lessons: Lessons
    tried: Callable[[Finding], Sequence[Attempt]]
    """The candidates turned down so far. A repairer that is resumed after a `yield` finds its verdict last."""

    @property
    def project(self) -> Project:
        return self.session.project

    @property
    def settings(self) -> Settings:
        return self.session.settings


Propose = Callable[[Finding, Context], Iterable[Repair | Explanation]]


@dataclass(frozen=True, eq=False)
class Repairer:
    name: str
    """`family.name`. Reports and the history store it, so it never changes, even if its module moves."""
    family: Family
    propose: Propose
    stage: Stage = Stage.RULE
    order: int = 50
    mechanical: bool = False


def repairer(
    name: str, stage: Stage = Stage.RULE, *, order: int = 50, mechanical: bool = False
) -> Callable[[Propose], Repairer]:
    """Makes a module's `propose` its repairer. It is offered every finding, and yields candidates best first.

    Within a stage a lower `order` is asked first. Only a `mechanical` repairer may edit tests.
    """

    def register(propose: Propose) -> Repairer:
        return Repairer(name, cast(Family, name.partition(".")[0]), propose, stage, order, mechanical)

    return register


def discover(wants: Callable[[Family], bool]) -> list[Repairer]:
    """The `propose` of each module in the wanted families' folders."""
    package = import_module(__package__)
    families = [found.name for found in pkgutil.iter_modules(package.__path__) if found.name in get_args(Family)]
    modules = [
        import_module(f"{__package__}.{family}.{found.name}")
        for family in families
        if wants(cast(Family, family))
        for found in pkgutil.iter_modules(import_module(f"{__package__}.{family}").__path__)
        if not found.ispkg
    ]
    return [module.propose for module in modules if isinstance(getattr(module, "propose", None), Repairer)]
