"""The other uses of a definition whose kind the change altered. Tests seldom reach them all."""

import ast
from collections.abc import Callable, Iterator
from itertools import islice

from heal_action.core.records import Edit
from heal_action.project.project import is_test
from heal_action.search.mutant import Mutant
from heal_action.search.mutations.site import Site
from heal_action.search.outline import Function, Outline, last_name, outline

MAX_FILES = 40

Use = ast.Name | ast.Attribute


def files_with(site: Site, name: str) -> list[Outline]:
    return list(map(outline, islice((s for s in site.project.mentioning(name) if not is_test(s.path)), MAX_FILES)))


def kind_of(file: Outline, name: str) -> str:
    definition = file.definitions.get(name)
    if not isinstance(definition, Function) or any("property" in last_name(d) for d in definition.decorator_list):
        return "value"
    return "coroutine" if isinstance(definition, ast.AsyncFunctionDef) else "function"


def everywhere(site: Site, mutant: Mutant, name: str, edit: Callable[[Outline, Use], Edit | None]) -> Iterator[Mutant]:
    """The mutant, and before it the same at each use that `edit` finds wanting and that the change left as it was."""
    yield mutant
    if not name:
        return
    project = site.project
    changed = (project.readable(change.new) for change in project.changes[:MAX_FILES] if change.new and change.old)
    if not any(_was_altered(site, outline(source), name) for source in changed if source and name in source.text):
        return
    files = files_with(site, name)
    if sum(getattr(node, "name", "") == name and isinstance(node, Function) for f in files for node in f.nodes) > 1:
        return
    edits = dict.fromkeys(mutant.edits)
    for file in files:
        edits.update(dict.fromkeys(filter(None, (edit(file, use) for use in _old_uses(site, file, name)))))
    if len(edits) > len(mutant.edits):
        summary = f"{mutant.summary}, and likewise at {len(edits) - len(mutant.edits)} more of its uses"
        yield mutant._replace(edits=tuple(edits), summary=summary, cost=mutant.cost - 0.5)


def _old_uses(site: Site, file: Outline, name: str) -> Iterator[Use]:
    base = site.project.base_source(file.source.path)
    for node in file.nodes:
        if isinstance(node, Use) and last_name(node) == name and isinstance(node.ctx, ast.Load):
            is_shadowed = isinstance(node, ast.Name) and name in file.scope(node)
            if base and file.source.line(node.lineno) in base.text and not is_shadowed:
                yield node


def _was_altered(site: Site, file: Outline, name: str) -> bool:
    base = site.project.base_source(file.source.path) if file.source.is_python else None
    return base is not None and name in base.text and kind_of(outline(base), name) != kind_of(file, name)
