"""Suggests the replacement for what a deprecation warning names."""

from collections.abc import Iterator

from heal_action.analysis.imports import is_within
from heal_action.analysis.references import prefixes
from heal_action.diagnose.hints import Hint, read_hint
from heal_action.diagnose.removals import lookups, replacements
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Evidence, Finding, Kind, Repair, Stage, Tier, repairer
from heal_action.repair.drift import changed_call, message_hint
from heal_action.repair.support.drift import locations
from heal_action.repair.support.drift.renaming import Renamer
from heal_action.repair.support.drift.use_edits import UseEdit, combine


@repairer("drift.deprecation", Stage.IMPROVE, tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not _is_warning(finding) or not (own := edits_at(finding, context)):
        return
    # Each suggestion costs a round and a run, so one suggestion covers every line with this warning.
    repeats = [other for other in context.diagnosis.findings if _is_warning(other) and other.facts == finding.facts]
    uses = {(use.node, use.edits): use for warning in repeats for use in edits_at(warning, context)}
    evidence = f"The run warns “{read_hint(finding.message).quote}”."
    yield combine(context, list(uses.values()), evidence, Evidence(Basis.LIBRARY_MESSAGE, broken=False))
    if len(uses) > len(own):
        yield combine(context, own, evidence, Evidence(Basis.LIBRARY_MESSAGE, broken=False))


def _is_warning(finding: Finding) -> bool:
    return finding.kind is Kind.DEPRECATION and not finding.failure


def edits_at(finding: Finding, context: Context) -> list[UseEdit]:
    if not (source := locations.source_of(finding, context)):
        return []
    hint = read_hint(finding.message)
    used = {prefix for name in locations.names_at(finding, source) for prefix in prefixes(name)}
    named = sorted(name for name in used if name.rpartition(".")[2] in hint.subjects)
    named = [name for name in named if not name.startswith("builtins.")]
    if named and all(lookups.is_shadowed(context.session, name) for name in named):
        return []  # A project tests what it deprecates.
    return (
        changed_call.edits_at(finding, context, source)
        or (_renames(context, source, max(named, key=len), hint) if named else [])
        or [use for use in message_hint.edits_at(finding, source, hint) if not _is_defined_in_project(context, use)]
    )


def _renames(context: Context, source: Source, deprecated: str, hint: Hint) -> list[UseEdit]:
    names = [name for name in locations.names_in(source) if is_within(name, deprecated)]
    rules = replacements.known_rules(context.session, names)
    if not rules and (rule := replacements.rule_from_hint(context.session, deprecated, hint)):
        rules = {deprecated: [rule]}
    return list(Renamer(context, source, rules).use_edits())


def _is_defined_in_project(context: Context, use: UseEdit) -> bool:
    return any(f"def {name}(" in source.text for name in use.old_names for source in context.project.mentioning(name))
