"""Finds a misspelling whose error was caught, or never raised, so that the tests fail somewhere else."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.callees import callee, signature_of
from heal_action.analysis.definitions import providers
from heal_action.analysis.inference import External, Module, class_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import FAR, nearest
from heal_action.core.kinds import IMPORT_KINDS
from heal_action.core.memo import memoize
from heal_action.diagnose.failures import SOURCE
from heal_action.edits.definitions import rename_nodes
from heal_action.project.source import Source
from heal_action.repair import Basis, Confidence, Context, Evidence, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.names import typos
from heal_action.repair.support.names.queries import changed_code, changes, codebase, symbols, vocabulary
from heal_action.repair.support.names.typos import Interpretation, ranked

MAX_WORDS = 400
MAX_REPAIRS = 4
_UNSEEN = "no error names it"
_MASKING_KINDS = {Kind.UNDEFINED_NAME, Kind.SYNTAX_ERROR, *IMPORT_KINDS}
"""While one of these remains, it may be why the other tests fail."""

Word = ast.Attribute | ast.keyword


@repairer("names.swallowed-slip", tier=Tier.FALLBACK)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    failure = finding.failure
    if finding.source != SOURCE or any(other.kind in _MASKING_KINDS for other in context.diagnosis.failures):
        return
    for typed, repair in _typos(context):
        # Where the object was seen, its own attributes have been tried already.
        if not (failure and failure.owner and failure.name == typed):
            yield repair


@memoize
def _typos(context: Context) -> list[tuple[str, Repair]]:
    found = [
        (typed, option)
        for (source, typed), nodes in list(_written_words(context).items())[:MAX_WORDS]
        for option in ranked(_interpretations(context, source, typed, nodes), tested=True)
    ]
    found.sort(key=lambda entry: (entry[1].repair.confidence is Confidence.GUESS, entry[1].cost))
    return [(typed, option.repair) for typed, option in found[:MAX_REPAIRS]]


def _written_words(context: Context) -> dict[tuple[Source, str], list[Word]]:
    found: dict[tuple[Source, str], list[Word]] = {}
    for source, changed in changed_code(context):
        scopes = scopes_of(source)
        for attribute in scopes.all(ast.Attribute):
            if attribute.end_lineno in changed:
                found.setdefault((source, attribute.attr), []).append(attribute)
        for keyword in scopes.all(ast.keyword):
            if keyword.arg and keyword.lineno in changed and isinstance(scopes.parents[keyword], ast.Call):
                found.setdefault((source, keyword.arg), []).append(keyword)
    return {key: nodes for key, nodes in found.items() if len(key[1]) > 2}


def _interpretations(context: Context, source: Source, typed: str, nodes: list[Word]) -> Iterator[Interpretation]:
    words = vocabulary(context)
    is_only_here = words.identifiers[typed] <= len(nodes)
    for node in nodes if len(nodes) < 4 else ():
        own = _names_for(context, source, node)
        if typed in own or (not own and not is_only_here and not _is_never_a_member(context, typed, node, len(nodes))):
            continue
        near = [match for match in nearest(typed, own) if match.distance < FAR]
        if not near and is_only_here and len(nodes) > 1 and isinstance(getattr(node, "ctx", None), ast.Store):
            return  # A new attribute, set and read.
        if not near and (is_only_here or not own):
            pool = (name for name in (*words.identifiers, *words.standard_members) if name[0] == typed[0])
            near = [
                match for match in nearest(typed, pool) if match.distance < FAR and _is_a_member(context, match.name)
            ]
        if not near or changes(context).of_name(typed) or (not own and vocabulary(context).is_external(typed)):
            continue
        for match in near:
            is_beside = isinstance(node, ast.Attribute) and f"{source.segment(node.value)}.{match.name}" in source.text
            cost = match.distance - 0.3 * bool(own) - 0.2 * is_beside - 0.1 * (words.identifiers[match.name] > 1)
            is_new_member = isinstance(getattr(node, "ctx", None), ast.Store)
            is_doubtful = is_new_member and typos.is_plausible_name(context, typed, match.name)
            evidence = Evidence(Basis.RESEMBLANCE if is_doubtful else Basis.MISSPELLING, caveat=_UNSEEN)
            reason = f"The change wrote `{typed}`, which nothing here defines, and `{match.name}` is a near match."
            edits = rename_nodes(source, nodes if is_only_here else [node], typed, match.name)
            yield Interpretation(cost, typos.respelled(typed, match.name, reason, evidence, edits))
        if is_only_here:
            return


def _names_for(context: Context, source: Source, node: Word) -> set[str]:
    """What could stand in a word's place, where the source tells."""
    now = symbols(context)
    if isinstance(node, ast.keyword):
        call = scopes_of(source).parents[node]
        routine = callee(now, source, call) if isinstance(call, ast.Call) else None
        if not routine:
            return set()
        # What goes into `**options` is looked up by name.
        looked_up = re.findall(r"""["'](\w+)["']""", routine.source.segment(routine.node))
        return {*signature_of(routine).keywords, *looked_up}
    owner = now.resolve(source, node.value)
    if isinstance(node.ctx, ast.Store) or isinstance(owner, External):
        return set()
    if isinstance(owner, Module):
        return now.names(owner.stem)
    known = class_of(owner)
    is_inherited = known and None in now.mro(known) and vocabulary(context).is_external(node.attr)
    return now.member_names(known) if known and not is_inherited else set()


def _is_never_a_member(context: Context, typed: str, node: Word, written: int) -> bool:
    """The word is in use elsewhere, but only for variables or in prose."""
    words = vocabulary(context)
    if words.members[typed] > written or (isinstance(node, ast.keyword) and words.identifiers[typed] > 50):
        return False
    others = (provider.node for provider in providers(codebase(context), typed) if provider.node is not node)
    return all(isinstance(other, ast.Constant) and other.value != typed for other in others)


def _is_a_member(context: Context, name: str) -> bool:
    words = vocabulary(context)
    return bool(words.members[name]) or name in words.standard_members or any(providers(codebase(context), name))
