"""Does what an error message says: "`old` was removed, use `new`", for a member, a keyword or an option's value."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.diagnose.hints import Hint, read_hint
from heal_action.diagnose.removals.rules import Rule
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Finding, Repair, Tier, repairer
from heal_action.repair.support.drift import locations, upgrade_evidence
from heal_action.repair.support.drift.use_edits import UseEdit, combine

_OPTION_STRING = re.compile(r"""['"]\d*([A-Za-z_]+)['"]""")


@repairer("drift.told-so", tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    # An error that the project raises itself does not come from an upgrade.
    if not finding.failure or not finding.failure.frames or finding.failure.frames[-1].in_project:
        return
    for hint in map(read_hint, (finding.message, *upgrade_evidence.warnings_at(finding, context))):
        if (source := locations.source_of(finding, context)) and (own := edits_at(finding, source, hint)):
            evidence = f"The library says “{hint.quote}”."
            if len(similar := _in_similar_calls(context, own[0])) > len(own):
                yield combine(context, similar, evidence)
            yield combine(context, own, evidence)


def edits_at(finding: Finding, source: Source, hint: Hint) -> list[UseEdit]:
    # A library's function cannot stand in for a method.
    if not hint.new_names or hint.new_names[0].partition(".")[0] in ("numpy", "pandas"):
        return []
    new, caveat = hint.new_names[0].rpartition(".")[2], "the replacement is read from the message"
    uses = [
        UseEdit(source, node, (Rule(old, new, caveat=caveat, likely=True, basis=Basis.LIBRARY_MESSAGE),), (edit,))
        for node in locations.nodes_at(finding, source)
        for old, edit in _possible_renames(source, node, new)
        if old != new and old in hint.old_names
    ]
    return uses if len({name for use in uses for name in use.old_names}) == 1 else []


def _in_similar_calls(context: Context, first: UseEdit) -> list[UseEdit]:
    """The same keyword or option, given to a function of the same name. Not for members, whose owner is unknown."""
    (rule,), callee = first.rules, _callee(first.source, first.node)
    return [
        UseEdit(source, node, first.rules, (edit,))
        for source in (locations.editable_sources(context, [callee]) if callee else ())
        for node in scopes_of(source).all(type(first.node))
        if _callee(source, node) == callee
        for old, edit in _possible_renames(source, node, rule.new)
        if old == rule.old and locations.may_run(context, source, node)
    ]


def _callee(source: Source, node: ast.AST) -> str:
    """The name of the function that is called here, or that this constant is passed to."""
    if isinstance(node, ast.Constant):
        node = next(outer for outer in scopes_of(source).ancestors(node) if not isinstance(outer, ast.keyword))
    return identifier(node.func) if isinstance(node, ast.Call) else ""


def _possible_renames(source: Source, node: ast.AST, new: str) -> Iterator[tuple[str, Edit]]:
    """Each member, keyword or option in a node, with the edit that renames it."""
    if isinstance(node, ast.Attribute):
        yield node.attr, Edit(source.path, source.end(node) - len(node.attr), source.end(node), new)
    elif isinstance(node, ast.Call):
        for keyword in node.keywords:
            if keyword.arg:
                start = source.start(keyword)
                yield keyword.arg, Edit(source.path, start, start + len(keyword.arg), new)
    elif isinstance(node, ast.Constant) and (option := _OPTION_STRING.fullmatch(source.segment(node))):
        yield option[1], Edit(source.path, source.start(node) + option.start(1), source.end(node) - 1, new)
