"""How sure a respelling is, and on which side the slip was made."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from heal_action.analysis.spelling import CLOSE, FAR, LOOSE, Near, distance, is_plural_of
from heal_action.core.records import Confidence, Edit, Explanation, Repair
from heal_action.diagnose.context import Context
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair.support.names.evidence import is_being_tested, vocabulary


def is_a_real_name(context: Context, typed: str, meant: str) -> bool:
    """Whether `typed` reads as a name of its own, as `seat` does beside `seats`."""
    return not vocabulary(context).looks_misspelt(typed, meant)


def confidence(context: Context, typed: str, near: Near, *, otherwise_unused: bool = False) -> Confidence:
    """For a reading that has no rival."""
    # No other variable is called nearly `self`.
    is_real = near.name != "self" and is_a_real_name(context, typed, near.name)
    if near.distance >= FAR:
        is_telling = not is_real and (otherwise_unused or is_being_tested(context, typed)) and len(near.name) > 2
        return Confidence.LIKELY if is_telling else Confidence.GUESS
    if not is_real:
        return Confidence.SURE if near.distance < LOOSE else Confidence.LIKELY
    is_same_word = is_plural_of(typed, near.name) or is_plural_of(near.name, typed) or _bare(typed) == _bare(near.name)
    if near.distance >= LOOSE and not is_same_word and not otherwise_unused:
        return Confidence.GUESS
    is_backed = otherwise_unused or is_being_tested(context, typed) or near.distance <= CLOSE
    return Confidence.LIKELY if is_backed else Confidence.GUESS


def _bare(name: str) -> str:
    return name.replace("_", "").lower()


def respelt(typed: str, meant: str, reason: str, sure: Confidence, edits: Sequence[Edit]) -> Repair:
    return Repair(f"Change `{typed}` to `{meant}`", reason, sure, tuple(edits))


def outside_tests(repairs: Iterable[Repair]) -> Iterator[Repair | Explanation]:
    """What a test says is for its author to correct."""
    for repair in repairs:
        if not any(is_test(edit.path) for edit in repair.edits):
            yield repair
        elif repair.confidence is not Confidence.GUESS:
            advice = f"heal does not rewrite what a test says. If this is what was meant: {repair.summary}."
            yield Explanation(repair.reason, advice, final=repair.confidence is Confidence.SURE)
            return


def name_edit(source: Source, node: ast.AST, old: str, new: str) -> Edit | None:
    """Renames what a node binds or reads."""
    if not isinstance(node, ast.expr | ast.stmt | ast.arg | ast.keyword | ast.ExceptHandler):
        return None
    if isinstance(node, ast.Attribute):
        return Edit(source.path, source.end(node) - len(old), source.end(node), new)
    lead = r"\bas\s+" if isinstance(node, ast.ExceptHandler) else r"(?<!\w)"
    found = re.compile(rf"{lead}({re.escape(old)})(?!\w)").search(source.text, source.start(node), source.end(node))
    return Edit(source.path, *found.span(1), new) if found else None


def in_definition(
    context: Context, typed: str, defined: str, source: Source, nodes: Sequence[ast.AST]
) -> Repair | None:
    """The other way round: the change misspelt a definition, and its users have the name right."""
    changed, words = context.project.changed_lines(source.path), vocabulary(context)
    if not nodes or any(getattr(node, "lineno", 0) not in changed for node in nodes):
        return None
    if words.identifiers[defined] > len(nodes) or not words.looks_misspelt(defined, typed):
        return None
    if words.looks_misspelt(typed, defined) and words.identifiers[typed] < 3:
        return None
    edits = [edit for node in nodes if (edit := name_edit(source, node, defined, typed))]
    reason = f"Nothing uses `{defined}`, which reads as a slip, and the code that needs it says `{typed}`."
    summary = f"Correct the definition of `{typed}`, misspelt `{defined}`"
    sure = Confidence.SURE if (distance(defined, typed) or FAR) < LOOSE else Confidence.LIKELY
    return Repair(summary, reason, sure, tuple(edits)) if len(edits) == len(nodes) else None
