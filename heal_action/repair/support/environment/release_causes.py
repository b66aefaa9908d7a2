"""Which upgrades a failure is proved to come from. One search serves all the failures that it explains."""

from collections.abc import Iterator

from heal_action.core.memo import memoize
from heal_action.diagnose import environment_faults
from heal_action.diagnose.upgrades.suspects import Upgrade, involved, upgrades
from heal_action.execute.releases import downloads
from heal_action.execute.session import Session
from heal_action.project.dependencies import Declarations
from heal_action.repair import Context, Explanation, Finding
from heal_action.repair.support.drift.upgrade_evidence import old_warnings
from heal_action.repair.support.environment.release_search import Search, passes

ERROR_TYPE = "dependency_release"
MAX_SEARCHES = 3
MAX_LISTED = 10


@memoize
def _searches(session: Session) -> list[Search]:
    return []


def search_for(finding: Finding, context: Context) -> Search | None:
    """The search that found the finding to go away with earlier releases."""
    session, failed = context.session, context.diagnosis.run_of(finding.command)
    if not failed or failed.killed or finding.is_syntax_error or not upgrades(session):
        return None
    searches = _searches(session)
    earlier = [search for search in searches if search.failed.command == failed.command]
    if found := next((each for each in earlier if each.run and passes(each.run, finding)), None):
        return found
    is_new = not any(search.has_tried(finding) for search in earlier)
    if not (is_new and session.policy.may_download and len(searches) < MAX_SEARCHES):
        return None
    searches.append(search := Search(context, finding, failed, _likeliest_first(finding, context)))
    if not search.run:
        return None
    old_warnings(session).extend(search.run.warnings)
    session.log.note("diagnose", f"An upgrade broke the project. {search.cause}")
    return search


def unproved(context: Context) -> Iterator[Explanation]:
    """The suspects, and what kept heal from trying them."""
    known = upgrades(context.session)
    for seen in dict.fromkeys(upgrade.seen for upgrade in known.values()):
        listed = [str(upgrade) for upgrade in known.values() if upgrade.seen == seen]
        more = [f"and {len(listed) - MAX_LISTED} more"] * (len(listed) > MAX_LISTED)
        yield Explanation("", evidence="\n".join([f"Changed {seen}:", *listed[:MAX_LISTED], *more]))
    store = downloads(context.session)
    for name in known:
        if problem := store.problems.get(name) or store.obstacle(name):
            yield Explanation("", evidence=f"The earlier release was not tried. {problem}")
            return


def _likeliest_first(finding: Finding, context: Context) -> list[Upgrade]:
    """Packages that the failure involves or names, and then those that the project declares."""
    session = context.session
    near = {each.name for each in involved(session, finding.failure)} if finding.failure else set()
    near |= {finding.source} if not environment_faults.is_failure(finding) else set(finding.facts.words)
    direct = {declaration.name for declaration in Declarations(context.project).all}
    known = upgrades(session)
    return [known[name] for name in sorted(known, key=lambda name: (name not in near, name not in direct, name))]
