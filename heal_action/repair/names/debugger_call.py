"""Removes a leftover call of the debugger, and the import that served it."""

import ast
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.diagnose.checkers.debugger_calls import calls
from heal_action.edits.imports import remove_import, remove_statement
from heal_action.project.diffs import edits_between
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Evidence, Finding, Kind, Repair, repairer
from heal_action.repair.support.names.queries import parsed


@repairer("names.debugger-call", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    source = parsed(context, finding.path) if finding.kind is Kind.DEBUGGER_CALL else None
    if not source:
        return
    # The calls that the change added go together, since they may share an import.
    changed, result = context.project.changed_lines(source.path), source
    new = [at for at, node in enumerate(calls(source)) if node.lineno in changed]
    for at in reversed(new):
        result = _without(result, list(calls(result))[at])
    reason = "It stops the program, and nothing around it says that it is meant to."
    edits = edits_between(source, result.text)
    yield Repair("Remove the leftover call of the debugger", reason, Evidence(Basis.SAME_BEHAVIOUR), edits)


def _without(source: Source, call: ast.Expr) -> Source:
    module = source.segment(call).partition(".")[0]
    source = source.edited([remove_statement(source, call)])
    scopes = scopes_of(source)
    for statement in scopes.all(ast.Import) if module != "pytest" else ():
        aliases = [alias for alias in statement.names if alias.name == module and not alias.asname]
        if aliases and not scopes.reads(scopes.home(statement), module):
            return source.edited(remove_import(source, statement, *aliases))
    return source
