"""Breaks an import cycle by deferring one import until it is needed."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.analysis.import_cycles import Step, first_cycle
from heal_action.analysis.imports import Import, ImportStatement, origin
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.references import ModuleReference
from heal_action.analysis.syntax_tree import enclosing
from heal_action.edits import project_imports
from heal_action.project.diffs import edits_between
from heal_action.project.project import is_test
from heal_action.repair import Basis, Context, Edit, Evidence, Explanation, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.names.queries import (
    codebase,
    evidence_line,
    may_repair,
    parsed,
    project_frames,
    quoted,
    symbols,
)


@repairer("names.import-cycle", tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if finding.kind is not Kind.IMPORT_CYCLE or not may_repair(finding, context):
        return
    if not (steps := _steps(finding, context)):
        return
    path = " -> ".join(step.source.path for step in (*steps, steps[0]))
    advice = "Move what both need into a third module, or import inside the function that uses the name."
    evidence = "\n".join(evidence_line(step.source, step.statement.lineno) for step in steps)
    yield Explanation(f"These modules import each other: {path}.", advice, evidence=evidence)
    entries = [stem_of(step.source.path) for step in steps]
    changed_lines = context.project.changed_lines
    # The import that the change added comes first.
    for step in sorted(steps, key=lambda step: step.statement.lineno not in changed_lines(step.source.path)):
        for repair in _repairs(context, step, path):
            edited = step.source.edited(repair.edits)
            if not any(first_cycle(symbols(context), entry, edited) for entry in entries):
                yield repair


def _steps(finding: Finding, context: Context) -> Sequence[Step]:
    frames = reversed(list(project_frames(context, finding.failure))) if finding.failure else ()
    places = [(source, frame.line) for frame, source in frames if frame.function == "<module>"]
    places = [(source, line) for source, line in places if not is_test(source.path)]
    if source := parsed(context, finding.path):
        places.append((source, finding.line))
    cycles = (first_cycle(symbols(context), stem_of(source.path)) for source, _ in places)
    if cycle := next(filter(None, cycles), None):
        return cycle
    return list(dict.fromkeys(Step(source, found[-1]) for source, line in places if (found := enclosing(source, line))))


def _repairs(context: Context, step: Step, path: str) -> Iterator[Repair]:
    source, statement = step
    if not isinstance(statement, ImportStatement):
        return
    if isinstance(statement, ast.ImportFrom):
        yield from _from_the_definition(context, step, statement, path)
    if deferred := project_imports.defer_import(codebase(context), source, statement):
        names = quoted(Import.of(statement, alias).bound for alias in statement.names)
        result, for_types_only = deferred
        if for_types_only:
            summary, why = f"Import {names} for type checking only", "only annotations use it"
        else:
            summary, why = f"Import {names} where it is used", "nothing needs it until a function is called"
        reason = f"It closes the cycle {path}, and {why}."
        yield Repair(summary, reason, Evidence(Basis.SAME_BEHAVIOUR), edits_between(source, result.text))


def _from_the_definition(context: Context, step: Step, statement: ast.ImportFrom, path: str) -> Iterator[Repair]:
    """A package that is still loading does not yet have the names that it re-exports."""
    now, source = symbols(context), step.source
    stem = now.locate(source.path, origin(statement))
    chains = [now.import_chain(stem or "", alias.name) for alias in statement.names]
    homes = {chain[-1].stem for chain in chains if len(chain) > 1 and chain[0].name == chain[-1].name}
    is_one_home = len(homes) == 1 and all(len(chain) > 1 for chain in chains)
    if is_one_home and (module := project_imports.module_name(codebase(context), source, homes.pop())):
        edit = Edit(source.path, *ModuleReference(source, statement, None).span, module)
        reason = f"Going through `{origin(statement)}` closes the cycle {path}."
        yield Repair(f"Import straight from `{module}`", reason, Evidence(Basis.SAME_BEHAVIOUR), (edit,))
