"""Replaces a name that Python or a library removed, in the whole project, and the others that went with it."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from heal_action.core.records import Confidence, Explanation, Finding, Repair
from heal_action.diagnose import failures
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals import live, static
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.removals.usage import Usage, prefixes, usage_of, within
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift import locations, replacements
from heal_action.repair.support.drift.renaming import Renamer
from heal_action.repair.support.drift.use_edits import Mend, as_good_as, editable, repair, weakest

Rules = Mapping[str, Sequence[Rule]]


@repairer("drift.removed-name", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    is_about_a_name = finding.code in (*failures.NAME_ERRORS, "F821") or finding.source == static.SOURCE
    if finding.code in ("F821", "NameError") and finding.name and not _was_built_in(finding.name):
        is_about_a_name = bool(locations.first_try(finding))
    if not is_about_a_name or not (usage := locations.usage_at(finding, context)):
        return
    # A fallback for an older Python fails only because what it backs up was removed.
    first_try = locations.first_try(finding)
    if first_try and (gone := culprit(first_try, context, usage)) and not replacements.is_python_2(gone):
        yield from repairs(first_try, context, usage, gone)
    if not (gone := culprit(finding, context, usage)):
        return
    proposals = list(repairs(finding, context, usage, gone))
    yield from proposals
    if advice := replacements.advice(gone):
        cause = f"`{gone.removeprefix('builtins.')}` was removed, and no replacement is sure to behave the same here."
        yield Explanation(cause, advice.text, final=not advice.installable and not proposals)


def culprit(finding: Finding, context: Context, usage: Usage) -> str | None:
    """The part of a name on the finding's line that the interpreter does not have."""
    session = context.session
    names = [each.loaded for each in usage.bindings if locations.is_at(finding, usage, each.statement)]
    names += [use.name for use in usage.uses if locations.is_at(finding, usage, use.root)]
    last = finding.name.rpartition(".")[2]
    names = [
        name
        for name in names
        if name[0] != "." and (last in name.split(".") or (not last and name.rpartition(".")[2] in finding.message))
        if _is_removable(name, context, usage)
    ]
    live.look(session, names)
    missing = (live.sighting(session, name).missing for name in names if live.is_gone(session, name))
    return next((name for name in missing if last in name.split(".") or not last), None)


def _is_removable(name: str, context: Context, usage: Usage) -> bool:
    top = name.partition(".")[0]
    if top != "builtins":
        return not live.is_shadowed(context.session, top)
    return "." in name and _was_built_in(name.split(".")[1])


def _was_built_in(name: str) -> bool:
    return f"builtins.{name}" in replacements.LISTED or bool(replacements.advice(f"builtins.{name}"))


def repairs(
    finding: Finding, context: Context, usage: Usage, gone: str, at_best: Confidence = Confidence.SURE
) -> Iterator[Repair]:
    """The widest first: an old code base hides one failure behind the next, and rounds are few."""
    names = {name for name in _mentioned(usage) if within(name, gone)}
    with_python_2 = any(map(replacements.is_python_2, names))
    known = _known_mends(context, gone if gone.startswith("builtins.") else "", with_python_2)
    own = [mend for mend in known if _repairs(mend, finding, gone)]
    if not own:
        known = _mends(context, _learned(finding, context, usage, gone), [gone.partition(".")[0]])
        own = [mend for mend in known if _repairs(mend, finding, gone)]
    if not own:
        return
    confidence = own[0].confidence
    at_best = weakest([at_best, Confidence.LIKELY]) if _may_be_an_import(context, gone) else at_best
    alike = [mend for mend in as_good_as(known, confidence) if mend.names & own[0].names]
    widest = as_good_as(known, confidence) if confidence is Confidence.SURE else alike
    statement = [mend for mend in widest if locations.is_at(finding, mend.usage, mend.node)]
    circles = [[mend for mend in widest if mend.usage.source is usage.source], statement, own]
    if finding.failure or context.project.scope.everything:
        # The judge may refuse a rewritten call in a test, which must not hold up the rest.
        circles[:0] = [widest, [mend for mend in widest if mend in statement or not mend.reshapes_a_test], alike]
    evidence = "The project's Python does not have the old {}, and has the new."
    for mends in {frozenset(circle): circle for circle in circles}.values():
        several = len({name for mend in mends for name in mend.names}) > 1
        yield repair(context, mends, evidence.format("names" if several else "name"), at_best)


