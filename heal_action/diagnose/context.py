"""What a repairer is given beside the finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from heal_action.analysis.codebase import Codebase
from heal_action.core.policy import Policy
from heal_action.core.records import Finding
from heal_action.core.report import Attempt
from heal_action.core.settings import Settings
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.state.repair_history import RepairHistory


@dataclass(frozen=True, eq=False)
class Context:
    """The run as a repairer sees it. There is one for each state of the tree."""

    session: Session
    runner: Runner
    diagnosis: Diagnosis
    history: RepairHistory
    tried: Callable[[Finding], Sequence[Attempt]]
    """The candidates rejected so far. A repairer that is resumed after a `yield` finds its verdict last."""
    side: Codebase | None = None
    """For a merge: the project as one parent sees it, in place of the base commit."""
    fingerprint: str = ""
    """Of this state of the tree, in a run that keeps a checkpoint."""

    @property
    def project(self) -> Project:
        return self.session.project

    @property
    def settings(self) -> Settings:
        return self.session.settings

    @property
    def policy(self) -> Policy:
        return self.session.policy
