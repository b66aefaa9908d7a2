"""Finishes the move or rename of a module or a package, in everything that names it."""

from collections.abc import Iterator

from heal_action.analysis.changes.records import ModuleMoved
from heal_action.analysis.module_paths import leaf, parent
from heal_action.core.evidence import weakest
from heal_action.core.kinds import NAME_KINDS
from heal_action.core.memo import memoize
from heal_action.edits.move_module import move_modules
from heal_action.repair import Context, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.names.queries import changes, codebase, may_repair
from heal_action.repair.support.names.renames import why_suggested

_REPORTED = {Kind.MISSING_MODULE, Kind.STALE_REFERENCE, Kind.UNKNOWN_REFERENCE}
_RAISED = NAME_KINDS - {Kind.UNDEFINED_NAME}


@repairer("names.moved-module", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind not in (_RAISED if finding.failure else _REPORTED) or not may_repair(finding, context):
        return
    moves = tuple(change for change in changes(context).modules if isinstance(change, ModuleMoved))
    has_moved = codebase(context).old_path(finding.path) not in (None, finding.path)
    if not has_moved and finding.name.rpartition(".")[2] not in (leaf(move.old) for move in moves):
        return
    firm = tuple(move for move in moves if not move.evidence.shortfall)
    for group in filter(None, dict.fromkeys((firm, moves))):
        repair = _finish(context, group)
        if any(not finding.path or edit.path == finding.path for edit in repair.edits):
            yield repair


@memoize
def _finish(context: Context, moves: tuple[ModuleMoved, ...]) -> Repair:
    moved, evidence = {move.old: move.new for move in moves}, weakest(move.evidence for move in moves)
    outermost = [f"{old} to {new}" for old, new in sorted(moved.items()) if parent(old) not in moved]
    summary = f"Finish moving {outermost[0]}" + f", and {len(outermost) - 1} more" * (len(outermost) > 1)
    reason = "The change moved it, and these still look in the old place." + why_suggested(evidence)
    return Repair(summary, reason, evidence, tuple(dict.fromkeys(move_modules(codebase(context), moves))))
