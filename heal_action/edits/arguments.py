"""Rewrites the arguments of a call, keeping the layout of those that stay."""

import ast
import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from heal_action.core.records import Edit
from heal_action.project.source import Source

_COMMENT = re.compile(r"#.*")
_LEAD = re.compile(r"(?:\s|#.*)*")


class Argument(NamedTuple):
    keyword: str | None
    value: ast.expr | str
    """One of the call's own, or new code."""


def arguments_of(call: ast.Call) -> list[Argument]:
    """In the order of the source. `**options` has the keyword `**`."""
    given = [
        *(Argument(None, node) for node in call.args),
        *(Argument(each.arg or "**", each.value) for each in call.keywords),
    ]
    return sorted(given, key=lambda each: (getattr(each.value, "lineno", 0), getattr(each.value, "col_offset", 0)))


def with_arguments(source: Source, call: ast.Call, wanted: Sequence[Argument]) -> Edit:
    old = arguments_of(call)
    if len(old) == 1 and isinstance(old[0].value, ast.GeneratorExp) and source.end(old[0].value) == source.end(call):
        whole = source.segment(old[0].value)  # It shares the call's brackets.
        codes = (_written(each, whole if each.value is old[0].value else str(each.value)) for each in wanted)
        return source.replace(old[0].value, f"({', '.join(codes)})")
    start, end = _find(source, "(", source.end(call.func)) + 1, source.end(call) - 1
    values = [each.value for each in old if isinstance(each.value, ast.expr)]
    commas = [_find(source, ",", source.end(value)) for value in values[:-1]]
    last = re.compile(r"(?:\s*\))*").match(source.text, source.end(values[-1]), end) if values else None
    stop = last.end() if last else start
    pieces = [source.text[left + 1 : right] for left, right in pairwise([start - 1, *commas, stop])] if values else []
    leads = [found[0] for found in map(_LEAD.match, pieces) if found]
    usual = _COMMENT.sub("", leads[0]).lstrip(" ") if leads and all("\n" in lead for lead in leads) else " "
    texts: list[str] = []
    done = -1
    for each in wanted:
        at = values.index(each.value) if isinstance(each.value, ast.expr) else None
        if at is None:
            lead, code = usual, str(each.value)
        else:
            # What led up to a dropped argument, a line break or a comment on the one before, now leads up to this one.
            skipped = done + 1 if 0 <= done < at and not _is_kept(values[done + 1], wanted) else at
            lead = leads[skipped] if "\n" in leads[skipped] and skipped else leads[at] if at else usual
            code, done = pieces[at][len(leads[at]) :], at
            code = re.sub(r"^(\*\*|\w+\s*=)\s*", "", code) if old[at].keyword else code
        is_as_it_was = at is not None and each == old[at]
        texts.append(
            (lead if texts else "".join(leads[:1]))
            + (pieces[at or 0][len(leads[at or 0]) :] if is_as_it_was else _written(each, code))
        )
    is_cut = wanted and 0 <= done < len(values) - 1 and not _is_kept(values[done + 1], wanted)
    if is_cut and (remark := re.match(r"[ \t]*#.*", leads[done + 1])):
        # It is about the argument that now comes last.
        rest = re.compile(r"[ \t]*,?[ \t]*(?:#.*)?").match(source.text, stop, end)
        stop = rest.end() if rest else stop
        texts.append(remark[0].rstrip("\r") + "\n" * (stop == end))
    return _smallest(source, start, stop if wanted else end, ",".join(texts))


def _is_kept(value: ast.expr, wanted: Sequence[Argument]) -> bool:
    return any(each.value is value for each in wanted)


def _written(argument: Argument, code: str) -> str:
    return {None: "", "**": "**"}.get(argument.keyword, f"{argument.keyword}=") + code


def _find(source: Source, mark: str, start: int) -> int:
    """The next such mark outside comments. No string may come first."""
    found = re.compile(rf"(?:#.*\n|[^#])*?({re.escape(mark)})").match(source.text, start)
    assert found
    return found.start(1)


def _smallest(source: Source, start: int, end: int, text: str) -> Edit:
    """So that an edit within an argument that stays does not collide with it."""
    old = source.text[start:end]
    head = len(os.path.commonprefix([old, text]).removesuffix("\r"))
    tail = len(os.path.commonprefix([old[head:][::-1], text[head:][::-1]]).removesuffix("\n"))
    return Edit(source.path, start + head, end - tail, text[head : len(text) - tail])
