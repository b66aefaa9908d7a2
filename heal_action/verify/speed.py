"""Times the commands with and without the refactorings. Those that make them measurably slower are only suggested."""

from collections.abc import Sequence
from typing import NamedTuple

from heal_action.core.records import CommandRun
from heal_action.core.report import Metric
from heal_action.execute.process import MEGABYTE
from heal_action.execute.runner import CannotRunError
from heal_action.verify.judge import Judge
from heal_action.verify.trial import Tree

TEST_TIME, PEAK_MEMORY = "Test time", "Peak memory"
NOISE = 0.2
"""The share by which two runs of the same code may differ."""
LEAST_SECONDS = 0.2
LEAST_MEGABYTES = 10
QUICK_SECONDS = 15
"""A slower suite is run again only if the runs made so far make it look slower."""
MOST_PAIRS = 4


class Sample(NamedTuple):
    seconds: float
    megabytes: float


def demotes(judge: Judge, doubted: dict[str, str]) -> bool:
    """True if it took the refactorings back; `doubted` then says why."""
    steps = judge.steps
    at = next((at for at, step in enumerate(steps) if step.candidates[0].family == "refactor"), len(steps))
    if at == len(steps) or judge.firm_steps < len(steps) or judge.diagnosis.stale or not judge.diagnosis.runs:
        return False
    try:
        before, after = _samples(judge, at)
    except CannotRunError:
        return False
    finally:
        judge.working_tree.write(judge.tree)
    metrics = judge.session.metrics
    metrics[:] = [metric for metric in metrics if metric.name not in (TEST_TIME, PEAK_MEMORY)]
    time = _metric(TEST_TIME, "s", [each.seconds for each in before], [each.seconds for each in after], LEAST_SECONDS)
    if time.significant and time.after > time.before:
        reason = f"with this run's refactorings the tests took {time.after:.1f} s instead of {time.before:.1f} s"
        doubted.update(
            (each.id, reason) for step in steps[at:] for each in step.candidates if each.family == "refactor"
        )
        judge.rewind(at)
        return True
    sizes = [each.megabytes for each in before], [each.megabytes for each in after]
    metrics += [time, _metric(PEAK_MEMORY, "MB", *sizes, LEAST_MEGABYTES)]
    return False


def _samples(judge: Judge, at: int) -> tuple[list[Sample], list[Sample]]:
    """Runs both versions in turn for as long as they seem to differ, since noise seldom repeats itself."""
    old, new = _sample(judge.steps[at].before.runs), _sample(judge.diagnosis.runs)
    is_quick = min(old.seconds, new.seconds) < QUICK_SECONDS  # A first run also fills the caches.
    before, after = [], []
    pairs = MOST_PAIRS if is_quick else 2 if differ([old.seconds], [new.seconds], LEAST_SECONDS) > 0 else 0
    for _ in range(pairs):
        if judge.session.budget.remaining < 3 * (old.seconds + new.seconds):
            break
        before.append(_run(judge, judge.steps[at - 1].tree if at else {}))
        after.append(_run(judge, judge.tree))
        if not differ([each.seconds for each in before], [each.seconds for each in after], LEAST_SECONDS):
            break
    return before or [old], after or [new]


def _run(judge: Judge, tree: Tree) -> Sample:
    judge.working_tree.write(tree)
    runner = judge.diagnoser.runner
    return _sample([runner.run(command) for command in runner.commands if command.repeatable])


def _sample(runs: Sequence[CommandRun]) -> Sample:
    return Sample(sum(run.seconds for run in runs), max((run.peak_memory for run in runs), default=0) / MEGABYTE)


def differ(before: Sequence[float], after: Sequence[float], least: float) -> int:
    """1 if every later figure is clearly above every earlier one, -1 if below, else 0."""

    def is_above(high: Sequence[float], low: Sequence[float]) -> bool:
        return min(high) > max(*low, min(low) * (1 + NOISE), min(low) + least)

    return is_above(after, before) - is_above(before, after)


def _metric(name: str, unit: str, before: Sequence[float], after: Sequence[float], least: float) -> Metric:
    # One pair of runs can cast doubt on a refactoring, but cannot claim a gain.
    verdict = differ(before, after, least)
    return Metric(
        name, unit, round(min(before), 2), round(min(after), 2), verdict > 0 or (verdict < 0 < len(after) - 1)
    )
