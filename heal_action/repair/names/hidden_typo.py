"""Finds a misspelling whose error was caught, or never raised, so that the tests fail somewhere else."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.callees import keywords_of, routine_of
from heal_action.analysis.definitions import providers
from heal_action.analysis.inference import Foreign, Module, class_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import FAR, nearest
from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.failures import SOURCE
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair import Tier, repairer
from heal_action.repair.support.names import typos
from heal_action.repair.support.names.evidence import is_foreign, parsed, remembered, states, symbols, vocabulary
from heal_action.repair.support.names.missing import removals
from heal_action.repair.support.names.readings import Reading, ranked

MOST_SUSPECTS = 400
MOST_REPAIRS = 4
_HIDE_EVERYTHING = ("NameError", "ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError")

Word = ast.Attribute | ast.keyword


@repairer("names.swallowed-slip", tier=Tier.FALLBACK)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    failure = finding.failure
    if finding.source != SOURCE or any(each.code in _HIDE_EVERYTHING for each in context.diagnosis.failures):
        return
    for typed, repair in _slips(context):
        # Where the object was seen, its own attributes have had their say.
        if not (failure and failure.owner and failure.name == typed):
            yield repair


@remembered
def _slips(context: Context) -> list[tuple[str, Repair]]:
    found = []
    for (source, typed), nodes in list(_written_words(context).items())[:MOST_SUSPECTS]:
        readings = ranked(_readings(context, source, typed, nodes), tested=True)
        found += [(each.repair.confidence is Confidence.GUESS, each.cost, typed, each.repair) for each in readings]
    return [(typed, repair) for _, _, typed, repair in sorted(found, key=lambda each: each[:2])[:MOST_REPAIRS]]


def _written_words(context: Context) -> dict[tuple[Source, str], list[Word]]:
    found: dict[tuple[Source, str], list[Word]] = {}
    for path in context.project.checked:
        source = None if is_test(path) else parsed(context, path)
        if source and (changed := context.project.changed_lines(path)):
            scopes = scopes_of(source)
            for attribute in scopes.all(ast.Attribute):
                if attribute.end_lineno in changed:
                    found.setdefault((source, attribute.attr), []).append(attribute)
            for keyword in scopes.all(ast.keyword):
                if keyword.arg and keyword.lineno in changed and isinstance(scopes.parents[keyword], ast.Call):
                    found.setdefault((source, keyword.arg), []).append(keyword)
    return {key: nodes for key, nodes in found.items() if len(key[1]) > 2}


def _readings(context: Context, source: Source, typed: str, nodes: list[Word]) -> Iterator[Reading]:
    words = vocabulary(context)
    is_alone = words.identifiers[typed] <= len(nodes)
    for node in nodes if len(nodes) < 4 else ():
        own = _names_for(context, source, node)
        if typed in own or (not own and not is_alone and not _is_never_a_member(context, typed, node, len(nodes))):
            continue
        near = [each for each in nearest(typed, own) if each.distance < FAR]
        if not near and is_alone and len(nodes) > 1 and isinstance(getattr(node, "ctx", None), ast.Store):
            return  # A new attribute, set and read.
        if not near and (is_alone or not own):
            pool = (name for name in (*words.identifiers, *words.standard_members) if name[0] == typed[0])
            near = [each for each in nearest(typed, pool) if each.distance < FAR and _is_a_member(context, each.name)]
        if not near or removals(context, typed) or (not own and is_foreign(context, typed)):
            continue
        for each in near:
            is_beside = isinstance(node, ast.Attribute) and f"{source.segment(node.value)}.{each.name}" in source.text
            cost = each.distance - 0.3 * bool(own) - 0.2 * is_beside - 0.1 * (words.identifiers[each.name] > 1)
            edit = typos.name_edit(source, node, typed, each.name)
            is_new_member = isinstance(getattr(node, "ctx", None), ast.Store)
            is_doubtful = is_new_member and typos.is_a_real_name(context, typed, each.name)
            sure = Confidence.GUESS if is_doubtful else Confidence.LIKELY
            reason = f"The change wrote `{typed}`, which nothing here defines, and `{each.name}` is a slip away."
            others = (typos.name_edit(source, other, typed, each.name) for other in nodes if is_alone)
            edits = list(filter(None, dict.fromkeys([edit, *others])))
            yield Reading(cost, typos.respelt(typed, each.name, reason, sure, edits))
        if is_alone:
            return


def _names_for(context: Context, source: Source, node: Word) -> set[str]:
    """What could stand in a word's place, where the source tells."""
    now = symbols(context)
    if isinstance(node, ast.keyword):
        call = scopes_of(source).parents[node]
        routine = routine_of(now, now.meaning(source, getattr(call, "func", None)))
        if not routine:
            return set()
        # What goes into `**options` is looked up by name.
        looked_up = re.findall(r"""["'](\w+)["']""", routine.source.segment(routine.node))
        return {*keywords_of(routine), *looked_up}
    owner = now.meaning(source, node.value)
    if isinstance(node.ctx, ast.Store) or isinstance(owner, Foreign):
        return set()
    if isinstance(owner, Module):
        return now.names(owner.stem)
    known = class_of(owner)
    is_inherited = known and None in now.lineage(known) and is_foreign(context, node.attr)
    return now.member_names(known) if known and not is_inherited else set()


def _is_never_a_member(context: Context, typed: str, node: Word, written: int) -> bool:
    """The word is in use elsewhere, but only for variables or in prose."""
    words = vocabulary(context)
    if words.members[typed] > written or (isinstance(node, ast.keyword) and words.identifiers[typed] > 50):
        return False
    others = (each.node for each in providers(states(context), typed) if each.node is not node)
    return all(isinstance(each, ast.Constant) and each.value != typed for each in others)


def _is_a_member(context: Context, name: str) -> bool:
    words = vocabulary(context)
    return bool(words.members[name]) or name in words.standard_members or any(providers(states(context), name))
