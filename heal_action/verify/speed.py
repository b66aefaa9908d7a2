"""Times the commands with and without the refactorings."""

from collections.abc import Sequence

from heal_action.core.records import CommandRun
from heal_action.core.report import PEAK_MEMORY, TEST_TIME, Metric
from heal_action.execute.process import MEGABYTE
from heal_action.execute.runner import CannotRunError, Runner
from heal_action.execute.session import Session
from heal_action.verify.steps import Steps

NOISE = 0.2
"""The share by which two runs of the same code may differ."""
MIN_SECONDS = 0.2
MIN_MEGABYTES = 10
QUICK_SECONDS = 15
"""A slower suite is run again only if the runs made so far make it look slower."""
MAX_PAIRS = 4


class Samples:
    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.megabytes: list[float] = []

    def add(self, runs: Sequence[CommandRun]) -> "Samples":
        self.seconds.append(sum(run.seconds for run in runs))
        self.megabytes.append(max((run.peak_memory for run in runs), default=0) / MEGABYTE)
        return self


def slowdown(session: Session, runner: Runner, steps: Steps, first: int) -> str:
    """Says how much slower the steps from `first` on make the tests. If they do not, the figures go in the report."""
    if steps.before_first_guess < len(steps) or steps.diagnosis.stale or not steps.diagnosis.runs:
        return ""
    try:
        before, after = _samples(session, runner, steps, first)
    except CannotRunError:
        return ""
    finally:
        steps.restore_tree()
    session.metrics[:] = [metric for metric in session.metrics if metric.name not in (TEST_TIME, PEAK_MEMORY)]
    time = _metric(TEST_TIME, "s", before.seconds, after.seconds, MIN_SECONDS)
    if time.significant and time.after > time.before:
        return f"with this run's refactorings the tests took {time.after:.1f} s instead of {time.before:.1f} s"
    session.metrics += [time, _metric(PEAK_MEMORY, "MB", before.megabytes, after.megabytes, MIN_MEGABYTES)]
    return ""


def _samples(session: Session, runner: Runner, steps: Steps, first: int) -> tuple[Samples, Samples]:
    """Runs both versions in turn for as long as they seem to differ, since noise seldom repeats itself."""
    old, new = Samples().add(steps.diagnosis_after(first).runs), Samples().add(steps.diagnosis.runs)
    is_quick = min(*old.seconds, *new.seconds) < QUICK_SECONDS  # A first run also fills the caches.
    before, after = Samples(), Samples()
    for _ in range(MAX_PAIRS if is_quick else 2 if differ(old.seconds, new.seconds, MIN_SECONDS) > 0 else 0):
        if session.budget.remaining < 3 * sum(old.seconds + new.seconds):
            break
        for samples, tree in ((before, steps.tree_after(first)), (after, steps.tree)):
            steps.working_tree.write(tree)
            samples.add([runner.run(command) for command in runner.commands if command.repeatable])
        if not differ(before.seconds, after.seconds, MIN_SECONDS):
            break
    return (before, after) if before.seconds else (old, new)


def differ(before: Sequence[float], after: Sequence[float], least: float) -> int:
    """1 if every later figure is clearly above every earlier one, -1 if below, else 0."""

    def is_above(high: Sequence[float], low: Sequence[float]) -> bool:
        return min(high) > max(*low, min(low) * (1 + NOISE), min(low) + least)

    return is_above(after, before) - is_above(before, after)


def _metric(name: str, unit: str, before: Sequence[float], after: Sequence[float], least: float) -> Metric:
    # One pair of runs can cast doubt on a refactoring, but cannot claim a gain.
    verdict = differ(before, after, least)
    significant = verdict > 0 or (verdict < 0 and len(after) > 1)
    return Metric(name, unit, round(min(before), 2), round(min(after), 2), significant)
