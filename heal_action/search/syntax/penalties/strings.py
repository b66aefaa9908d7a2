"""Strings that seem to contain code."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.penalties.values import Penalty
from heal_action.search.syntax.project_style import ProjectStyle


def string_penalties(string: str, style: ProjectStyle, broken: list[str]) -> Iterator[Penalty]:
    """Signs that a string made by a fix starts or ends in the wrong place."""
    body = string.lstrip("rRbBuUfF")[1:-1]
    reason = "puts code inside a string"
    if len(body) > 1 and any(body.count(opener) != body.count(closer) for opener, closer in ("()", "[]", "{}")):
        yield Penalty(2.5, reason)
    if len(body) > 2 and re.search(r"^[,)\]] |\w=$|[,+%] ?$|^ (?:if|in|and|or|[+%]) ", body):
        yield Penalty(1.0, reason)
    if re.search(r"  #|\+ ?\w+\(.*\)$|^.{0,3}\.join\(.*\)$|\.format\(.*\)$|^.{1,3} \* \S", body):
        yield Penalty(2.5, reason)
    name = re.search(r"(?:, | [+%] | (?:if|in|else) )([\w.]+)$|^([\w.]+)(?:, | [+%] )", body)
    word = name[1] or name[2] if name else ""
    if word and (word[0].isdigit() or style.is_defined(word.partition(".")[0], broken)):
        yield Penalty(1.5, reason)
