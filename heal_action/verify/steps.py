"""The trials that the judge has accepted, in order. The working tree always holds the last of them."""

from collections.abc import Callable, Iterator, Sequence

from heal_action.core.evidence import Confidence
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.verify.trial import Candidate, Tree, Trial
from heal_action.verify.working_tree import WorkingTree


class Steps:
    def __init__(self, working_tree: WorkingTree, start: Diagnosis) -> None:
        self.working_tree = working_tree
        self.start = start
        self._trials: list[Trial] = []
        self.confirmed = 0
        """How many have passed review. The others are provisional."""
        self.on_add: Callable[[Sequence[Candidate]], None] = lambda candidates: None

    def __len__(self) -> int:
        return len(self._trials)

    def __iter__(self) -> Iterator[Trial]:
        return iter(self._trials)

    def between(self, first: int, last: int | None = None) -> list[Trial]:
        return self._trials[first:last]

    def candidates(self, first: int = 0) -> list[Candidate]:
        return [candidate for trial in self._trials[first:] for candidate in trial.candidates]

    def diagnosis_after(self, count: int) -> Diagnosis:
        return self._trials[count - 1].after if count else self.start

    def tree_after(self, count: int) -> Tree:
        return self._trials[count - 1].tree if count else {}

    @property
    def diagnosis(self) -> Diagnosis:
        return self.diagnosis_after(len(self))

    @property
    def tree(self) -> Tree:
        return self.tree_after(len(self))

    @property
    def before_first_guess(self) -> int:
        """How many may be applied. Those after a guess depend on it, so they are guesses too."""
        confidences = ({candidate.confidence for candidate in trial.candidates} for trial in self._trials)
        return next((index for index, found in enumerate(confidences) if Confidence.GUESS in found), len(self))

    def add(self, trial: Trial) -> None:
        self._trials.append(trial)
        self.on_add(trial.candidates)

    def rediagnose(self, diagnosis: Diagnosis) -> None:
        """Replaces the present diagnosis with a fuller one of the same tree."""
        if self._trials:
            self._trials[-1].after = diagnosis
        else:
            self.start = diagnosis

    def roll_back(self, keep: int) -> None:
        del self._trials[keep:]
        self.confirmed = min(self.confirmed, keep)
        self.restore_tree()

    def restore_tree(self) -> None:
        """Removes whatever was written for a trial that was not accepted."""
        self.working_tree.write(self.tree)
