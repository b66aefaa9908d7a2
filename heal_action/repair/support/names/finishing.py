"""What the repairers that finish a rename have in common."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from heal_action.analysis.changes.removals import Removal
from heal_action.analysis.changes.renames import Successor
from heal_action.analysis.spelling import FAR, LOOSE, distance, words
from heal_action.core.records import Confidence, Edit, Explanation, Repair
from heal_action.diagnose.context import Context
from heal_action.repair.support.names.evidence import shown, vocabulary
from heal_action.repair.support.names.typos import name_edit


def is_garbled(context: Context, removal: Removal, heir: Successor) -> bool:
    """Whether the new name is the old one with a slip in it, which nothing has taken up."""
    old, new, known = removal.name, heir.name, vocabulary(context)
    if (
        heir.home is not removal.new
        or len(words(old)) != len(words(new))
        or SequenceMatcher(None, old, new).ratio() < 0.75
    ):
        return False
    is_unused = known.identifiers[new] <= len(heir.nodes)
    return is_unused and known.looks_misspelt(new, old) and not known.looks_misspelt(old, new)


def restored(removal: Removal, heir: Successor) -> Iterator[Repair | Explanation]:
    """If the name is all that changed, it may be meant after all, and only its author knows."""
    old, new, source = removal.name, heir.name, heir.home.source
    edits = tuple(filter(None, (name_edit(source, node, new, old) for node in heir.nodes)))
    reason = f"Nothing uses `{new}`, which reads as a slip, and all the callers say `{old}`."
    is_plain_slip = (distance(new, old) or FAR) < LOOSE or re.sub(r"(\w{2,})\1", r"\1", new) == old
    if is_doubtful := heir.is_identical or not is_plain_slip:
        advice = "If the new name is meant, use it in one place, and heal will finish the rename."
        yield Explanation(reason, advice, evidence=both_sides(removal, heir))
    sure = Confidence.GUESS if is_doubtful else Confidence.SURE
    yield Repair(f"Correct the definition of `{old}`, misspelt `{new}`", reason, sure, edits)


def finished(summary: str, heir: Successor, edits: Iterable[Edit]) -> Iterator[Repair]:
    if unique := tuple(dict.fromkeys(edits)):
        place = f"{heir.home.source.path}:{getattr(heir.nodes[0], 'lineno', 1)}"
        yield Repair(summary, f"The change put `{heir.name}` at {place}: {heir.reason}.", heir.confidence, unique)


def both_sides(removal: Removal, heir: Successor | None) -> str:
    lines = [shown(removal.old.source, removal.line, "before: ")]
    lines += [shown(heir.home.source, getattr(heir.nodes[0], "lineno", 1), "now:    ")] if heir else []
    return "\n".join(lines)
