"""Rewrites a method that was removed, or a call whose arguments changed."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from heal_action.analysis.references import qualified_names, qualified_uses
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.core.memo import memoize
from heal_action.diagnose.hints import read_hint
from heal_action.diagnose.removals import calls
from heal_action.diagnose.removals.rules import Rule
from heal_action.project.source import Source
from heal_action.repair import Context, Finding, Repair, Tier, repairer
from heal_action.repair.support.drift import locations
from heal_action.repair.support.drift.call_edits import rule_edit
from heal_action.repair.support.drift.use_edits import UseEdit, combine


@repairer("drift.changed-call", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not finding.failure or not (source := locations.source_of(finding, context)):
        return
    if not (own := edits_at(finding, context, source)):
        return
    evidence = f"The error “{read_hint(finding.message).quote}” comes from a known removal."
    rule = next(rule for rule in calls.matching_rules(finding) if rule.old == own[0].rules[0].old)
    everywhere = _edits_everywhere(context, calls.removed_together(rule)) if rule.everywhere else []
    if any(use.node is own[0].node for use in everywhere):
        yield combine(context, everywhere, evidence)
        if any(use.rewrites_test_call for use in everywhere) and not own[0].rewrites_test_call:
            yield combine(context, [use for use in everywhere if not use.rewrites_test_call], evidence)
    yield combine(context, own, evidence)


def edits_at(finding: Finding, context: Context, source: Source) -> list[UseEdit]:
    rules = calls.matching_rules(finding)
    nodes = locations.nodes_at(finding, source) if rules else []
    uses = [use for rule in rules for node in nodes if (use := _apply(context, source, node, rule))]
    if len(uses) < 2 or uses[0].rules[0].everywhere:
        return uses
    return [use for use in uses if _has_failing_type(finding, use.node)]


def _has_failing_type(finding: Finding, method: ast.AST) -> bool:
    """Whether the method's receiver had the type that the error names."""
    place = finding.failure.place if finding.failure else None
    receiver = place.values.get(ast.unparse(getattr(method, "value", method))) if place else None
    return receiver is not None and receiver.type in finding.facts.words


@memoize
def _edits_everywhere(context: Context, rules: tuple[Rule, ...]) -> list[UseEdit]:
    by_word: dict[str, list[Rule]] = defaultdict(list)
    for rule in rules:
        by_word[rule.name.rpartition(".")[2]].append(rule)
    sources = list(locations.editable_sources(context, by_word))
    # If the project has a member of that name, a use of the word says nothing about its receiver.
    for member in by_word.keys() & {member for source in sources for member in _members(source)}:
        by_word[member] = [rule for rule in by_word[member] if not rule.is_method]
    found = []
    for source in sources:
        for node in scopes_of(source).nodes:
            if isinstance(node, ast.expr) and identifier(node) in by_word and locations.may_run(context, source, node):
                found += [use for rule in by_word[identifier(node)] if (use := _apply(context, source, node, rule))][:1]
    return found


def _members(source: Source) -> Iterator[str]:
    """The names that the file defines in a class, or assigns as attributes."""
    scopes = scopes_of(source)
    yield from (node.attr for node in scopes.all(ast.Attribute) if isinstance(node.ctx, ast.Store))
    yield from (name for owner in scopes.all(ast.ClassDef) for name in scopes.bindings(owner))


def _apply(context: Context, source: Source, node: ast.expr, rule: Rule) -> UseEdit | None:
    if rule.is_method:
        applies = isinstance(node, ast.Attribute) and f"self.{node.attr}" == rule.name and not _is_module(source, node)
    else:
        applies = qualified_names(source).get(node) == rule.name
    return rule_edit(context, source, node, rule) if applies else None


def _is_module(source: Source, method: ast.Attribute) -> bool:
    """Whether the receiver is an imported module."""
    return any(use.root is method.value and use.binding and not use.binding.is_from for use in qualified_uses(source))
