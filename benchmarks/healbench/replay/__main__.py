"""Replays the commits that pass a project's own checks through heal, then a failure of each check.

The clone is reset for every case, so give a throwaway one. Its environment must import the project from it.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from healbench.replay import faults
from healbench.replay.clone import Clone, SetupError
from healbench.replay.outcomes import Heal, Outcome, Result
from healbench.replay.project import Project, load
from healbench.replay.table import describe, print_results
from healbench.replay.truth import GroundTruth


def replay_commit(project: Project, clone: Clone, heal: Heal, commit: str) -> Result:
    clone.stage(commit)
    run = heal.run(clone, f"{project.name}-{commit[:10]}")
    outcome = Outcome.EDITED if run.edited else run.verdict
    return Result(project.name, commit, "", outcome, run.seconds, run.last_lines)


def replay_fault(project: Project, clone: Clone, heal: Heal, commit: str, check: str) -> Result:
    # The stored result may come from another day, and a check that cannot start would confirm any fault.
    clone.stage(commit)
    if clone.shell(project.checks[check]).status != 0 or not faults.put_in(clone, project, check, commit):
        return Result(project.name, commit, check, Outcome.NO_FAULT)
    run = heal.run(clone, f"{project.name}-{check}")
    clone.git("add", "--all")  # pre-commit sets unstaged edits aside.
    repaired = run.edited and run.verdict is not Outcome.CRASHED and clone.shell(project.checks[check]).status == 0
    outcome = Outcome.REPAIRED if repaired else run.verdict
    return Result(project.name, commit, check, outcome, run.seconds, run.last_lines)


def replay(project: Project, heal: Heal, options: argparse.Namespace) -> Iterator[Result]:
    clone = Clone(project.clone, project.clone / project.python, project.setup, options.timeout)
    if not clone.python.exists():
        raise SystemExit(f"{project.name}: there is no interpreter at {clone.python}. Set `python` to the project's.")
    with clone.borrowed():
        cache = options.cache / f"{project.name}.json" if options.cache else clone.git_folder / "replay-truth.json"
        candidates = clone.commits(options.revisions or project.revisions, project.limit)
        truth = GroundTruth(clone, project.checks, cache)
        green = truth.green(candidates, options.green or project.green, options.cached)
        print(f"{project.name}: {len(green)} commits pass their own checks", flush=True)
        if options.only == "truth" or not green:
            return
        # As for a new user, heal starts with no state, and keeps what it learns from one commit to the next.
        shutil.rmtree(clone.git_folder / "heal", ignore_errors=True)
        if options.only != "faults":
            yield from (replay_commit(project, clone, heal, commit) for commit in reversed(green))
        if options.only != "commits":
            yield from (replay_fault(project, clone, heal, green[0], check) for check in project.checks)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="healbench.replay", description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path, metavar="PROJECT.toml", help="see docs/benchmarks.md")
    parser.add_argument("--heal", default="heal", help="the heal executable")
    parser.add_argument("--hook", action="store_true", help="run the commit hook's command, not `heal fix`")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags for heal: --flags='--no-run'")
    parser.add_argument("--only", choices=("truth", "commits", "faults"), help="one stage; `truth` never runs heal")
    parser.add_argument("--revisions", help="a revision or range, in place of each project's")
    parser.add_argument("--green", type=int, help="how many green commits, in place of each project's number")
    parser.add_argument("--cache", type=Path, help="a folder for the ground truth (each clone's git folder)")
    parser.add_argument("--cached", action="store_true", help="take only commits whose ground truth is stored")
    parser.add_argument("--logs", type=Path, help="a folder for heal's output and results.jsonl (a temporary one)")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one command")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    projects = [load(path) for path in options.projects]
    executable = shutil.which(options.heal)
    if not executable and options.only != "truth":
        raise SystemExit(f"{options.heal} was not found. Name heal's executable with --heal.")
    logs = Path(options.logs or tempfile.mkdtemp(prefix="replay-")).resolve()
    logs.mkdir(parents=True, exist_ok=True)
    heal = Heal(os.path.abspath(executable or options.heal), options.hook, options.flags, logs)
    results = []
    with (logs / "results.jsonl").open("w") as record:
        for project in projects:
            try:
                for result in replay(project, heal, options):
                    results.append(result)
                    print(json.dumps(asdict(result)), file=record, flush=True)
                    print(f"{describe(result)} ({result.seconds:.1f} s)", file=sys.stderr, flush=True)
            except SetupError as error:
                raise SystemExit(f"{project.name}: {error}") from None
    print_results(results)
    if results:
        print(f"heal's output is in {logs}")
    return int(any(result.bad for result in results) or not (results or options.only == "truth"))


if __name__ == "__main__":
    sys.exit(main())
