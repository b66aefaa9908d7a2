"""Reads a history for small parts of commits that only follow a change made in another file."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from healbench.replay.clone import Clone

MAX_FILES, MAX_LINES = 12, 15
NOT_SOURCE = re.compile(
    r"(^|/)(tests?|testing|testsuite|docs?|examples?|benchmarks?|scripts|tools|_?vendor)/|(^|/)(test_|setup\.py)"
)
DEFINITION = r"(?:\s*(?:async )?def (\w+)|\s*class (\w+)|(?: {4})?(\w+)(?::| =)|\s*self\.(\w+)(?::.*)? =)"
HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? .*\n((?:[-+\\].*\n?)*)")
IMPORT_OR_REMARK = re.compile(r"[-+]\s*(from |import |#|\)?$|\w+( as \w+)?,$|if TYPE_CHECKING)|\\")


@dataclass(frozen=True)
class Candidate:
    commit: str
    path: str
    diff: str
    """Of the file that is left out."""
    others: str
    """The diff of the other source files."""


def defined(diff: str, sign: str) -> set[str]:
    """The names that a diff's removed or added lines define."""
    return {"".join(groups) for groups in re.findall(rf"(?m)^[{sign}]{DEFINITION}", diff)}


def moved_modules(diff: str) -> set[str]:
    paths = re.findall(r"(?m)^rename from (.*)|^--- a/(.*)\n\+\+\+ /dev/null", diff)
    return {part for found in paths for part in PurePosixPath("".join(found)).with_suffix("").parts[1:]}


def candidates(clone: Clone, revisions: str, limit: int) -> Iterator[Candidate]:
    for commit in clone.commits(revisions, limit):
        parts = re.split(r"(?m)^diff --git a/.* b/(.*)\n", clone.git("show", "-U4", "--format=", commit, "--", "*.py"))
        diffs = {path: diff for path, diff in zip(parts[1::2], parts[2::2], strict=True) if not NOT_SOURCE.search(path)}
        for path, diff in diffs.items() if 2 <= len(diffs) <= MAX_FILES else ():
            is_small = diff.startswith("index") and len(re.findall(r"(?m)^[-+](?![-+]{2} )", diff)) <= MAX_LINES
            # A file that defines something anew holds a change of its own.
            if is_small and not re.search(r"(?m)^[-+]\s*(async def|def|class) ", diff):
                others = "".join(text for name, text in diffs.items() if name != path)
                if only_follows(clone, commit, path, _changed_names(others) & set(re.findall(r"\w+", diff))):
                    yield Candidate(commit, path, diff, others)


def _changed_names(diff: str) -> set[str]:
    signatures = re.findall(r"(?m)^ \s*(?:async )?def (\w+)\(\n(?: .*,\n)*[-+]", diff)
    classes = re.findall(r"(?m)^(?:@@.*@@| ) ?class (\w+)", diff)
    return {*defined(diff, "-"), *signatures, *classes, *moved_modules(diff)} - {"__init__"}


def only_follows(clone: Clone, commit: str, path: str, names: set[str]) -> bool:
    """Each hunk is about imports, or lies at a statement that uses one of the names."""
    if not names:
        return False
    try:
        tree = ast.parse(clone.git("show", f"{commit}^:{path}"))
    except (SyntaxError, ValueError):
        return False
    lines = set()
    for statement in (node for node in ast.walk(tree) if isinstance(node, ast.stmt)):
        own = [
            part
            for part in ast.iter_child_nodes(statement)
            if isinstance(part, ast.expr | ast.withitem | ast.arguments)
        ]
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_text and names & set(
            re.findall(r"\w+", " ".join([getattr(statement, "name", ""), *map(ast.unparse, own)]))
        ):
            body = getattr(statement, "body", None)
            lines.update(range(statement.lineno - 1, body[0].lineno if body else (statement.end_lineno or 0) + 1))
    return all(
        all(map(IMPORT_OR_REMARK.match, text.splitlines()))
        or lines & set(range(int(at), int(at) + (int(size or 1) or 1)))
        for at, size, text in HUNK.findall(clone.git("show", "-U0", "--format=", commit, "--", path))
    )
