"""What the repairers that finish a rename have in common."""

import re
from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from heal_action.analysis.changes.records import NameChange, Renamed, Replaced
from heal_action.analysis.spelling import FAR, LOOSE, distance, words
from heal_action.core.memo import memoize
from heal_action.diagnose.failures import SOURCE
from heal_action.edits.definitions import rename_nodes
from heal_action.repair import Basis, Confidence, Context, Edit, Evidence, Explanation, Finding, Repair
from heal_action.repair.support.names.queries import changes, evidence_line, is_import_error, vocabulary

MAX_CHANGES = 100


def silent_renames(finding: Finding, context: Context) -> list[Replaced]:
    """`__getattr__`, `getattr` with a default and `**kwargs` accept an old name, and a test fails somewhere else."""
    is_unexplained = finding.source == SOURCE and finding.family != "syntax" and not is_import_error(finding)
    return _sure_renames(context) if is_unexplained and not finding.name else []


@memoize
def _sure_renames(context: Context) -> list[Replaced]:
    found = (change for change in islice(changes(context).names(), MAX_CHANGES) if not change.is_import)
    return [change for change in found if isinstance(change, Replaced) and change.confidence is not Confidence.GUESS]


def is_typo(context: Context, change: Replaced) -> bool:
    """Whether the new name is a misspelling of the old one, and nothing uses it."""
    old, new, known = change.name, change.new_name, vocabulary(context)
    is_extended = old in new  # `subtotal`, `jsonl`
    is_similar = len(words(old)) == len(words(new)) and distance(new, old) and not is_extended
    if not isinstance(change, Renamed) or not (is_similar or _has_same_letters(old, new)):
        return False
    is_unused = known.identifiers[new] <= len(change.new_nodes)
    return is_unused and known.looks_misspelt(new, old) and not known.looks_misspelt(old, new)


def _has_same_letters(old: str, new: str) -> bool:
    """Two were swapped, or some doubled. Dropping one may be an abbreviation."""
    is_near = (distance(new, old) or FAR) < LOOSE or re.sub(r"(\w{2,})\1", r"\1", new) == old
    return is_near and len(new) >= len(old) and set(new) == set(old)


def restore(change: Replaced) -> list[Repair | Explanation]:
    """If the name is all that changed, it may be meant after all, and only its author knows."""
    old, new = change.name, change.new_name
    edits = tuple(rename_nodes(change.destination.source, change.new_nodes, new, old))
    summary = f"Correct the definition of `{old}`, misspelt `{new}`"
    reason = f"Nothing uses `{new}`, which looks like a typo, and all the callers say `{old}`."
    if _has_same_letters(old, new) and not change.is_identical:
        return [Repair(summary, reason, Evidence(Basis.MISSPELLING), edits)]
    advice = "If the new name is meant, use it in one place, and heal will finish the rename."
    explanation = Explanation(reason, advice, evidence=before_and_after(change))
    return [explanation, Repair(summary, reason, Evidence(Basis.MISSPELLING, doubt="the new name may be meant"), edits)]


def finish(summary: str, change: Replaced, edits: Iterable[Edit], *, resolved: bool = True) -> list[Repair]:
    unique, evidence = tuple(dict.fromkeys(edits)), replace(change.evidence, resolved=resolved)
    place = f"{change.destination.source.path}:{change.new_line}"
    reason = f"The change put `{change.new_name}` at {place}: {change.reason}."
    return [Repair(summary, reason + why_suggested(evidence), evidence, unique)] if unique else []


def why_suggested(evidence: Evidence) -> str:
    return f" It is only suggested, because {evidence.shortfall}." if evidence.shortfall else ""


def before_and_after(change: NameChange) -> str:
    lines = [evidence_line(change.old.source, change.line, "before: ")]
    if isinstance(change, Replaced):
        lines.append(evidence_line(change.destination.source, change.new_line, "now:    "))
    return "\n".join(lines)
