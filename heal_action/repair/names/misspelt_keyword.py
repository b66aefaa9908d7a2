"""Respells a keyword argument as one of the function's parameters."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.callees import keywords_of, routine_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import LOOSE, Near, is_plural_of, nearest
from heal_action.analysis.syntax_tree import Function, last_name, parameters
from heal_action.core.records import Confidence, Explanation, Finding, Frame, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import WRONG_CALL
from heal_action.project.source import Source
from heal_action.repair import repairer
from heal_action.repair.support.names import misfits, typos
from heal_action.repair.support.names.evidence import (
    chain,
    is_being_tested,
    nodes_at,
    own_frames,
    parsed,
    states,
    symbols,
    vocabulary,
)
from heal_action.repair.support.names.missing import removals
from heal_action.repair.support.names.readings import Reading, ranked


class Refused(NamedTuple):
    """A keyword argument that something would not take."""

    source: Source
    call: ast.Call
    keyword: ast.keyword
    frames: tuple[Frame, ...] = ()
    by: str = ""
    """The function that the error names, which the call may reach through others."""


def refused_in(finding: Finding, context: Context) -> Refused | None:
    if finding.code == WRONG_CALL and (source := parsed(context, finding.path)):
        return _at(source, finding.line, finding.name)
    for failure in chain(finding.failure):
        if failure.exception == "TypeError" and "keyword" in failure.message:
            by = re.search(r"(?<![\w.])([\w.]+)\(\)", failure.message)
            names = [failure.name] if failure.name else re.findall(r"\w+", failure.message)
            for frame, source in own_frames(context, failure):
                if found := next(filter(None, (_at(source, frame.line, name) for name in names)), None):
                    return found._replace(frames=failure.frames, by=by[1] if by else "")
    return None


def _at(source: Source, line: int, name: str) -> Refused | None:
    calls = nodes_at(source, line, ast.Call)
    return next((Refused(source, call, each) for call in calls for each in call.keywords if each.arg == name), None)


@repairer("names.misspelt-keyword")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    refused = refused_in(finding, context)
    typed = refused.keyword.arg if refused else None
    if not refused or not typed:
        return
    callee = {last_name(refused.call), *refused.by.split(".")}
    if any(callee & {*scopes_of(each.old.source).qualified(each.old.scope)} for each in removals(context, typed)):
        return
    given = {each.arg for each in refused.call.keywords}
    near = next(filter(None, (nearest(typed, names - given) for names in _parameters(context, refused))), [])
    readings = [_reading(context, refused, typed, each) for each in near]
    yield from typos.outside_tests(each.repair for each in ranked(readings, tested=is_being_tested(context)))


def _parameters(context: Context, refused: Refused) -> Iterator[set[str]]:
    """From the best source to the worst."""
    now, source, call = symbols(context), refused.source, refused.call
    routine = routine_of(now, now.meaning(source, call.func))
    live = (frame.values.get(source.segment(call.func)) for frame in refused.frames if frame.path == source.path)
    names = {*(keywords_of(routine) if routine else ()), *(n for each in live if each for n in each.parameters or ())}
    yield names
    if names and not any(name.startswith("**") for name in names) and not (routine and routine.node.args.kwarg):
        return
    name = refused.by.rpartition(".")[2] or last_name(call)
    defined = (node for each in states(context).mentioning([name]) for node in _functions(each) if node.name == name)
    passed_to = (value.parameters or () for frame in refused.frames[-1:] for value in frame.values.values())
    yield {*(each.arg for node in defined for each in parameters(node)), *(n for each in passed_to for n in each)}
    # Much that is written in C has no signature at run time.
    heads = re.findall(rf"def (?:{name}|__init__|__new__)\((.*?)\) ->", vocabulary(context).standard_text, re.DOTALL)
    yield set(re.findall(r"\b(\w+):", " ".join(heads)))


def _functions(source: Source) -> list[Function]:
    return [*scopes_of(source).all(ast.FunctionDef), *scopes_of(source).all(ast.AsyncFunctionDef)]


def _reading(context: Context, refused: Refused, typed: str, near: Near) -> Reading:
    source, now = refused.source, symbols(context)
    if routine := routine_of(now, now.meaning(source, refused.call.func)):
        scopes = scopes_of(routine.source)
        nodes = [*scopes.bindings(routine.node).get(near.name, ()), *scopes.reads(routine.node, near.name)]
        if repair := typos.in_definition(context, typed, near.name, routine.source, nodes):
            return Reading(near.distance - 0.6, repair)
    sure = typos.confidence(context, typed, near, otherwise_unused=near.distance <= LOOSE)
    is_old = refused.keyword.lineno not in context.project.changed_lines(source.path)
    if is_old and typos.is_a_real_name(context, typed, near.name):
        sure = Confidence.GUESS  # It may have worked once, with another version of something.
    if is_plural_of(typed, near.name) and misfits.is_taken_for_many(scopes_of(source), refused.keyword):
        sure = Confidence.GUESS
    called = source.segment(refused.call.func)
    calls = (call for call in scopes_of(source).all(ast.Call) if source.segment(call.func) == called)
    keywords = (each for call in calls for each in call.keywords if each.arg == typed)
    edits = [edit for each in keywords if (edit := typos.name_edit(source, each, typed, near.name))]
    reason = f"`{called[:60]}` takes no `{typed}`, and takes `{near.name}`, a slip away."
    return Reading(near.distance, typos.respelt(typed, near.name, reason, sure, edits))
