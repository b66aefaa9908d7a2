"""Upgrades a library under code that it breaks, and measures what heal names, migrates and gets wrong."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from healbench.upgrades import programs, projects
from healbench.upgrades.trial import MIGRATED, WRONG, Result


def summary(title: str, results: Sequence[Result]) -> str:
    counts, total = Counter(result.outcome for result in results), len(results)
    migrated = sum(counts[outcome] for outcome in MIGRATED)
    libraries = len({result.library for result in results})
    named = sum(result.is_named for result in results)
    return (
        f"{title}: {total} breakages of {libraries} libraries; release named in {named}; "
        f"migrated {migrated} ({migrated / total:.0%}); {dict(counts.most_common())}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="healbench.upgrades", description=__doc__)
    parser.add_argument("--heal", default="heal", help="the heal executable (a name on PATH, or an absolute path)")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="cases whose name holds one of these")
    parser.add_argument("--projects", type=Path, metavar="FILE", help="real projects instead; see docs/benchmarks.md")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print heal's output")
    options = parser.parse_args()
    cases = projects.load(options.projects) if options.projects else programs.load()

    def attempt(case: programs.Program | projects.Project) -> Result:
        result = case.attempt(options.heal)
        print(f"{case.name}: {result.outcome}{', not named' * (not result.is_named)}", flush=True)
        if options.verbose or result.outcome in (WRONG, "invalid"):
            print(result.output, flush=True)
        return result

    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(attempt, (case for case in cases if any(text in case.name for text in options.only))))
    if not (valid := [result for result in results if result.outcome != "invalid"]):
        raise SystemExit("No case passed with its old release and failed with the new one.")
    print(summary("Real projects" if options.projects else "Programs", valid))
    return 1 if any(result.outcome == WRONG for result in valid) else 0


if __name__ == "__main__":
    sys.exit(main())
