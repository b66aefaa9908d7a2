"""Quotes an annotation that names a class before its definition has ended."""

import ast
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.edits.project_imports import in_quotes, is_evaluated
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, repairer
from heal_action.repair.support.names.queries import evidence_line, parsed


@repairer("names.forward-reference", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    source = parsed(context, finding.path) if finding.kind is Kind.UNDEFINED_NAME and finding.name else None
    if not source:
        return
    scopes, name = scopes_of(source), finding.name
    defined = scopes.bindings().get(name, [])
    if len(defined) != 1 or isinstance(defined[0], ast.alias):
        return
    end = getattr(defined[0], "end_lineno", 0)
    early = [use for use in scopes.reads(scopes.tree, name) if use.lineno <= end]
    annotations = {around: None for use in early if (around := scopes.annotation_around(use))}
    here = [use for use in early if use.lineno == finding.line]
    if here and all(map(scopes.is_in_annotation, here)):
        edits = [in_quotes(source, annotation) for annotation in annotations if is_evaluated(source, annotation)]
        if edits and all(edits):
            reason = f"`{name}` is not defined yet when Python evaluates them."
            summary = f"Quote the annotations that name `{name}`"
            yield Repair(summary, reason, Evidence(Basis.SAME_BEHAVIOUR), tuple(filter(None, edits)))
    elif here and not scopes.functions_around(here[0]):
        evidence = evidence_line(source, getattr(defined[0], "lineno", 1), "defined: ")
        cause = f"`{name}` is used before the line that defines it has run."
        yield Explanation(cause, "Move the definition above its use.", evidence=evidence)
