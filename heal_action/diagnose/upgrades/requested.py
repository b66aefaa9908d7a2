"""For `heal upgrade`: the requirements and locks that do not yet ask for the releases that are being tried."""

from collections.abc import Iterator

from heal_action.core.errors import UnreadableError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.memo import memoize
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.upgrades.suspects import upgrades
from heal_action.edits import dependencies
from heal_action.execute.releases import Release
from heal_action.execute.session import Session
from heal_action.project.dependencies import Declarations


@memoize
def requested(session: Session) -> list[Release]:
    return []


def findings(session: Session) -> list[Finding]:
    """One for each package, with the edits as its fix."""
    return list(_findings(session)) if requested(session) else []


def _findings(session: Session) -> Iterator[Finding]:
    project = session.project
    declared = Declarations(project, project.source)
    for release in dict.fromkeys([*requested(session), *(each.new for each in upgrades(session).values())]):
        edits = []
        for each in (each for each in declared.of([release.name]) if each.applies(session.interpreter.version)):
            # What came along with the upgrade needs only to be allowed.
            if release in requested(session) or not each.requirement.specifier.contains(release.version):
                try:
                    edits += dependencies.require(project, each, release.version)
                except UnreadableError as error:
                    session.log.note("diagnose", f"{error} Make it ask for {release}.")
        if edits := [each for each in edits if project.source(each.path).text[each.start : each.end] != each.text]:
            path, line = edits[0].path, project.source(edits[0].path).position(edits[0].start)[0]
            message, facts = f"{path} does not require {release}", Facts(package=release.name)
            yield Finding(
                "upgrades",
                "OldRequirement",
                message,
                Severity.MEDIUM,
                "environment",
                path,
                line,
                name=release.name,
                fix=tuple(edits),
                kind=Kind.OLD_REQUIREMENT,
                facts=facts,
            )
