"""Leaves one follow-up file out of real commits, and compares what `heal fix --no-run` writes with the author's code.

Each clone is reset for every case, so give throwaway ones. The cases are chosen first, and stored in its git folder.
"""

import argparse
import ast
import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from healbench.followups.choose import FollowUp, confirm, leave_out
from healbench.followups.history import candidates
from healbench.judge import Essence
from healbench.replay.clone import Clone

VERDICTS = ("applied", "suggested", "applied other", "suggested other", "located", "missed", "crash")
"""The first two are the author's code. An applied edit that is not must be read: it may be wrong."""
WHOLE_VERDICTS = ("healthy", "not checked", "broken", "edited", "crash")


def cases(clone: Clone, options: argparse.Namespace) -> list[FollowUp]:
    stored = clone.git_folder / f"follow-ups-{options.limit}-{options.count}.json"
    if not stored.exists():
        confirmed = (confirm(clone, each, options.ty) for each in candidates(clone, "HEAD", options.limit))
        # One case for each commit, or a rename in ten files would count ten times.
        commits: set[str] = set()
        first = (case for case in confirmed if case and case.commit not in commits and not commits.add(case.commit))
        stored.write_text(json.dumps([asdict(case) for case in islice(first, options.count)], indent=1))
    return [FollowUp(**case) for case in json.loads(stored.read_text())]


def code_of(path: Path) -> object:
    """Without comments and docstrings, and whatever the order and place of its imports."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return path.read_bytes()
    imports = {
        ((getattr(node, "module", "") or "").rpartition(".")[2], alias.name, alias.asname)
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    return imports, ast.dump(Essence().visit(tree))


def run_heal(clone: Clone, case: FollowUp, heal: str, log: Path) -> dict:
    """Its report; empty if it crashed."""
    report = log.with_suffix(".json")
    report.unlink(missing_ok=True)
    shutil.rmtree(clone.git_folder / "heal", ignore_errors=True)
    run = clone.run([heal, "fix", "--no-run", "--only", "names", "--python", sys.executable, "--report", str(report)])
    authors = clone.git("show", "--format=", "-U1", case.commit, "--", case.path)
    log.write_text(f"{case.breaks}\n{authors}\n{run.output}")
    return json.loads(report.read_text()) if run.status in (0, 1) and report.exists() else {}


def judge_whole(clone: Clone, case: FollowUp, heal: str, log: Path) -> str:
    clone.stage(case.commit)
    verdict = run_heal(clone, case, heal, log).get("verdict", "crash")
    return "edited" if clone.unstaged_files() else verdict


def judge(clone: Clone, case: FollowUp, heal: str, log: Path) -> str:
    clone.check_out(case.commit)
    file = clone.root / case.path
    authors = code_of(file)
    leave_out(clone, case.commit, case.path)
    if not (said := run_heal(clone, case, heal, log)):
        return "crash"
    applied = clone.unstaged_files()
    if applied and code_of(file) == authors:
        return "applied" if _are_remarks(clone, set(applied) - {case.path}) else "applied other"
    if said["suggestions"]:
        clone.run([heal, "apply"])
        if code_of(file) == authors:
            return "suggested"
    if applied or case.path in clone.unstaged_files():
        return "applied other" if applied else "suggested other"
    places = (f"{error['path']} {error['cause']} {error['advice']}" for error in said["errors_classified"])
    unchecked = (check["detail"] for check in said["checks"] if not check["ran"])
    return "located" if any(case.path in place for place in (*places, *unchecked)) else "missed"


def _are_remarks(clone: Clone, paths: set[str]) -> bool:
    """Whether heal left the code of the files that the author had finished as it was."""
    edited = {path: code_of(clone.root / path) for path in paths}
    if paths:
        clone.git("checkout", "--quiet", "--", *paths)
    return all(code_of(clone.root / path) == code for path, code in edited.items())


def print_table(results: list[tuple[str, str]], verdicts: tuple[str, ...]) -> None:
    print(f"{'':12}{'cases':>6}", *(f"{verdict:>16}" for verdict in verdicts), sep="")
    for kind in [*sorted({kind for kind, _ in results}), "all"]:
        counts = Counter(verdict for each, verdict in results if kind in (each, "all"))
        print(f"{kind:12}{counts.total():6}", *(f"{counts[verdict]:16}" for verdict in verdicts), sep="")


def main() -> int:
    parser = argparse.ArgumentParser(prog="healbench.followups", description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--heal", default="heal", help="a name on PATH, or an absolute path")
    parser.add_argument("--ty", default="ty", help="the type checker that confirms a case")
    parser.add_argument("--limit", type=int, default=3000, help="commits to read in each history")
    parser.add_argument("--count", type=int, default=15, help="cases to take from each history, newest first")
    parser.add_argument("--choose", action="store_true", help="only choose the cases")
    parser.add_argument("--whole", action="store_true", help="leave nothing out: heal should then find nothing")
    parser.add_argument("--match", default="", help="a pattern for the cases' commit or kind")
    parser.add_argument("--logs", type=Path, help="a folder for heal's output (a temporary one)")
    options = parser.parse_args()
    logs = Path(options.logs or tempfile.mkdtemp(prefix="follow-ups-")).resolve()
    logs.mkdir(parents=True, exist_ok=True)
    results, verdict_of = [], judge_whole if options.whole else judge
    for root in map(Path.resolve, options.clones):
        clone = Clone(root, Path(sys.executable), "", 300)
        with clone.borrowed():
            for case in (case for case in cases(clone, options) if re.search(options.match, case.commit + case.kind)):
                label = f"{root.name}-{case.commit[:10]}"
                verdict = "" if options.choose else verdict_of(clone, case, options.heal, logs / f"{label}.txt")
                print(label, case.path, case.kind, verdict, sep="\t", flush=True)
                results.append((case.kind, verdict))
    print_table(results, WHOLE_VERDICTS if options.whole else VERDICTS)
    return int(any(verdict == "crash" for _, verdict in results))


if __name__ == "__main__":
    sys.exit(main())