def _repairs(mend: Mend, finding: Finding, gone: str) -> bool:
    return locations.is_at(finding, mend.usage, mend.node) and any(within(name, gone) for name in mend.names)


def _may_be_an_import(context: Context, gone: str) -> bool:
    """Projects that run on both Pythons define `unicode` and its like, and then it is an import that is missing."""
    name = gone.removeprefix("builtins.")
    usages = map(usage_of, context.project.mentioning(name)) if name != gone else ()
    return any(each.local == name and each.is_from for usage in usages for each in usage.bindings)


def _mentioned(usage: Usage) -> set[str]:
    names = {*(each.loaded for each in usage.bindings), *(use.name for use in usage.uses)}
    return {each for name in names if name[0] != "." for each in prefixes(name)}


@lru_cache(maxsize=4)
def _known_mends(context: Context, builtin: str, with_python_2: bool) -> list[Mend]:
    """Python 2 names in a project that otherwise runs are dead code, so they wait until one of them fails."""
    session = context.session
    words = [*replacements.PACKAGES]
    if with_python_2:
        words += [name.removeprefix("builtins.") for name in replacements.LISTED if name.startswith("builtins.")]
    names = {name for source in editable(context, words) for name in _mentioned(usage_of(source))}
    shadowed = {top for top in {name.partition(".")[0] for name in names} if live.is_shadowed(session, top)}
    names = {
        name
        for name in names
        if name.partition(".")[0] not in shadowed and (replacements.is_known(name) or name in ("imp", "pkg_resources"))
        if with_python_2 or not replacements.is_python_2(name)
        if name == builtin or not (name.startswith("builtins.") and _may_be_an_import(context, name))
    }
    live.look(session, names)
    gone = [name for name in names if live.is_gone(session, name) and _is_removal(context, name)]
    return _mends(context, dict.fromkeys(gone, ()) | replacements.known_rules(session, gone), words)


def _is_removal(context: Context, name: str) -> bool:
    """A library that is not installed has removed nothing."""
    missing = live.sighting(context.session, name).missing
    return (
        "." in missing
        or replacements.is_python_2(name)
        or missing in replacements.LISTED
        or bool(replacements.advice(name))
    )


def _learned(finding: Finding, context: Context, usage: Usage, gone: str) -> Rules:
    """For a library that no table lists. A whole package that is missing is a matter of dependencies."""
    session = context.session
    if "." not in gone or gone.startswith("builtins.") or replacements.advice(gone):
        return {}
    if rule := replacements.hinted_rule(session, gone, f"{finding.message}\n{live.sighting(session, gone).message}"):
        return {gone: [rule]}
    if finding.code != "ModuleNotFoundError":
        wanted = [gone]
    else:
        wanted = [name for name in sorted(_mentioned(usage)) if name.rpartition(".")[0] == gone]
    return {name: [found] for name in wanted[:10] if (found := replacements.searched_rule(session, name))}


def _mends(context: Context, rules: Rules, words: Sequence[str]) -> list[Mend]:
    usages = [usage_of(source) for source in editable(context, words)] if rules else []
    return [
        mend
        for usage in usages
        for mend in Renamer(context, usage, rules).mends()
        if locations.may_run(context, usage, mend.node) and not _is_provided(mend)
    ]


def _is_provided(mend: Mend) -> bool:
    """By the file itself, or perhaps by its `import *`."""
    usage = mend.usage
    if isinstance(mend.node, ast.Name) and not usage.lookup(mend.node.id, mend.node):
        return any(each.alias.name == "*" for each in usage.bindings)
    return any(static.is_supplied(usage, name) for name in mend.names)
