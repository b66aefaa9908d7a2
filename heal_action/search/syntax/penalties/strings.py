"""Strings that seem to have swallowed code."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.penalties.values import Oddity
from heal_action.search.syntax.project_style import Habits


def string_oddities(string: str, habits: Habits, broken: list[str]) -> Iterator[Oddity]:
    """Signs that a string made by a move has the wrong ends."""
    body = string.lstrip("rRbBuUfF")[1:-1]
    remark = "puts code inside a string"
    if len(body) > 1 and any(body.count(opener) != body.count(closer) for opener, closer in ("()", "[]", "{}")):
        yield Oddity(2.5, remark)
    if len(body) > 2 and re.search(r"^[,)\]] |\w=$|[,+%] ?$|^ (?:if|in|and|or|[+%]) ", body):
        yield Oddity(1.0, remark)
    if re.search(r"  #|\+ ?\w+\(.*\)$|^.{0,3}\.join\(.*\)$|\.format\(.*\)$|^.{1,3} \* \S", body):
        yield Oddity(2.5, remark)
    name = re.search(r"(?:, | [+%] | (?:if|in|else) )([\w.]+)$|^([\w.]+)(?:, | [+%] )", body)
    word = name[1] or name[2] if name else ""
    if word and (word[0].isdigit() or habits.is_defined(word.partition(".")[0], broken)):
        yield Oddity(1.5, remark)
