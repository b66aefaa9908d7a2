"""What every refactoring must satisfy, and the evidence that makes one sure."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from msgspec.structs import replace

from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.diagnose import coverage, refactorings
from heal_action.diagnose.complexity import complexity
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import Source, parse
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Repair

MAX_REFACTORINGS = 200
_BRANCHING = re.compile(r"\b(if|elif|for|while|and|or|except|match)\b")
_WIDTH_SETTING = re.compile(r"^\s*(?:max[-_])?line[-_]length\s*=\s*(\d+)", re.MULTILINE)
_WIDTH_FILES = ("ruff.toml", ".ruff.toml", "pyproject.toml", ".flake8", "setup.cfg", "tox.ini")
# What is in a string is skipped, so that a `#` there is not taken for a comment.
_STRING_OR_COMMENT = re.compile(r"""(\"{3}|'{3}|"|')(?:\\.|(?!\1).)*?\1|(#[^\r\n]*)""", re.DOTALL)
_OPENED = re.compile(r"\b(not|and|or|if|elif|while|return) \($")


def checked_repair(finding: Finding, context: Context, summary: str, reason: str, caveat: str = "") -> Iterator[Repair]:
    """The finding's own edit as a sure repair, or as a guess with the reason. Nothing if it makes the code worse."""
    before = context.project.source(finding.path)
    edits = _cleaned_fix(before, finding)
    try:
        after = before.edited(edits)
    except UnreadableError:
        return
    # Whole files are read only for the few edits that could lose a comment or add a branch.
    may_lose = finding.code != "UP009" and any("#" in before.text[edit.start : edit.end] for edit in edits)
    if (may_lose and loses_comments(before, after)) or _is_too_wide(context.project, before, after):
        return
    if not caveat and any(_BRANCHING.search(edit.text) for edit in edits) and _complexity(after) > _complexity(before):
        caveat = "it makes the code more complex by heal's measure"
    _offered(context.session).add(_identity(finding))
    if caveat := caveat or _untested(finding, context, before):
        yield Repair(
            summary,
            f"{reason} It is only suggested, because {caveat}.",
            Evidence(Basis.SAME_BEHAVIOUR, doubt=caveat),
            edits,
        )
    else:
        yield Repair(summary, reason, Evidence(Basis.SAME_BEHAVIOUR), edits)


def is_within_limit(finding: Finding, context: Context) -> bool:
    """The limit keeps a run's diff small enough to review."""
    offered = _offered(context.session)
    if len(offered) < MAX_REFACTORINGS or _identity(finding) in offered:
        return True
    note = f"Refactoring stopped after {MAX_REFACTORINGS} places. Run it again, or name paths, for the rest."
    context.session.log.note("repair", note)
    return False


@memoize
def _offered(session: Session) -> set[tuple[str, int]]:
    return set()


def _identity(finding: Finding) -> tuple[str, int]:
    return finding.key, finding.column


def _untested(finding: Finding, context: Context, source: Source) -> str:
    if not context.diagnosis.runs or context.diagnosis.stale:
        return "no tests were run"
    if not (known := coverage.before_refactoring(context.session)):
        paths = {other.path for other in context.diagnosis.findings if other.family == "refactor"}
        known.append(coverage.measure(context.runner, map(context.project.source, paths)))
    measured = known[0]
    if not measured.conclusive:
        return "heal could not see which lines the tests run"
    has_run = measured.ran(source, *refactorings.lines_of(source, finding))
    return "" if has_run else "the tests do not run all of its lines"


def loses_comments(before: Source, after: Source) -> bool:
    return bool(_comments(before.text) - _comments(after.text))


@lru_cache(maxsize=4)
def _complexity(source: Source) -> int:
    tree = parse(source.text)
    return complexity(tree) if tree else 0


@lru_cache(maxsize=4)
def _comments(text: str) -> Counter[str]:
    return Counter(comment.strip() for _, comment in _STRING_OR_COMMENT.findall(text) if comment)


def _is_too_wide(project: Project, before: Source, after: Source) -> bool:
    """Wider than the project's limit, or than the file's usual width, and than what it replaces."""
    old, new = ({line.rstrip() for line in source.lines} for source in (before, after))
    settings = "\n".join(source.text for source in filter(None, map(project.readable, _WIDTH_FILES)))
    usual = min(max([79, *map(len, old)]), 100)
    limit = min(map(int, _WIDTH_SETTING.findall(settings)), default=usual)
    return max(map(len, new - old), default=0) > max([limit, *map(len, old - new)])


def _cleaned_fix(source: Source, finding: Finding) -> tuple[Edit, ...]:
    """Without what one of ruff's fixes leaves behind: spare blank lines, and brackets around a single call."""
    if len(finding.fix) > 1:
        return finding.fix
    edit = finding.fix[0]
    return (_without_brackets(source, edit) if finding.code in ("SIM101", "PIE810") else _without_blanks(source, edit),)


def _without_brackets(source: Source, edit: Edit) -> Edit:
    """`not (a or b)` needs none once the two are one call."""
    tree = parse(edit.text)
    is_one_call = tree and isinstance(getattr(tree.body[0], "value", None), ast.Call)
    if is_one_call and _OPENED.search(source.text[: edit.start][-10:]) and source.text.startswith(")", edit.end):
        return replace(edit, start=edit.start - 1, end=edit.end + 1)
    return edit


def _without_blanks(source: Source, edit: Edit) -> Edit:
    """Where lines go from between two gaps, the wider gap stays."""
    (first, start_column), (following, end_column) = source.position(edit.start), source.position(edit.end)
    if edit.text or start_column or end_column:
        return edit
    earlier, later = source.lines[: first - 1], source.lines[following - 1 :]
    above, below = (len(list(takewhile(str.isspace, lines))) for lines in (reversed(earlier), later))
    if above == len(earlier) or below == len(later):
        first, following = first - above, following + below
    else:
        following += min(above, below)
    if first == 1:
        return source.replace_lines(first, following - 1, "")
    # With the newline before it, it overlaps a neighbouring removal, so that each sees the gap that the other left.
    newline = source.lines[first - 2].removeprefix(source.line(first - 1))
    return Edit(source.path, source.offset(first) - len(newline), source.offset(following), newline)
