"""Suggests the replacement for what a deprecation warning names. Where warnings are errors, it is a repair."""

from collections.abc import Iterator

from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals import live
from heal_action.diagnose.removals.usage import Usage, prefixes
from heal_action.repair import Stage, Tier, repairer
from heal_action.repair.drift import changed_call, message_hint
from heal_action.repair.support.drift import hints, locations, replacements
from heal_action.repair.support.drift.renaming import Renamer
from heal_action.repair.support.drift.use_edits import Mend, repair


@repairer("drift.deprecation", Stage.IMPROVE, tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not locations.is_warning(finding) or not (own := mends_at(finding, context)):
        return
    # Each suggestion costs a round and a run, so one takes in every warning of its kind.
    twins = [
        each for each in context.diagnosis.findings if locations.is_warning(each) and each.message == finding.message
    ]
    mends = {(mend.node, mend.edits): mend for each in twins for mend in mends_at(each, context)}
    evidence = f"The run warns “{hints.headline(finding.message)}”."
    yield repair(context, list(mends.values()), evidence, Confidence.GUESS)
    if len(mends) > len(own):
        yield repair(context, own, evidence, Confidence.GUESS)


def mends_at(finding: Finding, context: Context) -> list[Mend]:
    if not (usage := locations.usage_at(finding, context)):
        return []
    names = [name for name in _named(finding, usage) if not name.startswith((".", "builtins."))]
    if names and all(live.is_shadowed(context.session, name.partition(".")[0]) for name in names):
        return []  # A project tests what it deprecates.
    return (
        changed_call.mends_at(finding, context, usage)
        or _renamings(finding, context, usage, names)
        or [mend for mend in message_hint.mends_at(finding, usage) if not _is_own(context, mend)]
    )


def _named(finding: Finding, usage: Usage) -> list[str]:
    """The dotted names on the warning's line that it speaks of, longest first."""
    names = [each.loaded for each in usage.bindings if locations.is_at(finding, usage, each.statement)]
    names += [use.name for use in usage.uses if locations.is_at(finding, usage, use.root)]
    parts = {each for name in names for each in prefixes(name) if each.strip(".")}
    return sorted((each for each in parts if hints.mentions(finding.message, each.rpartition(".")[2])), key=len)[::-1]


def _renamings(finding: Finding, context: Context, usage: Usage, names: list[str]) -> list[Mend]:
    if not names:
        return []
    subject = names[0]
    used = {each for use in usage.uses for each in prefixes(use.name)} | {each.loaded for each in usage.bindings}
    rules = replacements.known_rules(context.session, [each for each in used if subject in prefixes(each)])
    if not rules and (rule := replacements.hinted_rule(context.session, subject, finding.message)):
        rules = {subject: [rule]}
    return [mend for mend in Renamer(context, usage, rules).mends() if locations.may_run(context, usage, mend.node)]


def _is_own(context: Context, mend: Mend) -> bool:
    return any(f"def {name}(" in source.text for name in mend.names for source in context.project.mentioning(name))
