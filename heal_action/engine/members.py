"""Diagnoses the projects of a monorepo side by side. Tests take turns, unless they are known to share nothing."""

import threading
import time
from collections.abc import Sequence
from functools import partial

from heal_action.core.threads import side_by_side
from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.engine.part import MIN_HOOK_SECONDS


def diagnose(diagnosers: Sequence[Diagnoser], jobs: int) -> list[Diagnosis | None]:
    """None for one that is left until its turn to be repaired, as are all after the first that finds a problem."""
    turn, first_broken, began = threading.Lock(), [len(diagnosers)], time.monotonic()
    were_isolated = [each.runner.is_isolated for each in diagnosers]

    def first(at: int, diagnoser: Diagnoser) -> Diagnosis | None:
        if at > min(first_broken):  # A repair there may change what this one finds.
            return None
        diagnoser.begin_checks()
        with threading.Lock() if were_isolated[at] else turn:
            runner = diagnoser.runner
            if runner.hook_time is not None:
                runner.hook_time = max(runner.hook_time - (time.monotonic() - began), MIN_HOOK_SECONDS)
            found = diagnoser.first()
        if not found.green:
            first_broken.append(at)
        return found

    found = side_by_side([partial(first, *each) for each in enumerate(diagnosers)], jobs)
    if any(was and not each.runner.is_isolated for was, each in zip(were_isolated, diagnosers, strict=True)):
        # Tests have begun to share something, so a failure may be a collision.
        return [each if each and all(run.ok for run in each.runs) else None for each in found]
    return found
