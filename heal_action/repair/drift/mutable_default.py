"""Gives a dataclass field a factory: since Python 3.11 no unhashable default is allowed."""

import ast
from collections.abc import Iterator
from functools import partial

from heal_action.analysis.references import qualified_names
from heal_action.analysis.syntax_tree import enclosing
from heal_action.diagnose.removals import lookups
from heal_action.edits.name_imports import NameWriter, import_edits
from heal_action.repair import Confidence, Context, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.drift import locations


@repairer("drift.mutable-default", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is not Kind.MUTABLE_FIELD_DEFAULT or not (source := locations.source_of(finding, context)):
        return
    name, chain = finding.facts.name, enclosing(source, finding.line)
    for node in chain[-1].body if chain and isinstance(chain[-1], ast.ClassDef) else ():
        if not (isinstance(node, ast.AnnAssign) and ast.unparse(node.target) == name and node.value):
            continue
        writer = NameWriter(source, node.value, partial(lookups.module_of, context.session))
        is_field = qualified_names(source).get(getattr(node.value, "func", node.value)) == "dataclasses.field"
        if is_field or not (field := writer.write("dataclasses.field")):
            return
        default = f"{field}(default_factory={_factory(node.value, source.segment(node.value))})"
        edits = (source.replace(node.value, default), *import_edits(source, writer.imports))
        reason = "A dataclass refuses a mutable default. With a factory, each instance gets a value of its own."
        yield Repair(f"Give `{name}` a default factory", reason, Confidence.LIKELY, edits)


def _factory(value: ast.expr, text: str) -> str:
    if isinstance(value, ast.Call) and not value.args and not value.keywords:
        return ast.unparse(value.func)
    return {"[]": "list", "{}": "dict"}.get(text, f"lambda: {text}")
