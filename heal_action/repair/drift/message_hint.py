"""Does what an error message says: "`old` was removed, use `new`", for a member, a keyword or an option's value."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift import hints, locations
from heal_action.repair.support.drift.use_edits import Mend, editable, repair

_VERDICT = r"""(?:\(\))?[`'"]* (?:\w+ )?(?:is|was|has been|will be) (?:deprecated|removed|renamed|replaced|no longer)"""
_OTHER_SPELLING = re.compile(r"Invalid frequency: (\w+).*Did you mean (\w+)\?", re.DOTALL)


@repairer("drift.told-so", tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    # What the project raises itself is no drift.
    if not finding.failure or not finding.failure.frames or finding.failure.frames[-1].in_project:
        return
    if (usage := locations.usage_at(finding, context)) and (mends := mends_at(finding, usage)):
        evidence = f"The library says “{hints.headline(finding.message)}”."
        if len(alike := _alike(context, mends[0])) > len(mends):
            yield repair(context, alike, evidence)
        yield repair(context, mends, evidence)


def _alike(context: Context, model: Mend) -> list[Mend]:
    """The same keyword or option, given to a function of the same name. A member's owner cannot be told."""
    (rule,), callee = model.rules, _callee(model.usage, model.node)
    usages = map(usage_of, editable(context, [callee])) if callee else ()
    return [
        Mend(usage, node, model.rules, (edit,))
        for usage in usages
        for node in usage.nodes
        if isinstance(node, ast.expr) and type(node) is type(model.node) and _callee(usage, node) == callee
        for old, edit in _renamings(usage, node, rule.new)
        if old == rule.old and locations.may_run(context, usage, node)
    ]


def _callee(usage: Usage, node: ast.AST) -> str:
    if isinstance(node, ast.Constant):
        parent = usage.parents[node]
        node = usage.parents[parent] if isinstance(parent, ast.keyword) else parent
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def mends_at(finding: Finding, usage: Usage) -> list[Mend]:
    message = finding.message

    spelling = _OTHER_SPELLING.search(message)
    hint = spelling[2] if spelling else next(iter(hints.replacements(message)), "")
    new = hint.rpartition(".")[2]
    if not new or hint.partition(".")[0] in ("numpy", "pandas"):  # A function, which does not stand in for a method.
        return []
    mends = [
        Mend(usage, node, (Rule(old, new, caveat="the replacement is read from the message", likely=True),), (edit,))
        for node in locations.nodes_at(finding, usage)
        for old, edit in _renamings(usage, node, new)
        if old != new and (old == spelling[1] if spelling else _is_the_subject(message, old))
    ]
    return mends if len({name for mend in mends for name in mend.names}) == 1 else []


def _is_the_subject(message: str, word: str) -> bool:
    return hints.mentions(message, word) and bool(re.search(rf"(?<!\w){re.escape(word)}{_VERDICT}", message))


def _renamings(usage: Usage, node: ast.expr, new: str) -> Iterator[tuple[str, Edit]]:
    source = usage.source
    if isinstance(node, ast.Attribute):
        yield node.attr, Edit(source.path, source.end(node) - len(node.attr), source.end(node), new)
    elif isinstance(node, ast.Call):
        for keyword in node.keywords:
            if keyword.arg:
                yield (
                    keyword.arg,
                    Edit(source.path, source.start(keyword), source.start(keyword) + len(keyword.arg), new),
                )
    elif isinstance(node, ast.Constant) and (
        option := re.fullmatch(r"""['"]\d*([A-Za-z_]+)['"]""", source.segment(node))
    ):
        yield option[1], Edit(source.path, source.start(node) + option.start(1), source.end(node) - 1, new)
