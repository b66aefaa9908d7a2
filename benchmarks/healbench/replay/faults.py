"""Small edits that each make one kind of check fail."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path, PurePosixPath

from healbench.projects import Overlay, lay
from healbench.replay.clone import Clone
from healbench.replay.project import Project

FAILING_TEST = """\
import unittest


class SumTest(unittest.TestCase):
    def test_sum(self) -> None:
        self.assertEqual(sum(range(3)), 4)
"""
# None of these is a bug at run time, so only the project's own checker has a reason to object.
APPENDED = {
    "lint": ["IS_UNSET = __doc__ == None\n", "import colorsys\n"],
    "format": ["SIZES = [1,2,   3]\n"],
    "types": ["SIZE: int = str(1)\n"],
}


def put_in(clone: Clone, project: Project, check: str, commit: str) -> bool:
    """Stages a fault on top of the commit. True once the project's own command is seen to fail on it."""
    clone.check_out(commit)
    custom = project.faults.get(check)
    for fault in [custom] if custom else list(candidates(clone.root, project, check.partition("-")[0])):
        if isinstance(fault, str):
            clone.shell(fault)
        else:
            lay(clone.root, fault)
        clone.git("add", "--all")
        if clone.staged_files() and clone.shell(project.checks[check]).status not in (0, None):
            clone.git("checkout", "--quiet", "--", ".")  # A check that is also a fixer has taken the fault out.
            return True
        clone.check_out(commit)
    return False


def candidates(root: Path, project: Project, kind: str) -> Iterator[Overlay]:
    if kind == "tests" and project.test:
        beside = PurePosixPath(project.test)
        yield {str(beside.with_stem("sum_test" if beside.stem.endswith("_test") else "test_sum")): FAILING_TEST}
    elif kind == "lock" and (text := read(root / "pyproject.toml")):
        yield {"pyproject.toml": text.replace("\ndependencies = [", '\ndependencies = [\n    "iniconfig",', 1)}
    elif text := read(root / project.source):
        edited = swapped_imports(text) if kind == "imports" else (f"{text}\n\n{end}" for end in APPENDED.get(kind, []))
        yield from ({project.source: source} for source in edited)


def read(path: Path) -> str:
    return path.read_bytes().decode() if path.is_file() else ""


def swapped_imports(text: str) -> Iterator[str]:
    """The module with two neighbouring one-line imports exchanged, for each such pair."""
    rows = [
        node.lineno - 1
        for node in ast.parse(text.encode()).body
        if isinstance(node, ast.Import | ast.ImportFrom)
        and node.lineno == node.end_lineno
        and getattr(node, "module", "") != "__future__"
    ]
    for first, second in pairwise(rows):
        lines = text.split("\n")
        lines[first], lines[second] = lines[second], lines[first]
        yield "\n".join(lines)
