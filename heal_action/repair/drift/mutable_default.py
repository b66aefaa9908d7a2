"""Gives a dataclass field a factory: since Python 3.11 no unhashable default is allowed."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import enclosing
from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift import locations
from heal_action.repair.support.drift.importing import Speller, import_edits

_REFUSAL = re.compile(r"mutable default .* for field (\w+) is not allowed")


@repairer("drift.mutable-default", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not (refused := _REFUSAL.match(finding.message)) or not (usage := locations.usage_at(finding, context)):
        return
    source, chain = usage.source, enclosing(usage.source, finding.line)
    for node in chain[-1].body if chain and isinstance(chain[-1], ast.ClassDef) else ():
        if not (isinstance(node, ast.AnnAssign) and ast.unparse(node.target) == refused[1] and node.value):
            continue
        speller = Speller(context.session, usage, node.value, None)
        is_field = usage.names.get(getattr(node.value, "func", node.value)) == "dataclasses.field"
        if is_field or not (field := speller("dataclasses.field")):
            return
        factory = _factory(node.value, source.segment(node.value))
        edits = (
            source.replace(node.value, f"{field}(default_factory={factory})"),
            *import_edits(usage, speller.needs, (), ()),
        )
        reason = "Python asks for a factory. Each instance now gets a value of its own."
        yield Repair(f"Give `{refused[1]}` a default factory", reason, Confidence.LIKELY, edits)


def _factory(value: ast.expr, text: str) -> str:
    if isinstance(value, ast.Call) and not value.args and not value.keywords:
        return ast.unparse(value.func)
    return {"[]": "list", "{}": "dict"}.get(text, f"lambda: {text}")
