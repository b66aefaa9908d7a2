"""What the repairers that carry a change to its uses have in common: an edit for each use, gathered into repairs."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from heal_action.analysis.changes.function_uses import Certainty, Use
from heal_action.analysis.changes.records import FunctionChanged
from heal_action.analysis.changes.stale_uses import stale_uses
from heal_action.analysis.imports import Import
from heal_action.analysis.syntax_tree import statement_lines
from heal_action.core.evidence import weakest
from heal_action.core.kinds import Kind
from heal_action.core.memo import memoize
from heal_action.edits.code_writer import with_imports
from heal_action.project.diffs import overlap
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair import Confidence, Context, Edit, Evidence, Finding, Repair
from heal_action.repair.support.names.queries import changes, codebase, evidence_line, vocabulary, with_causes
from heal_action.repair.support.names.renames import why_suggested

MAX_LISTED = 20
Change = TypeVar("Change", bound=FunctionChanged)


class UseEdit(NamedTuple):
    """What one use needs."""

    source: Source
    line: int
    edits: Sequence[Edit]
    evidence: Evidence
    imports: Sequence[Import] = ()
    why: str = ""
    """Where the edit comes from, in a sentence."""


def edit_of(
    use: Use, edits: Sequence[Edit], evidence: Evidence, imports: Sequence[Import] = (), why: str = ""
) -> UseEdit:
    return UseEdit(
        use.source,
        use.line,
        edits,
        replace(evidence, resolved=use.certainty is Certainty.RESOLVED, broken=evidence.broken and not use.doubt),
        imports,
        why,
    )


def is_at(finding: Finding, source: Source, line: int) -> bool:
    """Whether the finding is about the statement at a line, or a failure passed through it."""
    frames = (frame for failure in with_causes(finding.failure) for frame in failure.frames)
    lines = {frame.line for frame in frames if frame.path == source.path} | {
        finding.line * (finding.path == source.path)
    }
    first, last = statement_lines(source, line)
    return any(first <= each <= last for each in lines)


@memoize
def stale_uses_of(context: Context, change: FunctionChanged) -> list[Use]:
    """A use is resolved too if a run failed there with an error that names the function."""
    names = (change.label, f"{change.label}.__init__", change.called_name)
    failures = [finding for finding in context.diagnosis.failures if finding.facts.function in names]
    return [
        use._replace(certainty=Certainty.RESOLVED, doubt="")
        if any(is_at(each, use.source, use.line) for each in failures)
        else use
        for use in stale_uses(codebase(context), vocabulary(context), change)
    ]


def changes_behind(finding: Finding, context: Context, kind: type[Change]) -> Iterator[Change]:
    may_be_a_use = not (finding.is_syntax_error or finding.is_style or finding.kind is Kind.UNDEFINED_NAME)
    for change in changes(context).functions if may_be_a_use else ():
        if isinstance(change, kind) and any(
            is_at(finding, use.source, use.line) for use in stale_uses_of(context, change)
        ):
            yield change


def gathered(
    context: Context, finding: Finding, summary: str, reason: str, found: Sequence[UseEdit], stale: Collection[str] = ()
) -> Iterator[Repair]:
    """The edits that are sure, then all. Each again without the tests, whose guard may refuse them.

    `stale` holds the names whose imports no longer work.
    """
    sure = [each for each in found if each.evidence.confidence is not Confidence.GUESS]
    # An import can go only with the last of its uses.
    sure = [each for each in sure if not stale or all(other in sure for other in found if other.source is each.source)]
    groups = [
        part for group in (sure, found) for part in (group, [each for each in group if not is_test(each.source.path)])
    ]
    for at, group in enumerate(groups):
        answers = (
            is_at(finding, each.source, each.line) or (stale and finding.path == each.source.path) for each in group
        )
        if group not in groups[:at] and any(answers):
            evidence = weakest(each.evidence for each in group)
            whys = list(dict.fromkeys(each.why for each in group if each.why))[:3]
            yield Repair(
                summary, " ".join([reason, *whys]) + why_suggested(evidence), evidence, _edits(context, group, stale)
            )


def _edits(context: Context, group: Sequence[UseEdit], stale: Collection[str]) -> tuple[Edit, ...]:
    by_file: dict[str, list[UseEdit]] = defaultdict(list)
    for each in group:
        taken = (edit for other in by_file[each.source.path] for edit in other.edits)
        if not any(overlap(edit, rival) for rival in taken for edit in each.edits):
            by_file[each.source.path].append(each)
    found: list[Edit] = []
    for listed in by_file.values():
        source, edits = listed[0].source, list(dict.fromkeys(edit for each in listed for edit in each.edits))
        imports = [wanted for each in listed for wanted in each.imports]
        found += with_imports(codebase(context), source, edits, imports, stale) if source.is_python else edits
    return tuple(found)


def place(source: Source, node: ast.AST) -> str:
    return f"{source.path}:{getattr(node, 'lineno', 1)}"


def listing(uses: Sequence[Use]) -> list[str]:
    more = [f"and {len(uses) - MAX_LISTED} more"] * (len(uses) > MAX_LISTED)
    return [*(evidence_line(use.source, use.line, "used:   ") for use in uses[:MAX_LISTED]), *more]
