"""Replaces a name that Python or a library removed, in the whole project, along with other removed names."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.analysis.imports import is_within
from heal_action.analysis.references import is_assigned
from heal_action.analysis.scopes import scopes_of
from heal_action.core.kinds import NAME_KINDS
from heal_action.core.memo import memoize
from heal_action.diagnose.hints import read_hint
from heal_action.diagnose.removals import lookups, replacements
from heal_action.diagnose.removals.rules import Rule
from heal_action.project.source import Source
from heal_action.repair import Basis, Confidence, Context, Evidence, Explanation, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.drift import locations, upgrade_evidence
from heal_action.repair.support.drift.locations import names_in
from heal_action.repair.support.drift.renaming import Renamer, Rules
from heal_action.repair.support.drift.use_edits import UseEdit, combine

MAX_NAMES_SEARCHED = 10


@repairer("drift.removed-name", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    original = locations.original_failure(finding)
    if finding.kind is Kind.UNDEFINED_NAME:
        applies = bool(original) or not finding.name or _was_built_in(finding.name)
    else:
        applies = finding.kind is Kind.REMOVED_NAME or (bool(finding.failure) and finding.kind in NAME_KINDS)
    if not applies or not (source := locations.source_of(finding, context)):
        return
    # A fallback for an older Python is reached only because the name in its `try` was removed.
    if original and (name := missing_name(original, context, source)) and not replacements.is_python_2(name):
        yield from repairs(original, context, source, name)
    if not (name := missing_name(finding, context, source)):
        return
    proposals = list(repairs(finding, context, source, name))
    yield from proposals
    if advice := replacements.advice(name):
        cause = f"`{name.removeprefix('builtins.')}` was removed, and no replacement is sure to behave the same here."
        yield Explanation(cause, advice.text, final=not advice.installable and not proposals)


def missing_name(finding: Finding, context: Context, source: Source) -> str | None:
    """The part of a dotted name in the finding's statement that the interpreter does not have."""
    session, last = context.session, finding.name.rpartition(".")[2]
    names = [
        name
        for name in locations.names_at(finding, source)
        if (last in name.split(".") if last else name.rpartition(".")[2] in finding.facts.words)
        if _may_be_removed(context, name)
    ]
    lookups.prefetch(session, names)
    missing = (lookups.lookup(session, name).missing for name in names if lookups.is_missing(session, name))
    return next((name for name in missing if last in name.split(".") or not last), None)


def _may_be_removed(context: Context, name: str) -> bool:
    if is_within(name, "builtins"):
        return "." in name and _was_built_in(name.split(".")[1])
    return not lookups.is_shadowed(context.session, name)


def _was_built_in(name: str) -> bool:
    return f"builtins.{name}" in replacements.RULES_BY_NAME or bool(replacements.advice(f"builtins.{name}"))


def repairs(
    finding: Finding, context: Context, source: Source, missing: str, *, is_reached: bool = True
) -> Iterator[Repair]:
    """The widest repair comes first: in old code one failure hides the next, and the rounds are limited."""

    def at_finding(uses: Sequence[UseEdit]) -> list[UseEdit]:
        here = (use for use in uses if locations.is_at(finding, use.source, use.node))
        return [use for use in here if any(is_within(name, missing) for name in use.old_names)]

    with_python_2 = any(replacements.is_python_2(name) for name in names_in(source) if is_within(name, missing))
    uses = _known_edits(context, missing if missing.startswith("builtins.") else "", with_python_2)
    if not at_finding(uses):
        uses = _edits(context, _rules_from_library(finding, context, source, missing), [missing.partition(".")[0]])
    if not (own := at_finding(uses)):
        return
    confidence = own[0].evidence.confidence
    is_from_upgrade = any(rule.reason for rule in own[0].rules)
    # While the tests fail for another reason, they say nothing about a guess.
    if confidence is Confidence.GUESS and is_from_upgrade and context.diagnosis.failures and not finding.failure:
        return
    as_confident = [
        use
        for use in uses
        if use.evidence.confidence in (confidence, Confidence.SURE) or confidence is Confidence.GUESS
    ]
    same_name = [use for use in as_confident if use.old_names & own[0].old_names]
    if (
        confidence is Confidence.GUESS and is_from_upgrade
    ):  # One import may hide the next, and a guess must cure a test.
        yield combine(context, as_confident, "The installed packages do not have the old names.")
    widest = as_confident if confidence is Confidence.SURE else same_name
    statement = [use for use in widest if locations.is_at(finding, use.source, use.node)]
    groups = [[use for use in widest if use.source is source], statement, own]
    if finding.failure or is_from_upgrade or context.project.scope.everything:
        # The judge may refuse a rewritten call in a test, which must not hold up the rest.
        groups[:0] = [widest, [use for use in widest if use in statement or not use.rewrites_test_call], same_name]
    caveat = "an import may be what is missing" if _is_imported_elsewhere(context, missing) else ""
    at_best = Evidence(Basis.DOCUMENTED, broken=is_reached, caveat=caveat)
    for group in {frozenset(group): group for group in groups}.values():
        noun = "names" if len({name for use in group for name in use.old_names}) > 1 else "name"
        yield combine(context, group, f"The project's Python does not have the old {noun}, and has the new.", at_best)


