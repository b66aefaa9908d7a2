"""Corrects a misspelt keyword argument to one of the function's parameters."""

import ast
import re
from collections.abc import Iterator
from itertools import chain

from heal_action.analysis import lookalikes
from heal_action.analysis.call_binding import Signature
from heal_action.analysis.callees import callee, signature_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import LOOSE, Match, is_plural_of, nearest
from heal_action.analysis.syntax_tree import last_name, parameters
from heal_action.edits.definitions import rename_keyword
from heal_action.repair import Context, Explanation, Finding, Repair, repairer
from heal_action.repair.support.names import typos
from heal_action.repair.support.names.missing import RejectedKeyword, rejected_keyword
from heal_action.repair.support.names.queries import changes, codebase, symbols, vocabulary
from heal_action.repair.support.names.typos import Interpretation


@repairer("names.misspelt-keyword")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (rejected := rejected_keyword(finding, context)):
        return
    typed, called = rejected.name, {last_name(rejected.call), *rejected.by.split(".")}
    if any(called.intersection(change.old.qualified) for change in changes(context).of_name(typed)):
        return
    given = {keyword.arg for keyword in rejected.call.keywords}
    near = next(filter(None, (nearest(typed, names - given) for names in _parameters(context, rejected))), [])
    interpretations = [_interpretation(context, rejected, typed, match) for match in near]
    yield from typos.outside_tests(typos.best_first(context, interpretations))


def _parameters(context: Context, rejected: RejectedKeyword) -> Iterator[set[str]]:
    """The names that the keyword may stand for, from the best source of evidence to the worst."""
    now, source, call = symbols(context), rejected.source, rejected.call
    routine = callee(now, source, call)
    live = (frame.values.get(source.segment(call.func)) for frame in rejected.frames if frame.path == source.path)
    signatures = [Signature.of_names(value.parameters) for value in live if value and value.parameters]
    signatures += [signature_of(routine)] if routine else []
    names = {name for signature in signatures for name in signature.keywords}
    yield names
    if names and not any(signature.has_kwargs for signature in signatures):
        return
    name = rejected.by.rpartition(".")[2] or last_name(call)
    functions = (node for other in codebase(context).mentioning([name]) for node in scopes_of(other).functions)
    defined = (node for node in functions if node.name == name)
    passed_to = (value.parameters or () for frame in rejected.frames[-1:] for value in frame.values.values())
    yield {*(parameter.arg for node in defined for parameter in parameters(node)), *chain.from_iterable(passed_to)}
    # Much that is written in C has no signature at run time.
    heads = re.findall(rf"def (?:{name}|__init__|__new__)\((.*?)\) ->", vocabulary(context).standard_text, re.DOTALL)
    yield set(re.findall(r"\b(\w+):", " ".join(heads)))


def _interpretation(context: Context, rejected: RejectedKeyword, typed: str, near: Match) -> Interpretation:
    source, now = rejected.source, symbols(context)
    if routine := callee(now, source, rejected.call):
        scopes = scopes_of(routine.source)
        nodes = [*scopes.bindings(routine.node).get(near.name, ()), *scopes.reads(routine.node, near.name)]
        if repair := typos.in_definition(context, typed, near.name, routine.source, nodes):
            return Interpretation(near.distance - 0.6, repair)
    evidence = typos.evidence_of(context, typed, near, otherwise_unused=near.distance <= LOOSE)
    is_old = rejected.keyword.lineno not in context.project.changed_lines(source.path)
    if is_old and typos.is_plausible_name(context, typed, near.name):
        evidence = evidence.with_doubt(typos.MAY_HAVE_WORKED)
    # Another function has such a parameter, so the author may be half way through renaming this one.
    files = (other for other in changes(context).files if typed in other.text)
    if any(node.arg == typed for other in files for node in scopes_of(other).all(ast.arg)) and _replaces(
        context, rejected, near.name
    ):
        evidence = evidence.with_doubt("the change put this name there on purpose")
    if is_plural_of(typed, near.name) and lookalikes.is_used_as_collection(scopes_of(source), rejected.keyword):
        evidence = evidence.with_doubt(typos.ONE_OR_MANY)
    called = source.segment(rejected.call.func)
    calls = (call for call in scopes_of(source).all(ast.Call) if source.segment(call.func) == called)
    edits = [edit for call in calls for edit in rename_keyword(source, call, typed, near.name)]
    reason = f"`{called[:60]}` takes no `{typed}`, and takes `{near.name}`, a near match."
    return Interpretation(near.distance, typos.respelled(typed, near.name, reason, evidence, edits))


def _replaces(context: Context, rejected: RejectedKeyword, name: str) -> bool:
    """Whether the file had more keywords of that name before the change."""
    earlier = codebase(context).earlier(rejected.source)
    counts = [
        sum(node.arg == name for node in scopes_of(each).all(ast.keyword))
        for each in (earlier, rejected.source)
        if each
    ]
    return counts[0] > counts[-1]
