"""Finishes the rename of a pytest fixture, in the tests and fixtures that ask for it."""

import ast
from collections.abc import Iterator

from heal_action.analysis.changes.records import Replaced
from heal_action.analysis.module_paths import folders_above, leaf, parent
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, decorators, last_name, parameters
from heal_action.edits.definitions import rename_nodes
from heal_action.project.source import Source
from heal_action.repair import Context, Edit, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.names import renames
from heal_action.repair.support.names.queries import changes, codebase


@repairer("names.renamed-fixture", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    for change in changes(context).of_name(finding.name) if finding.kind is Kind.MISSING_FIXTURE else ():
        if not isinstance(change, Replaced) or change.new_name == change.name:
            continue
        if _is_fixture(change.nodes[-1]) and _is_fixture(change.new_nodes[-1]):
            old, new = change.name, change.new_name
            users = _served_by(context, change.destination.source, old)
            edits = [edit for source in users for edit in _requests(source, old, new)]
            yield from renames.finish(f"Finish renaming the fixture `{old}` to `{new}`", change, edits)


def _is_fixture(node: ast.AST) -> bool:
    return isinstance(node, Function) and "fixture" in decorators(node)


def _served_by(context: Context, home: Source, name: str) -> list[Source]:
    """The files that the fixture reaches, except those that have their own fixture of the old name."""
    if leaf(home.path) != "conftest.py":
        return [home]
    found = [source for source in codebase(context).mentioning([name]) if _reaches(home, source)]
    fixtures = ((source, node) for source in found for node in scopes_of(source).functions if _is_fixture(node))
    owners = [source for source, fixture in fixtures if fixture.name == name]
    return [source for source in found if not any(_reaches(owner, source) for owner in owners)]


def _reaches(home: Source, source: Source) -> bool:
    """Whether the fixtures of one file are visible in another."""
    return source is home or (leaf(home.path) == "conftest.py" and parent(home.path) in folders_above(source.path))


def _requests(source: Source, old: str, new: str) -> Iterator[Edit]:
    scopes = scopes_of(source)
    for function in (node for node in scopes_of(source).functions if node.name.startswith("test") or _is_fixture(node)):
        requested = [parameter for parameter in parameters(function) if parameter.arg == old]
        marks = (mark for mark in function.decorator_list if isinstance(mark, ast.Call) and mark.args)
        is_given = any(last_name(mark) == "parametrize" and old in source.segment(mark.args[0]) for mark in marks)
        bound = scopes.bindings(function)
        if requested and not is_given and len(bound[old]) == 1 and new not in bound:
            yield from rename_nodes(source, [*requested, *scopes.reads(function, old)], old, new)
    for call in (node for node in scopes.all(ast.Call) if last_name(node) in ("usefixtures", "getfixturevalue")):
        for named in (node for node in call.args if isinstance(node, ast.Constant) and node.value == old):
            yield source.replace(named, source.segment(named).replace(old, new))
