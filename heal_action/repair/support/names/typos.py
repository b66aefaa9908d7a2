"""Ranks the interpretations of a wrong name: how sure each is, and whether the use or the definition is misspelt."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from heal_action.analysis.definitions import providers
from heal_action.analysis.spelling import CLOSE, FAR, LOOSE, Match, distance, is_plural_of
from heal_action.edits.definitions import rename_nodes
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair import Basis, Confidence, Context, Edit, Evidence, Explanation, Repair
from heal_action.repair.support.names.queries import changes, codebase, tests_can_refute, vocabulary

MIN_LEAD = 0.1
MAX_INTERPRETATIONS = 4
MAY_HAVE_WORKED = "it may have worked once, with another version of something"
ONE_OR_MANY = "one name is for a single thing, and the other for many"
_UNUSUAL = "it is not a common kind of typo"


class Interpretation(NamedTuple):
    cost: float
    """Lower is likelier. One typo costs 1."""
    repair: Repair
    """With the evidence that it would have if it were the only one."""
    order: int = 0
    """Where the repairer that offers it comes among those that share the ranking."""


def ranked(interpretations: Iterable[Interpretation], *, tested: bool) -> list[Interpretation]:
    """Best first. With competition none is sure, and a runner-up is likely only if tests can refute those before it."""
    ordered = sorted(interpretations, key=lambda option: option.cost)[:MAX_INTERPRETATIONS]
    firm = [option for option in ordered if option.repair.confidence is not Confidence.GUESS]
    if len(firm) < 2:
        return sorted(ordered, key=lambda option: option not in firm)
    best = firm[0]
    is_tie = firm[1].cost - best.cost < MIN_LEAD - 1e-9
    # A repairer that is asked earlier would have its runner-up tried before the best one.
    likely = [] if is_tie else [option for option in firm if option is best or (tested and option.order >= best.order)]
    guesses = [option for option in ordered if option not in likely]
    return [*_limited(likely, Confidence.LIKELY), *_limited(guesses, Confidence.GUESS)]


def best_first(context: Context, interpretations: Iterable[Interpretation]) -> list[Repair]:
    return [option.repair for option in ranked(interpretations, tested=tests_can_refute(context))]


def _limited(options: list[Interpretation], confidence: Confidence) -> list[Interpretation]:
    limited = (replace(option.repair, evidence=option.repair.evidence.limited_to(confidence)) for option in options)
    return [option._replace(repair=repair) for option, repair in zip(options, limited, strict=True)]


def is_plausible_name(context: Context, typed: str, meant: str) -> bool:
    """Whether `typed` could be a name of its own, as `seat` does beside `seats`."""
    return not vocabulary(context).looks_misspelt(typed, meant)


def evidence_of(context: Context, typed: str, near: Match, *, otherwise_unused: bool = False) -> Evidence:
    """Provided that there is no other candidate."""
    if changes(context).removed_a_binding(typed):
        return Evidence(Basis.RESEMBLANCE, doubt=f"the change removed a `{typed}`, so it was spelt as meant")
    # No other variable is called nearly `self`.
    is_real = near.name != "self" and is_plausible_name(context, typed, near.name)
    if not is_real and near.distance < FAR:
        return _misspelling(near.distance)
    if near.distance >= FAR:
        is_backed = not is_real and (otherwise_unused or tests_can_refute(context, typed)) and len(near.name) > 2
    elif near.distance >= LOOSE and not _is_same_word(typed, near.name):
        is_backed = otherwise_unused
    else:
        is_backed = otherwise_unused or tests_can_refute(context, typed) or near.distance <= CLOSE
    return Evidence(Basis.MISSPELLING if is_backed else Basis.RESEMBLANCE, caveat=_UNUSUAL)


def _misspelling(cost: float) -> Evidence:
    return Evidence(Basis.MISSPELLING).with_caveat(_UNUSUAL, when=cost >= LOOSE)


def _is_same_word(one: str, other: str) -> bool:
    return is_plural_of(one, other) or is_plural_of(other, one) or _bare(one) == _bare(other)


def _bare(name: str) -> str:
    return name.replace("_", "").lower()


def respelled(typed: str, meant: str, reason: str, evidence: Evidence, edits: Sequence[Edit]) -> Repair:
    return Repair(f"Change `{typed}` to `{meant}`", reason, evidence, tuple(edits))


def outside_tests(repairs: Iterable[Repair]) -> Iterator[Repair | Explanation]:
    """What a test says is for its author to correct."""
    for repair in repairs:
        if not any(is_test(edit.path) for edit in repair.edits):
            yield repair
        elif repair.confidence is not Confidence.GUESS:
            advice = f"heal does not rewrite what a test says. If this is what was meant: {repair.summary}."
            yield Explanation(repair.reason, advice, final=repair.confidence is Confidence.SURE)
            return


def in_definition(
    context: Context, typed: str, defined: str, source: Source, nodes: Sequence[ast.AST]
) -> Repair | None:
    """The repair for a definition that the change misspelt, while its uses are right."""
    changed, words = context.project.changed_lines(source.path), vocabulary(context)
    if not nodes or any(getattr(node, "lineno", 0) not in changed for node in nodes):
        return None
    if changes(context).removed_a_binding(typed):  # A rename, which `renames.is_typo` judges.
        return None
    if words.identifiers[defined] > len(nodes) or not words.looks_misspelt(defined, typed):
        return None
    if words.looks_misspelt(typed, defined) and words.identifiers[typed] < 3:
        return None
    edits = rename_nodes(source, nodes, defined, typed)
    reason = f"Nothing uses `{defined}`, which looks like a typo, and the code that needs it says `{typed}`."
    summary = f"Correct the definition of `{typed}`, misspelt `{defined}`"
    evidence = _misspelling(distance(defined, typed) or FAR)
    return Repair(summary, reason, evidence, tuple(edits)) if len(edits) == len(nodes) else None


def in_member_definition(context: Context, typed: str, defined: str) -> Repair | None:
    """`in_definition`, for a member of a class or module that may be defined in any file."""
    if vocabulary(context).identifiers[defined] not in (1, 2):
        return None
    found = list(providers(codebase(context), defined))
    nodes = [provider.node for provider in found if provider.node and provider.source is found[0].source]
    return in_definition(context, typed, defined, found[0].source, nodes) if nodes else None
