"""Refactors with ruff's fixes, those that it calls unsafe included, where they keep the code's meaning."""

import ast
import re
from collections.abc import Iterator

from msgspec.structs import replace

from heal_action.diagnose.refactorings.rules import RULES
from heal_action.records import Finding, Repair
from heal_action.repair.base import Context, Stage, repairer
from heal_action.repair.refactor import hazards
from heal_action.repair.refactor.vetting import vetted
from heal_action.workspace.source import Source, parse


@repairer(Stage.POLISH)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    rule = RULES.get(finding.code) if finding.family == "refactor" else None
    if not rule or (rule.only_if_safe and not finding.fix_is_safe) or hazards.rules_out(finding, context):
        return
    caveat = rule.caveat or hazards.caveat(finding, context)
    if finding.code in ("SIM101", "PIE810"):
        finding = _without_brackets(finding, context.project.source(finding.path))
    yield from vetted(finding, context, f"{rule.summary} ({finding.code})", rule.benefit, caveat)


def _without_brackets(finding: Finding, source: Source) -> Finding:
    """ruff keeps the brackets of `not (a or b)` when the two become one call."""
    edit = finding.fix[0]
    tree = parse(edit.text)
    is_one_call = tree and isinstance(getattr(tree.body[0], "value", None), ast.Call) and len(finding.fix) == 1
    opened = re.search(
        r"\b(not|and|or|if|elif|while|return) \($", source.text[source.offset(finding.line) : edit.start]
    )
    if not (is_one_call and opened and source.text.startswith(")", edit.end)):
        return finding
    return replace(finding, fix=(replace(edit, start=edit.start - 1, end=edit.end + 1),))
