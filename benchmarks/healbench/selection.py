"""Seeds faults in a real project, and measures which of them the commit hook stops, beside pytest-testmon.

The project is described as for `healbench.replay`, and the clone is reset for every case.
"""

import argparse
import ast
import json
import re
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from healbench import slips
from healbench.cases import parses
from healbench.replay.clone import Clone, Run
from healbench.replay.project import Project, load
from healbench.slips import Module

TESTS_ONLY = ["--only", "logic", "--no-healing"]
PEER = {0: "missed", 5: "missed", None: "out of time"}
"""By pytest's exit status. 5 is for no tests selected."""
TESTMON_DATA = ".testmondata"


def fault(path: Path, rng: Random) -> str | None:
    """A wrong operator or constant in Python. In any other file, a word that is misspelt."""
    text = path.read_bytes().decode()
    if path.suffix != ".py":
        words = list(re.finditer(r"[A-Za-z]{4,}", text))
        word = rng.choice(words) if words else None
        return word and text[: word.start()] + slips.misspell(word[0], rng) + text[word.end() :]
    module = Module(path.name, text.encode())
    edits = [edit for function in module.functions for edit in slips.logic(module, function, rng)]
    for statement in (each for each in module.tree.body if isinstance(each, ast.Assign)):
        constants = (node for node in ast.walk(statement) if isinstance(node, ast.Constant))
        edits += [module.replace(node, repr(node.value * 2)) for node in constants if type(node.value) in (int, str)]
    broken = module.edited(rng.choice(edits)) if edits else text
    return broken if broken != text and parses(broken) else None


class Benchmark:
    def __init__(self, project: Project, options: argparse.Namespace, scratch: Path) -> None:
        self.project, self.options, self.scratch = project, options, scratch
        self.clone = Clone(project.clone, project.clone / project.python, project.setup, options.timeout)
        self.state = self.clone.git_folder / "heal"

    def heal(self, *flags: str) -> tuple[str, Run]:
        report = self.scratch / "report.json"
        report.unlink(missing_ok=True)
        run = self.clone.run([self.options.heal, "fix", *TESTS_ONLY, "--report", str(report), *flags])
        return json.loads(report.read_text())["verdict"] if report.exists() else "crashed", run

    def testmon(self) -> Run:
        return self.clone.shell(f"TESTMON_DATAFILE={self.scratch / 'now' / TESTMON_DATA} {self.project.testmon}")

    def must_pass(self, run: Run) -> Run:
        """A command that always fails would seem to catch every fault."""
        if run.status != 0:
            raise SystemExit(f"{self.project.name}: the suite fails with no fault in it: {' | '.join(run.last_lines)}")
        return run

    def record(self) -> Run:
        """Both tools learn the green suite, and every fault starts from a copy of what they learnt."""
        shutil.rmtree(self.state, ignore_errors=True)
        verdict, run = self.heal(self.project.source)
        if verdict != "healthy":
            raise SystemExit(f"{self.project.name}: the suite is {verdict}: {' | '.join(run.last_lines)}")
        (self.scratch / "now").mkdir()
        if self.project.testmon:
            self.must_pass(self.testmon())
        shutil.copytree(self.state, self.scratch / "heal")
        shutil.copytree(self.scratch / "now", self.scratch / "testmon")
        return run

    @contextmanager
    def staged(self, path: Path, text: str) -> Iterator[None]:
        for saved, live in (("heal", self.state), ("testmon", self.scratch / "now")):
            shutil.rmtree(live)
            shutil.copytree(self.scratch / saved, live)
        path.write_bytes(text.encode())
        self.clone.git("add", str(path))
        try:
            yield
        finally:
            self.clone.git("checkout", "--quiet", "--force", "HEAD")

    def faults(self) -> Iterator[tuple[str, str]]:
        """What heal and testmon made of each fault that fails the suite."""
        rng = Random(f"{self.project.name}.{self.options.seed}")
        groups = [self.clone.git("ls-files", "-z", "--", each).split("\0")[:-1] for each in self.project.seeded]
        seen: set[str] = set()
        for _ in range(self.options.tries):
            name = rng.choice(rng.choice(groups))
            if not (text := fault(path := self.clone.root / name, rng)) or text in seen:
                continue
            seen.add(text)
            with self.staged(path, text):
                verdict, run = self.heal("--hook", "commit")
                # The hook blocks only for a test that it saw fail, so the whole suite is needed only otherwise.
                if verdict != "broken" and self.clone.shell(self.project.checks["tests"]).status == 0:
                    continue
                peer = PEER.get(self.testmon().status, "stopped") if self.project.testmon else "not run"
                ours = {"broken": "stopped", "healthy": "missed", "not checked": "out of time"}.get(verdict, verdict)
                print(f"{name}: {ours} in {run.seconds:.1f} s; testmon: {peer}", file=sys.stderr, flush=True)
                if ours != "stopped":
                    print(self.clone.git("diff", "--cached", "-U1"), run.output, file=sys.stderr, flush=True)
                yield ours, peer

    def commits(self) -> Iterator[float]:
        """The seconds for each recent commit that heal finds healthy, with a map of the commit before it.

        Outside the hook, whose time limit would flatter the figure.
        """
        for commit in reversed(self.clone.commits(self.project.revisions, self.options.commits, "*")):
            self.clone.check_out(f"{commit}^")
            self.heal(self.project.source)
            self.clone.stage(commit)
            verdict, run = self.heal("--staged")
            print(f"{commit[:10]}: {verdict} in {run.seconds:.1f} s: {run.last_lines[-1]}", file=sys.stderr, flush=True)
            if verdict == "healthy":
                yield run.seconds


def measure(project: Project, options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory(prefix="selection-") as scratch:
        benchmark = Benchmark(project, options, Path(scratch))
        with benchmark.clone.borrowed():
            plain = benchmark.must_pass(benchmark.clone.shell(project.checks["tests"])).seconds
            recording = benchmark.record().seconds
            print(f"{project.name}: the suite {plain:.1f} s, recording {recording:.1f} s", file=sys.stderr, flush=True)
            results = list(benchmark.faults())
            healthy = list(benchmark.commits()) if options.commits else []
    ours, theirs = (Counter(result[side] for result in results) for side in (0, 1))
    print(f"{project.name}: the suite takes {plain:.0f} s, and recording the map {recording / plain:.2f} times that")
    print(f"  {len(results)} faults. heal: {dict(ours)}. testmon: {dict(theirs)}")
    if healthy:
        print(f"  {len(healthy)} healthy commits: a median of {statistics.median(healthy) / plain:.2f} times the suite")
    return not (ours["missed"] or ours["crashed"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="healbench.selection", description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path, metavar="PROJECT.toml", help="see docs/benchmarks.md")
    parser.add_argument("--heal", default="heal", help="the heal executable (a name on PATH, or an absolute path)")
    parser.add_argument("--tries", type=int, default=200, help="faults to seed; only those that fail a test count")
    parser.add_argument("--commits", type=int, default=20, help="real commits to replay")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one command")
    options = parser.parse_args()
    holds = [measure(load(path), options) for path in options.projects]
    return 0 if all(holds) else 1


if __name__ == "__main__":
    sys.exit(main())
