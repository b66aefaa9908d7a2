"""Gathers what the project and its runs show of each removal, and asks what replaces it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from heal_action.analysis.references import qualified_names
from heal_action.core.memo import memoize
from heal_action.core.records import Command, RunWarning, Value
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import keywords, migrations, receivers, removals, removed_uses
from heal_action.diagnose.upgrades.interfaces import older_releases
from heal_action.diagnose.upgrades.migrations import Migration, Seen
from heal_action.diagnose.upgrades.removals import POSITIONAL, Removal, Use
from heal_action.diagnose.upgrades.suspects import upgrades
from heal_action.execute.releases import Release
from heal_action.execute.session import Session
from heal_action.repair import Context, Finding
from heal_action.repair.support.drift import locations

MAX_PLACES = 5


@memoize
def old_warnings(session: Session) -> list[RunWarning]:
    """From runs with the releases from before an upgrade. The search for the cause adds them."""
    return []


def warnings_at(finding: Finding, context: Context) -> list[str]:
    """What the old releases warned of in the finding's statement."""
    source = locations.source_of(finding, context) if old_warnings(context.session) else None
    lines = {node.lineno for node in locations.nodes_at(finding, source)} if source else set()
    texts = {source.line(line) for line in lines} if source else set()
    # Repairs may have moved the lines since.
    return [
        warning.message
        for warning in old_warnings(context.session)
        if warning.path == finding.path and context.project.original(warning.path).line(warning.line) in texts
    ]


def removals_at(finding: Finding, context: Context) -> list[tuple[Removal, Use]]:
    """In the finding's statement. What a failure shows comes first, since it knows the receiver's class."""
    session, source = context.session, locations.source_of(finding, context)
    if not (source and upgrades(session)):
        return []
    nodes = locations.nodes_at(finding, source)
    found = list(removals.in_failure(session, finding.failure, source, nodes)) if finding.failure else []
    known = ((removal, use) for removal, uses in removed_uses.removed(session).items() for use in uses)
    found += [(removal, use) for removal, use in known if locations.is_at(finding, *use)]
    return [(removal, use) for removal, use in found if finding.failure or removal.word == finding.name]


def uses_like(context: Context, removal: Removal, use: Use) -> tuple[list[Use], list[Use]]:
    """Those that surely need the same change, and those that only may."""

    def is_affected(other: Use) -> bool:
        if not (removal.keyword and use.call):
            return True
        if removal.keyword == POSITIONAL:
            return bool(other.call and len(other.call.args) >= len(use.call.args))
        return any(each.arg == removal.keyword for each in (other.call.keywords if other.call else ()))

    if not removal.is_member:
        return list(filter(is_affected, _uses_of_name(context, removal.name))), []
    return receivers.divided(context.session, removal, use, is_affected)


def mention(context: Context, doubtful: Sequence[Use], change: str) -> None:
    """Uses that a repair leaves alone keep the verdict from being healthy."""
    if places := ", ".join(f"{source.path}:{node.lineno}" for source, node in doubtful[:MAX_PLACES]):
        cause = f"{change}, and nothing shows whose object is used at {places}"
        context.session.not_checked("the upgrade", cause, "Look at it, or annotate the object's type.")


def _uses_of_name(context: Context, name: str) -> Iterator[Use]:
    for source in receivers.sources(context.session):
        yield from (Use(source, node) for node, other in qualified_names(source).items() if other == name)


@memoize
def migration(context: Context, removal: Removal, uses: tuple[Use, ...]) -> Migration:
    session, failures = context.session, context.diagnosis.failures
    word, work_out = re.compile(rf"\b{removal.word}\b"), keywords.of if removal.keyword else migrations.of
    failing = [finding for finding in failures if word.search(finding.message)]
    owners = (each.failure.owner for each in failing if each.failure and each.failure.owner)
    seen = Seen([use.call for use in uses if use.call], (), bool(failing), next(owners, Value("")).attributes)

    def by(warnings: Iterable[RunWarning]) -> Migration:
        texts = dict.fromkeys([*(each.message for each in failing), *(each.message for each in warnings)])
        return work_out(session, removal, seen._replace(messages=list(filter(word.search, texts))))

    found = by([*old_warnings(session), *(each for run in context.diagnosis.runs for each in run.warnings)])
    if found.rules or found.quotes or not (failing and (command := failing[0].command) and command.repeatable):
        return found
    # A warning may be put together as it is given, so that only a run shows it.
    for release in islice(older_releases(session, removal.upgrade), 1, None):
        found = by(_warnings_with(context, command, failing[0].tests, release))
        if found.rules or found.quotes:
            break
    return found


@memoize
def _warnings_with(
    context: Context, command: Command, tests: tuple[str, ...], release: Release
) -> Sequence[RunWarning]:
    return context.runner.run(command, tests or None, overlay=[release.folder]).warnings


def has_advice(finding: Finding, context: Context) -> bool:
    return any(migration(context, removal, (use,)).quotes for removal, use in removals_at(finding, context))


def name_rules(context: Context) -> dict[str, Sequence[Rule]]:
    """For every dotted name that the project uses and an upgrade removed."""
    gone = removed_uses.gone_names(context.session) if upgrades(context.session) else []
    return {each.name: migration(context, each, tuple(_uses_of_name(context, each.name))).rules for each in gone}
