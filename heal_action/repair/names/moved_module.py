"""Finishes the move or rename of a module or a package, in everything that names it."""

from collections.abc import Iterator

from heal_action.analysis.changes.records import ModuleMoved
from heal_action.analysis.module_paths import leaf, parent
from heal_action.core.kinds import NAME_KINDS
from heal_action.core.memo import memoize
from heal_action.edits.move_module import move_modules
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.names.queries import changes, codebase, may_repair

_REPORTED = {Kind.MISSING_MODULE, Kind.STALE_REFERENCE, Kind.UNKNOWN_REFERENCE}
_RAISED = NAME_KINDS - {Kind.UNDEFINED_NAME}


@repairer("names.moved-module", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind not in (_RAISED if finding.failure else _REPORTED) or not may_repair(finding, context):
        return
    moved = {move.old: move.new for move in _moves(context)}
    has_moved = codebase(context).old_path(finding.path) not in (None, finding.path)
    if moved and (has_moved or finding.name.rpartition(".")[2] in map(leaf, moved)):
        edits = _edits(context)
        if any(not finding.path or edit.path == finding.path for edit in edits):
            outermost = [f"{old} to {new}" for old, new in sorted(moved.items()) if parent(old) not in moved]
            summary = f"Finish moving {outermost[0]}" + f", and {len(outermost) - 1} more" * (len(outermost) > 1)
            yield Repair(
                summary,
                "The change moved it, and these still look in the old place.",
                Evidence(Basis.SAME_DEFINITION),
                edits,
            )


def _moves(context: Context) -> list[ModuleMoved]:
    return [change for change in changes(context).modules if isinstance(change, ModuleMoved)]


@memoize
def _edits(context: Context) -> tuple[Edit, ...]:
    """For all the moves together."""
    return tuple(dict.fromkeys(move_modules(codebase(context), _moves(context))))
