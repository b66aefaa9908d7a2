"""Corrects an import that misspells its module or its name, has the wrong dots, or asks the wrong module."""

import ast
import sys
from collections.abc import Iterator

from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child, leaf, parent, relative_name, stem_of
from heal_action.analysis.module_uses import ModuleUse, elsewhere, first_missing, module_uses, provides
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import LOOSE, nearest
from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import UNKNOWN_MODULE
from heal_action.project.project import is_test
from heal_action.repair import repairer
from heal_action.repair.names.misspelt_attribute import in_definition, known_names
from heal_action.repair.support.names import importing, rebinding, typos
from heal_action.repair.support.names.evidence import (
    is_being_tested,
    is_import_error,
    may_repair,
    parsed,
    states,
    symbols,
)
from heal_action.repair.support.names.missing import Missing, causes, is_cycle, missing_in
from heal_action.repair.support.names.readings import Reading, ranked


@repairer("names.wrong-import", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    missing = missing_in(finding, context)
    if missing and isinstance(missing.reference.node, ast.alias):
        readings = list(_other_names(context, missing, missing.reference.node))
    elif use := _failing_import(finding, context):
        readings = [*_other_dots(context, use), *_other_modules(context, use)]
    else:
        return
    yield from (each.repair for each in ranked(readings, tested=is_being_tested(context)))


def _failing_import(finding: Finding, context: Context) -> ModuleUse | None:
    is_ours = finding.code == UNKNOWN_MODULE or (is_import_error(finding) and not is_cycle(finding))
    source = parsed(context, finding.path) if is_ours and may_repair(finding, context) else None
    asked = finding.name.rpartition(".")[2]
    for use in module_uses(source) if source else ():
        is_the_one = asked in use.module.split(".") or "beyond top-level" in finding.message
        if use.statement.lineno == finding.line and is_the_one:
            now, before = symbols(context), states(context).before
            stem = now.locate(use.source.path, use.module)
            # What is there but cannot be imported is the environment's fault, and what the change deleted is no slip.
            return None if stem and (now.layout.exists(stem) or before.layout.exists(stem)) else use
    return None


def _other_dots(context: Context, use: ModuleUse) -> Iterator[Reading]:
    source, now = use.source, symbols(context)
    if "__main__" in source.text and not use.module.startswith("."):
        return
    stems = elsewhere(now, use)
    if not stems and use.names and now.locate(source.path, use.module) is not None:
        named = (stem for stem in now.layout.stems if leaf(stem) == use.module.rpartition(".")[2])
        stems = [stem for stem in named if provides(now, stem, use) and is_test(f"{stem}.py") <= is_test(source.path)]
    for stem in stems:
        reason = f"{now.layout.file(stem)} has what is asked for, and `{use.module}` does not lead there."
        if not use.alias:
            dotted = use.module.startswith(".") and now.layout.top_package(f"{stem}/")
            module = relative_name(source.path, stem) if dotted else importing.module_name(context, source, stem)
            edits = [Edit(source.path, *use.span, module)] if module else []
        elif len(use.statement.names) == 1 and "." not in use.module:
            module = importing.module_name(context, source, parent(stem))
            edits = [source.replace(use.statement, f"from {module} import {source.segment(use.alias)}")]
        else:
            continue
        if module:
            yield Reading(0.5, Repair(f"Import from `{module}`", reason, Confidence.SURE, tuple(edits)))


def _other_modules(context: Context, use: ModuleUse) -> Iterator[Reading]:
    source, now = use.source, symbols(context)
    if (stem := now.locate(source.path, use.module)) is not None:
        missing = first_missing(now, stem)
        typed, names = leaf(missing), now.layout.children(parent(missing))
        names = {name for name in names if provides(now, child(parent(missing), name) + stem[len(missing) :], use)}
    else:
        typed = use.module.partition(".")[0]
        own = ((name, now.locate(source.path, name + use.module[len(typed) :])) for name in now.layout.top_names)
        names = {name for name, found in own if found and provides(now, found, use)} | sys.stdlib_module_names
    for near in nearest(typed, names):
        # A package that is not installed is often a letter away from something.
        if stem is None and (
            near.distance >= LOOSE or not _is_written(context, use) or typed in sys.stdlib_module_names
        ):
            continue
        sure = typos.confidence(context, typed, near, otherwise_unused=bool(use.names) and stem is not None)
        sure = Confidence.LIKELY if stem is None and sure is Confidence.SURE else sure
        start = use.span[0] + f".{use.module}.".index(f".{typed}.")
        edits = [Edit(source.path, start, start + len(typed), near.name), *_in_uses(use, typed, near.name)]
        reason = f"There is no module `{typed}`, and `{near.name}` is a slip away."
        yield Reading(near.distance, typos.respelt(typed, near.name, reason, sure, edits))


def _is_written(context: Context, use: ModuleUse) -> bool:
    return use.statement.lineno in context.project.changed_lines(use.source.path)


def _in_uses(use: ModuleUse, typed: str, meant: str) -> Iterator[Edit]:
    """A plain `import a.b` is used by its whole name."""
    if use.alias and not use.alias.asname:
        scopes, parts = scopes_of(use.source), use.module.split(".")
        spelt = ".".join(parts[: parts.index(typed) + 1])
        nodes: list[ast.expr] = [*scopes.all(ast.Name), *scopes.all(ast.Attribute)]
        found = (typos.name_edit(use.source, node, typed, meant) for node in nodes if use.source.segment(node) == spelt)
        yield from filter(None, found)


def _other_names(context: Context, missing: Missing, alias: ast.alias) -> Iterator[Reading]:
    typed, source, owner = missing.name, missing.source, missing.reference.owner
    if causes(context, missing):
        return
    is_written = alias.lineno in context.project.changed_lines(source.path)
    for near in nearest(typed, known_names(context, missing)):
        if repair := in_definition(context, typed, near.name):
            yield Reading(near.distance - 0.6, repair)
            continue
        is_awaited = bool(scopes_of(source).reads(None, near.name))
        sure = typos.confidence(context, typed, near, otherwise_unused=is_awaited)
        # A test may ask for what is yet to be written, and an old import for what a library has dropped.
        if (
            typos.is_a_real_name(context, typed, near.name)
            and not is_awaited
            and (is_test(source.path) or not is_written)
        ):
            sure = Confidence.GUESS
        edits = list(rebinding.rebind(context, source, alias, near.name))
        reason = f"The module has no `{typed}`, and has `{near.name}`, a slip away."
        yield Reading(near.distance - 0.5 * is_awaited, typos.respelt(typed, near.name, reason, sure, edits))
    if isinstance(owner, Module):
        # A test of a package's interface fails for want of the export.
        is_export = is_test(source.path) and symbols(context).layout.is_package(owner.stem)
        yield from _other_homes(context, missing, alias, Confidence.GUESS if is_export else Confidence.LIKELY)


def _other_homes(context: Context, missing: Missing, alias: ast.alias, sure: Confidence) -> Iterator[Reading]:
    source, name = missing.source, missing.name
    for other in states(context).mentioning([name]):
        nodes = scopes_of(other).bindings().get(name, ())
        is_reachable = other.path != source.path and is_test(other.path) <= is_test(source.path)
        is_defined = nodes and not any(isinstance(node, ast.alias) for node in nodes)
        if is_reachable and is_defined and (module := importing.module_name(context, source, stem_of(other.path))):
            edits = tuple(rebinding.rebind(context, source, alias, name, module))
            yield Reading(0.8, Repair(f"Import `{name}` from `{module}`", f"{other.path} defines it.", sure, edits))
