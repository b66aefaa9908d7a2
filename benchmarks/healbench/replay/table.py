"""The figures of a replay, as text."""

import statistics
from collections import Counter

from healbench.replay.outcomes import Outcome, Result

OF_COMMITS = (Outcome.HEALTHY, Outcome.NOT_CHECKED, Outcome.BLOCKED, Outcome.EDITED, Outcome.CRASHED)
OF_FAULTS = (Outcome.REPAIRED, Outcome.BLOCKED, Outcome.NOT_CHECKED, Outcome.HEALTHY, Outcome.CRASHED, Outcome.NO_FAULT)


def print_results(results: list[Result]) -> None:
    print_table("Green commits", [result for result in results if not result.check], OF_COMMITS)
    print_table("Faults put in", [result for result in results if result.check], OF_FAULTS)
    for result in results:
        if result.bad:
            print(describe(result), " | ".join(result.last_lines[-2:]), sep=": ")


def describe(result: Result) -> str:
    fault = f" with a fault for {result.check}" if result.check else ""
    return f"{result.project} {result.commit[:10]}{fault}: {result.outcome}"


def print_table(title: str, results: list[Result], columns: tuple[Outcome, ...]) -> None:
    if not results:
        return
    print(f"{title:20}", *(f"{word:>11}" for word in ("cases", *columns, "median s")))
    names = dict.fromkeys(result.project for result in results)
    groups = [(name, [result for result in results if result.project == name]) for name in names]
    for name, rows in [*groups, ("all", results)]:
        counts = Counter(row.outcome for row in rows)
        median = statistics.median([row.seconds for row in rows if row.outcome is not Outcome.NO_FAULT] or [0])
        print(f"{name:20} {len(rows):11}", *(f"{counts[column]:11}" for column in columns), f"{median:11.1f}")
    print()
