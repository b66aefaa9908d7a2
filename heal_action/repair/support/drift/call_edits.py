"""Applies a rule to one use of a member or a function."""

import ast
from functools import partial

from heal_action.analysis.references import qualified_uses
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import has_side_effects
from heal_action.diagnose.removals import lookups, replacements
from heal_action.diagnose.removals.rules import Rule
from heal_action.edits import templates
from heal_action.edits.arguments import arguments_of, with_arguments
from heal_action.edits.name_imports import NameWriter
from heal_action.project.source import Source
from heal_action.repair import Context, Edit
from heal_action.repair.support.drift.use_edits import UseEdit, with_version_caveat


def rule_edit(context: Context, source: Source, node: ast.expr, rule: Rule) -> UseEdit | None:
    """`node` is the name that the rule's pattern starts with."""
    matched = templates.match(source, rule.old, node)
    if not matched or not replacements.is_usable(context.session, rule):
        return None
    use = next((use for use in qualified_uses(source) if (rule.name, node) in use.links), None)
    writer = NameWriter(source, node, partial(lookups.module_of, context.session), use.binding if use else None)
    if not (edits := templates.rewrite(source, *matched, rule.new, writer.write)):
        return None
    return UseEdit(source, node, (with_version_caveat(context, rule),), edits, tuple(writer.imports), use)


def keyword_edit(context: Context, source: Source, node: ast.expr, rule: Rule) -> UseEdit | None:
    """For a rule from `f(old=value)` to `f(new=g(value))` or `f()`. The other arguments stay as they are."""
    call = scopes_of(source).parents[node]
    (old,), new = (_keywords(side) for side in (rule.old, rule.new))
    given = {each.arg: each for each in call.keywords} if isinstance(call, ast.Call) else {}
    if not (keyword := given.get(old.arg)) or not isinstance(call, ast.Call) or any(each.arg in given for each in new):
        return None
    if isinstance(old.value, ast.Constant) and ast.unparse(old.value) != ast.unparse(keyword.value):
        return None
    if not new:
        others = [each for each in arguments_of(call) if each.value is not keyword.value]
        edit = with_arguments(source, call, others)
        return None if has_side_effects(keyword.value) else UseEdit(source, node, (rule,), (edit,))
    writer = NameWriter(source, node, partial(lookups.module_of, context.session))
    bound: templates.Bound = {ast.unparse(old.value): [keyword.value]}
    if (edits := templates.rewrite(source, keyword.value, bound, ast.unparse(new[0].value), writer.write)) is None:
        return None
    renamed = Edit(source.path, source.start(keyword), source.start(keyword) + len(old.arg or ""), new[0].arg or "")
    return UseEdit(source, node, (rule,), (renamed, *edits), tuple(writer.imports))


def _keywords(code: str) -> list[ast.keyword]:
    call = ast.parse(code, mode="eval").body
    assert isinstance(call, ast.Call)
    return call.keywords
