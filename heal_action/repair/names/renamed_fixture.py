"""Finishes the rename of a pytest fixture, in the tests and fixtures that ask for it."""

import ast
from collections.abc import Iterator

from heal_action.analysis.module_paths import parent
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, decorators, last_name, parameters
from heal_action.core.records import Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.project.source import Source
from heal_action.repair import Tier, repairer
from heal_action.repair.support.names import finishing
from heal_action.repair.support.names.evidence import states
from heal_action.repair.support.names.missing import removals, succession
from heal_action.repair.support.names.typos import name_edit


@repairer("names.renamed-fixture", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    for removal in removals(context, finding.name) if finding.code == "FixtureLookupError" else ():
        heir = succession(context).of(removal) if _is_fixture(removal.nodes[-1]) else None
        if heir and heir.name != removal.name and _is_fixture(heir.nodes[-1]):
            users = _served_by(context, heir.home.source, removal.name)
            edits = [edit for source in users for edit in _requests(source, removal.name, heir.name)]
            yield from finishing.finished(f"Finish renaming the fixture `{removal.name}` to `{heir.name}`", heir, edits)


def _is_fixture(node: ast.AST) -> bool:
    return isinstance(node, Function) and "fixture" in decorators(node)


def _served_by(context: Context, home: Source, name: str) -> list[Source]:
    """The files that the fixture reaches, less those that have one of the old name to themselves."""
    if home.path.rpartition("/")[2] != "conftest.py":
        return [home]
    found = [each for each in states(context).mentioning([name]) if _is_below(each, home)]
    owners = [each for each in found if any(name == f.name and _is_fixture(f) for f in _functions(each))]
    conftests = [each for each in owners if each.path.endswith("conftest.py")]
    return [each for each in found if each not in owners and not any(_is_below(each, other) for other in conftests)]


def _is_below(source: Source, conftest: Source) -> bool:
    return source.path.startswith(f"{parent(conftest.path)}/".lstrip("/"))


def _functions(source: Source) -> list[Function]:
    return [*scopes_of(source).all(ast.FunctionDef), *scopes_of(source).all(ast.AsyncFunctionDef)]


def _requests(source: Source, old: str, new: str) -> Iterator[Edit]:
    scopes = scopes_of(source)
    for function in (each for each in _functions(source) if each.name.startswith("test") or _is_fixture(each)):
        asked = [each for each in parameters(function) if each.arg == old]
        marks = (each for each in function.decorator_list if isinstance(each, ast.Call) and each.args)
        is_given = any(last_name(each) == "parametrize" and old in source.segment(each.args[0]) for each in marks)
        bound = scopes.bindings(function)
        if asked and not is_given and len(bound[old]) == 1 and new not in bound:
            yield from filter(
                None, (name_edit(source, node, old, new) for node in (*asked, *scopes.reads(function, old)))
            )
    for call in (each for each in scopes.all(ast.Call) if last_name(each) in ("usefixtures", "getfixturevalue")):
        for named in (each for each in call.args if isinstance(each, ast.Constant) and each.value == old):
            yield source.replace(named, source.segment(named).replace(old, new))
