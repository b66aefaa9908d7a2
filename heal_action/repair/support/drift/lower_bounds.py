"""Raises the lower bound of a package, when repaired code needs a newer release than the project asks for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from heal_action.core.errors import UnreadableError
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import interfaces
from heal_action.diagnose.upgrades.removals import upgrade_of
from heal_action.diagnose.upgrades.suspects import upgrades
from heal_action.edits import dependencies
from heal_action.edits.templates import introduced_names
from heal_action.project import locks
from heal_action.project.dependencies import Declarations
from heal_action.repair import Context, Edit


def needed(context: Context, rules: Sequence[Rule]) -> tuple[list[Edit], str]:
    """The edits, and a sentence for the reader. A lock file would go stale, so with one there is only the sentence."""
    session, project = context.session, context.project
    edits, text = [], ""
    for name in sorted(set(_packages(context, rules))):
        upgrade = upgrades(session)[name]
        old, own = interfaces.old_release(session, upgrade), Declarations(project, project.source).of([name])
        if old and own and all(each.requirement.specifier.contains(old.version, prereleases=True) for each in own):
            text += f" The new code does not work with {old}, so require {name}>={upgrade.new.version}."
            with suppress(UnreadableError):
                if not any(map(locks.LOCK.search, project.files)):
                    edits += dependencies.require(project, own[0], upgrade.new.version)
    return edits, text


def _packages(context: Context, rules: Sequence[Rule]) -> Iterator[str]:
    session = context.session
    yield from (rule.needs for rule in rules if rule.needs)
    for name in {name for rule in rules if rule.new for name in introduced_names(rule.old, rule.new)}:
        if (upgrade := upgrade_of(session, name)) and (old := interfaces.old_release(session, upgrade)):
            yield from [upgrade.new.name] if interfaces.describe(session, old, [name])[name].missing else ()
