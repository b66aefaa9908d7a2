"""Runs a repair tool on every case and prints a table of verdicts."""

import argparse
import json
import os
import shlex
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from healbench.cases import BREAKERS, generate
from healbench.judge import Verdict, judge
from healbench.projects import (
    DATA,
    Case,
    Project,
    checkout,
    environment,
    git,
    pristine,
    python,
    run_suite,
    suite_command,
    tree,
)

GUESSED = ("logic", "regression", "everyday-search", "follow-up")
"""Kinds whose repair is a guess about intent, so the tool is asked to apply its suggestions."""
LEFT_ALONE = ("clean", "trap")
"""Kinds that must all be right, and that do not count towards a share of repairs."""
KINDS = (*BREAKERS, "drift", "everyday", "everyday-search", "trap")


@dataclass(frozen=True)
class Outcome:
    case: Case
    verdict: Verdict
    suite_runs: float
    """The tool's wall time, in green runs of the project's own suite."""


def load(options: argparse.Namespace) -> list[Case]:
    projects = [Project(**entry) for entry in json.loads((options.data / "projects.json").read_text())]
    projects = [project for project in projects if not options.project or project.name in options.project]
    cases = [Case(**entry) for entry in json.loads((options.data / "everyday.json").read_text())]
    cases += [Case(f"{p.label}.drift", "drift", {}, {}, {}, p) for p in projects if p.drift_passes]
    cases = [case for case in cases if case.kind in options.kind]
    for project in projects:
        pristine(project)
    wanted = [(p, kind) for p in projects if not p.drift_passes for kind in options.kind if kind in BREAKERS]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for batch in pool.map(lambda pair: generate(pair[0], pair[1], options.count, options.seed), wanted):
            cases += batch
    return [case for case in cases if options.match in case.id]


def command(case: Case, root: Path, report: Path, options: argparse.Namespace) -> list[str]:
    if options.peer:
        listing = ["ls-files"] if case.kind == "drift" else ["diff", "--name-only", "--diff-filter=d", "HEAD~1"]
        files = git(root, *listing, "--", "*.py").splitlines()
        return ["sh", "-c", options.peer.replace("{files}", shlex.join(files))]
    scope = ["--all"] if case.kind == "drift" else ["--since", "HEAD~1"]
    guess = ["--apply-suggestions"] if case.kind in GUESSED else []
    project = ["--python", str(python()), "--run", shlex.join(suite_command(case.project))]
    return [options.heal, "fix", *scope, "--skip", "lint,types", *project, "--report", str(report), *guess]


def suite_seconds(case: Case, root: Path) -> float:
    """One run of the suite on the repaired tree: the author's where there is one, else the tool's."""
    if case.kind == "drift":
        return run_suite(case.project, root).seconds
    with tree(case.project, case.base, case.change, case.fix) as wanted:
        return run_suite(case.project, wanted).seconds


def attempt(options: argparse.Namespace, case: Case) -> Outcome:
    with checkout(case) as root:
        head, report = git(root, "rev-parse", "HEAD"), root / ".git" / "bench-report.json"
        output = None if options.verbose else subprocess.DEVNULL
        argv = command(case, root, report, options)
        started = time.perf_counter()
        tool = subprocess.Popen(
            argv,
            cwd=root,
            env=environment(root),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = tool.wait(options.timeout)
        except subprocess.TimeoutExpired:
            os.killpg(tool.pid, signal.SIGKILL)
            status = tool.wait()
        seconds = time.perf_counter() - started
        if options.verbose:
            print(git(root, "diff", "HEAD"), f"The author's fix touches: {sorted(case.fix)}", sep="")
        if options.peer:
            verdict = judge(case, root, head, claims_healthy=None)
        elif status in (0, 1) and report.exists():
            verdict = judge(case, root, head, claims_healthy=status == 0)
        else:
            verdict = Verdict.CRASH
        print(f"{verdict:9} {seconds:6.1f}s {case.id}", file=sys.stderr, flush=True)
        return Outcome(case, verdict, seconds / suite_seconds(case, root))


def tabulate(outcomes: list[Outcome]) -> None:
    print(f"{'kind':16}", *(f"{word:>9}" for word in ("cases", *Verdict)), "  median time, in suite runs")
    for kind in KINDS:
        if rows := [outcome for outcome in outcomes if outcome.case.kind == kind]:
            counts = Counter(row.verdict for row in rows)
            pace = statistics.median(row.suite_runs for row in rows)
            print(f"{kind:16} {len(rows):9}", *(f"{counts[verdict]:9}" for verdict in Verdict), f"  {pace:.1f}")


def parse_options(argv: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="healbench", description=__doc__)
    parser.add_argument("--heal", default="heal", help="the heal executable (a name on PATH, or an absolute path)")
    parser.add_argument("--peer", help="a shell command to judge instead; {files} is the changed files")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--kind", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--project", nargs="+", help="only these projects")
    parser.add_argument("--match", default="", help="only cases whose id contains this")
    parser.add_argument("--count", type=int, default=2, help="cases per project and kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="cases at once; more than 1 spoils the timings")
    parser.add_argument("--timeout", type=int, default=360, help="seconds for one case")
    parser.add_argument("--verbose", action="store_true", help="show the tool's output and its diff")
    parser.add_argument("--min-right", type=float, default=0, help="fail below this share of right verdicts")
    parser.add_argument("--max-plausible", type=float, default=1, help="fail above this share of plausible ones")
    parser.add_argument("--max-time", type=float, default=float("inf"), help="fail above this median, in suite runs")
    return parser.parse_args(argv)


def main() -> int:
    options = parse_options()
    python()
    cases = load(options)
    if not cases:
        raise SystemExit("no case matches")
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(partial(attempt, options), cases))
    tabulate(outcomes)
    counts = Counter(outcome.verdict for outcome in outcomes)
    pace = statistics.median(outcome.suite_runs for outcome in outcomes)
    print(f"{len(cases)} cases:", *(f"{counts[verdict]} {verdict}," for verdict in Verdict), f"{pace:.1f} suite runs")
    repairs = [outcome.verdict for outcome in outcomes if outcome.case.kind not in LEFT_ALONE]
    holds = (
        all(outcome.verdict is Verdict.RIGHT for outcome in outcomes if outcome.case.kind in LEFT_ALONE)
        and repairs.count(Verdict.RIGHT) >= options.min_right * len(repairs)
        and repairs.count(Verdict.PLAUSIBLE) <= options.max_plausible * len(repairs)
        and counts[Verdict.WRONG] + counts[Verdict.CRASH] == 0
        and pace <= options.max_time
    )
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
