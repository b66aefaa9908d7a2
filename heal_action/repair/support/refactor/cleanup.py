"""Removes what one of ruff's fixes leaves behind: spare blank lines, and brackets around a single call."""

import ast
import re
from itertools import takewhile

from msgspec.structs import replace

from heal_action.project.source import Source, parse
from heal_action.repair import Edit, Finding

_OPENED = re.compile(r"\b(not|and|or|if|elif|while|return) \($")


def cleaned_fix(source: Source, finding: Finding) -> tuple[Edit, ...]:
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
