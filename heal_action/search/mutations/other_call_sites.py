"""Other uses of a definition that the change made a function, a coroutine or a value. Tests seldom reach them all."""

import ast
from collections.abc import Callable, Iterator
from itertools import islice

from heal_action.analysis.codebase import codebase_of
from heal_action.analysis.references import references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, decorators
from heal_action.core.records import Edit
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.search.lookups import definitions
from heal_action.search.mutant import Mutant
from heal_action.search.mutations.site import Site

MAX_FILES = 40

Use = ast.Name | ast.Attribute
UseEditor = Callable[[Source, Use], Edit | None]


def files_with(site: Site, name: str) -> list[Source]:
    return list(islice((source for source in site.project.mentioning(name) if not is_test(source.path)), MAX_FILES))


def is_property(function: Function) -> bool:
    return any("property" in decorator for decorator in decorators(function))


def kind_of(source: Source, name: str) -> str:
    definition = definitions(source).get(name)
    if not isinstance(definition, Function) or is_property(definition):
        return "value"
    return "coroutine" if isinstance(definition, ast.AsyncFunctionDef) else "function"


def with_other_uses(site: Site, mutant: Mutant, name: str, edit: UseEditor) -> Iterator[Mutant]:
    """The mutant, and a likelier one that makes the same edit at every use which the change left as it was."""
    yield mutant
    if not name:
        return
    project = site.project
    changed = (project.readable(change.new) for change in project.changes[:MAX_FILES] if change.new and change.old)
    mentioning = (source for source in changed if source and source.is_python and name in source.text)
    versions = ((project.base_source(source.path), source) for source in mentioning)
    if not any(old and name in old.text and kind_of(old, name) != kind_of(new, name) for old, new in versions):
        return
    sources = files_with(site, name)
    if sum(function.name == name for source in sources for function in scopes_of(source).functions) > 1:
        return
    others = (edit(source, use) for source in sources for use in _unchanged_uses(site, source, name))
    edits = dict.fromkeys([*mutant.edits, *filter(None, others)])
    if len(edits) > len(mutant.edits):
        summary = f"{mutant.summary}, and likewise at {len(edits) - len(mutant.edits)} more of its uses"
        yield mutant._replace(edits=tuple(edits), summary=summary, cost=mutant.cost - 0.5)


def _unchanged_uses(site: Site, source: Source, name: str) -> Iterator[Use]:
    base = site.project.base_source(source.path)
    for reference in references_to(codebase_of(site.project).now, source, name):
        node = reference.node
        if isinstance(node, Use) and isinstance(node.ctx, ast.Load) and base and source.line(node.lineno) in base.text:
            yield node