def _is_imported_elsewhere(context: Context, name: str) -> bool:
    """Projects that also run on Python 2 define `unicode` and its like, and then an import is what is missing."""
    bare = name.removeprefix("builtins.")
    sources = context.project.mentioning(bare) if bare != name else ()
    return any(other.local == bare and other.is_from for source in sources for other in scopes_of(source).imports)


@memoize
def _known_edits(context: Context, failing_builtin: str, with_python_2: bool) -> list[UseEdit]:
    """Python 2 names in a project that otherwise runs are dead code, so they wait until one of them fails."""
    session, words = context.session, [*replacements.PACKAGES]
    if with_python_2:
        words += [name.partition(".")[2] for name in replacements.RULES_BY_NAME if name.startswith("builtins.")]
    used = {name for source in locations.editable_sources(context, words) for name in names_in(source)}
    names = [
        name
        for name in used
        if replacements.may_have_rule(name) or name in ("imp", "pkg_resources")
        if with_python_2 or not replacements.is_python_2(name)
        if name == failing_builtin or not _is_imported_elsewhere(context, name)
        if not lookups.is_shadowed(session, name)
    ]
    lookups.prefetch(session, names)
    removed = [name for name in names if lookups.is_missing(session, name) and _is_removal(context, name)]
    rules: dict[str, Sequence[Rule]] = dict.fromkeys(removed, ()) | upgrade_evidence.name_rules(context)
    # What the old release did is exact. Its advice leaves out details that a table has.
    exact = {name for name, found in rules.items() if found and found[0].basis is Basis.SAME_DEFINITION}
    rules |= replacements.known_rules(session, set(removed) - exact)
    return _edits(context, rules, [*words, *(name.partition(".")[0] for name in rules)])


def _is_removal(context: Context, name: str) -> bool:
    """A library that is not installed has removed nothing."""
    missing = lookups.lookup(context.session, name).missing
    is_listed = missing in replacements.RULES_BY_NAME or bool(replacements.advice(name))
    return "." in missing or is_listed or replacements.is_python_2(name)


def _rules_from_library(finding: Finding, context: Context, source: Source, missing: str) -> Rules:
    """For a name that no table lists. If a whole package is missing, that is a matter of dependencies."""
    session = context.session
    if "." not in missing or missing.startswith("builtins.") or replacements.advice(missing):
        return {}
    hint = read_hint(f"{finding.message}\n{lookups.lookup(session, missing).error}")
    if rule := replacements.rule_from_hint(session, missing, hint):
        return {missing: [rule]}
    names = [missing]
    if finding.kind is Kind.MISSING_MODULE:
        names = sorted(name for name in names_in(source) if name.rpartition(".")[0] == missing)[:MAX_NAMES_SEARCHED]
    rules = (rule for name in names if (rule := replacements.rule_from_search(session, name)))
    # Where the library says what to do instead, a namesake is hardly it.
    has_advice = bool(hint.choices) or upgrade_evidence.has_advice(finding, context)
    return {rule.name: [rule._replace(likely=not has_advice)] for rule in rules}


def _edits(context: Context, rules: Rules, words: Sequence[str]) -> list[UseEdit]:
    sources = locations.editable_sources(context, words) if rules else ()
    return [use for source in sources for use in Renamer(context, source, rules).use_edits() if not _is_defined(use)]


def _is_defined(use: UseEdit) -> bool:
    """Whether the file sets the name itself, or may get it from an `import *`."""
    scopes = scopes_of(use.source)
    if isinstance(use.node, ast.Name) and not scopes.lookup(use.node, use.node.id):
        return "*" in scopes.bindings()
    return any(is_assigned(use.source, name) for name in use.old_names)
