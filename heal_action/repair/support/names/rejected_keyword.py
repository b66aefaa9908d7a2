"""Finds the keyword argument that a finding says its function does not accept."""

import ast
from typing import NamedTuple

from heal_action.core.records import Frame
from heal_action.project.source import Source
from heal_action.repair import Context, Finding, Kind
from heal_action.repair.support.names.queries import nodes_at, parsed, project_frames, with_causes


class RejectedKeyword(NamedTuple):
    name: str
    source: Source
    call: ast.Call
    keyword: ast.keyword
    frames: tuple[Frame, ...] = ()
    by: str = ""
    """The function that the error names, which the call may reach through others."""


def rejected_keyword(finding: Finding, context: Context) -> RejectedKeyword | None:
    if finding.kind is Kind.UNEXPECTED_KEYWORD and not finding.failure and (source := parsed(context, finding.path)):
        return _at(source, finding.line, finding.name)
    for failure in with_causes(finding.failure):
        if failure.kind is Kind.UNEXPECTED_KEYWORD:
            names = [failure.facts.name] if failure.facts.name else failure.facts.words
            for frame, source in project_frames(context, failure):
                if found := next(filter(None, (_at(source, frame.line, name) for name in names)), None):
                    return found._replace(frames=failure.frames, by=failure.facts.function)
    return None


def _at(source: Source, line: int, name: str) -> RejectedKeyword | None:
    given = ((call, keyword) for call in nodes_at(source, line, ast.Call) for keyword in call.keywords)
    return next((RejectedKeyword(name, source, call, keyword) for call, keyword in given if keyword.arg == name), None)
