"""Corrects an import that misspells its module or its name, has the wrong dots, or names the wrong module."""

import ast
import sys
from collections.abc import Iterator

from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child, leaf, parent, relative_name, stem_of
from heal_action.analysis.references import ModuleReference, module_references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import LOOSE, nearest
from heal_action.core.kinds import IMPORT_KINDS
from heal_action.edits import project_imports, rebinding
from heal_action.edits.definitions import rename_nodes
from heal_action.project.project import is_test
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, repairer
from heal_action.repair.support.names import typos
from heal_action.repair.support.names.missing import MissingName, causes, known_names, missing_in
from heal_action.repair.support.names.queries import codebase, may_repair, parsed, symbols
from heal_action.repair.support.names.typos import Interpretation


@repairer("names.wrong-import", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    missing = missing_in(finding, context)
    if missing and isinstance(missing.reference.node, ast.alias):
        interpretations = list(_other_names(context, missing, missing.reference.node))
    elif use := _failing_import(finding, context):
        interpretations = [*_other_dots(context, use), *_other_modules(context, use)]
    else:
        return
    yield from typos.best_first(context, interpretations)


def _failing_import(finding: Finding, context: Context) -> ModuleReference | None:
    is_ours = finding.kind in IMPORT_KINDS and finding.kind is not Kind.IMPORT_CYCLE
    source = parsed(context, finding.path) if is_ours and may_repair(finding, context) else None
    asked = finding.name.rpartition(".")[2]
    for use in module_references(source) if source else ():
        is_named = asked in use.module.split(".") or finding.kind is Kind.IMPORT_BEYOND_TOP_LEVEL
        if use.statement.lineno == finding.line and is_named:
            now, before = symbols(context), codebase(context).before
            stem = now.locate(use.source.path, use.module)
            # A module that exists fails because of the environment, and one that the change deleted is not a typo.
            return None if stem and (now.layout.exists(stem) or before.layout.exists(stem)) else use
    return None


def _other_dots(context: Context, use: ModuleReference) -> Iterator[Interpretation]:
    source, now = use.source, symbols(context)
    if "__main__" in source.text and not use.module.startswith("."):
        return
    stems = use.with_other_dots(now)
    if not stems and use.names and now.locate(source.path, use.module) is not None:
        named = (stem for stem in now.layout.stems if leaf(stem) == use.module.rpartition(".")[2])
        reachable = (stem for stem in named if is_test(f"{stem}.py") <= is_test(source.path))
        stems = [stem for stem in reachable if now.provides(stem, use.names)]
    for stem in stems:
        reason = f"{now.layout.file(stem)} defines the imported names, and `{use.module}` does not lead there."
        if not use.alias:
            dotted = use.module.startswith(".") and now.layout.top_package(f"{stem}/")
            in_file_style = project_imports.module_name(codebase(context), source, stem)
            module = relative_name(source.path, stem) if dotted else in_file_style
            edits = [Edit(source.path, *use.span, module)] if module else []
        elif len(use.statement.names) == 1 and "." not in use.module:
            module = project_imports.module_name(codebase(context), source, parent(stem))
            edits = [source.replace(use.statement, f"from {module} import {source.segment(use.alias)}")]
        else:
            continue
        if module:
            yield Interpretation(0.5, Repair(f"Import from `{module}`", reason, Evidence(Basis.ONLY_FIT), tuple(edits)))


def _other_modules(context: Context, use: ModuleReference) -> Iterator[Interpretation]:
    source, now = use.source, symbols(context)
    if (stem := now.locate(source.path, use.module)) is not None:
        missing = now.layout.first_missing(stem)
        typed, names = leaf(missing), now.layout.children(parent(missing))
        names = {name for name in names if now.provides(child(parent(missing), name) + stem[len(missing) :], use.names)}
    else:
        typed = use.module.partition(".")[0]
        own = ((name, now.locate(source.path, name + use.module[len(typed) :])) for name in now.layout.top_names)
        names = {name for name, found in own if found and now.provides(found, use.names)} | sys.stdlib_module_names
    for near in nearest(typed, names):
        # A package that is not installed is often a letter away from something.
        is_written = use.statement.lineno in context.project.changed_lines(source.path)
        if stem is None and (near.distance >= LOOSE or not is_written or typed in sys.stdlib_module_names):
            continue
        evidence = typos.evidence_of(context, typed, near, otherwise_unused=bool(use.names) and stem is not None)
        evidence = evidence.with_caveat("it may be a package that is not installed", when=stem is None)
        start = use.span[0] + f".{use.module}.".index(f".{typed}.")
        edits = [Edit(source.path, start, start + len(typed), near.name), *_in_uses(use, typed, near.name)]
        reason = f"There is no module `{typed}`, and `{near.name}` is a near match."
        yield Interpretation(near.distance, typos.respelled(typed, near.name, reason, evidence, edits))


def _in_uses(use: ModuleReference, typed: str, meant: str) -> Iterator[Edit]:
    """A plain `import a.b` is used by its whole name."""
    if use.alias and not use.alias.asname:
        scopes, parts = scopes_of(use.source), use.module.split(".")
        spelled = ".".join(parts[: parts.index(typed) + 1])
        nodes: list[ast.expr] = [*scopes.all(ast.Name), *scopes.all(ast.Attribute)]
        uses = (node for node in nodes if use.source.segment(node) == spelled)
        yield from rename_nodes(use.source, uses, typed, meant)


def _other_names(context: Context, missing: MissingName, alias: ast.alias) -> Iterator[Interpretation]:
    typed, source, owner = missing.name, missing.source, missing.reference.owner
    if causes(context, missing):
        return
    is_written = alias.lineno in context.project.changed_lines(source.path)
    for near in nearest(typed, known_names(context, missing)):
        if repair := typos.in_member_definition(context, typed, near.name):
            yield Interpretation(near.distance - 0.6, repair)
            continue
        is_needed = bool(scopes_of(source).reads(None, near.name))
        evidence = typos.evidence_of(context, typed, near, otherwise_unused=is_needed)
        # A test may ask for what is yet to be written, and an old import for what a library has dropped.
        may_be_meant = is_test(source.path) or not is_written
        if may_be_meant and not is_needed and typos.is_plausible_name(context, typed, near.name):
            evidence = evidence.with_doubt("the name may be meant, and yet to be written")
        edits = list(rebinding.rebind(codebase(context), source, alias, near.name))
        reason = f"The module has no `{typed}`, and has `{near.name}`, a near match."
        repair = typos.respelled(typed, near.name, reason, evidence, edits)
        yield Interpretation(near.distance - 0.5 * is_needed, repair)
    if isinstance(owner, Module):
        # A test of a package's interface fails because the export is missing.
        is_export = is_test(source.path) and symbols(context).layout.is_package(owner.stem)
        evidence = Evidence(Basis.ONLY_FIT, caveat="the module may be meant to have its own")
        evidence = evidence.with_doubt("the package may be meant to export it", when=is_export)
        yield from _other_definitions(context, missing, alias, evidence)


def _other_definitions(
    context: Context, missing: MissingName, alias: ast.alias, evidence: Evidence
) -> Iterator[Interpretation]:
    source, name = missing.source, missing.name
    for other in codebase(context).mentioning([name]):
        nodes = scopes_of(other).bindings().get(name, ())
        is_reachable = other.path != source.path and is_test(other.path) <= is_test(source.path)
        is_defined = nodes and not any(isinstance(node, ast.alias) for node in nodes)
        stem = stem_of(other.path)
        if is_reachable and is_defined and (module := project_imports.module_name(codebase(context), source, stem)):
            edits = tuple(rebinding.rebind(codebase(context), source, alias, name, module))
            repair = Repair(f"Import `{name}` from `{module}`", f"{other.path} defines it.", evidence, edits)
            yield Interpretation(0.8, repair)
