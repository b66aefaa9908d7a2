"""Finds the release that broke a project since its last green run, and suggests the narrowest pin that it verified.

A repair of the code is better than a pin, and the `drift` family has had its turn by now.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from heal_action.core.errors import UnreadableError
from heal_action.core.records import CommandRun, Confidence, Edit, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.execute.runner import display
from heal_action.execute.session import Session
from heal_action.repair import Stage, Tier, repairer
from heal_action.repair.support.environment import declaring, distributions, failure_types, release_search
from heal_action.repair.support.environment.declarations import Declarations, lookup
from heal_action.repair.support.environment.release_search import Culprit
from heal_action.repair.support.environment.scratch import Scratch

KIND = "dependency_release"
MOST_SEARCHES = 3
MOST_LISTED = 10

Changes = dict[str, tuple[str, str]]
# One release usually fails many tests in many ways, so a run's searches are kept for its other findings.
_searches: WeakKeyDictionary[Session, list[tuple[CommandRun | None, str]]] = WeakKeyDictionary()


@repairer("environment.dependency-release", Stage.SEARCH, tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    failed, policy = context.diagnosis.run_of(finding.command), context.policy
    if not failed or failed.killed or not failure_types.is_failure(finding) or finding.family == "syntax":
        return
    if not (changes := _changes(finding, failed, context)):
        return
    searches = _searches.setdefault(context.session, [])
    for run, cause in searches:
        if run and run.command == failed.command and release_search.cures(run, finding):
            yield Explanation(cause, "Hold that release back, or adapt the code to it.", True, KIND)
    listed = [f"{name} {old} -> {new}" for name, (old, new) in changes.items()][:MOST_LISTED]
    yield Explanation("", evidence="\n".join(["Changed since the last green run:", *listed]))
    # The installers would look for a private package in the public index, where its name may be a stranger's.
    has_private_sources = "source" in (context.project.tool_table("poetry") or ())
    if policy.may_install and policy.may_search and not has_private_sources and len(searches) < MOST_SEARCHES:
        declared = Declarations(context.project, with_suggestions=True)
        with tempfile.TemporaryDirectory(prefix="heal-releases-", ignore_cleanup_errors=True) as folder:
            scratch = Scratch(context.session, Path(folder), declared.index_options)
            search = release_search.Search(context, finding, failed, scratch)
            culprits = search.culprits(changes)
        cause = " ".join(
            f"It fails with {each.name} {changes[each.name][1]} and works with {each.good}." for each in culprits
        )
        searches.append((search.run if culprits else None, cause))
        if culprits:
            yield from _pin(culprits, cause, declared, failed, context)


def _changes(finding: Finding, failed: CommandRun, context: Context) -> Changes:
    """Those that the failure passed through, or that the project declares, come first."""
    command = context.session.redact(display(failed.command))
    greens = [report for report in context.history.reports if report.green and report.packages and not report.dry_run]
    same = [report for report in greens if any(each.command == command for each in report.commands)]
    if not greens:
        return {}
    then, now = (same or greens)[-1].packages, context.session.interpreter.packages()
    names = {name for name in then.keys() & now.keys() if then[name] != now[name]} - _from_source(context)
    frames = [frame for link in failure_types.chain(finding.failure) for frame in link.frames]
    scene = [*(frame.path for frame in frames), finding.message]
    scene += [value.module + " " + value.text for frame in frames for value in frame.values.values()]
    text = distributions.normalised(" ".join(scene))
    direct = {each.name for each in Declarations(context.project).all} if names else set()
    ranked = sorted(names, key=lambda name: (name not in text, name not in direct, name))
    return {name: (then[name], now[name]) for name in ranked}


def _from_source(context: Context) -> set[str]:
    """Packages installed from a folder or a repository. What an index has under such a name may be a stranger's."""
    folders = context.session.interpreter.import_path
    records = [record for folder in folders for record in folder.glob("*.dist-info/direct_url.json")]
    local = [record for record in records if b"archive_info" not in record.read_bytes()]
    names = [record.parent.stem.rpartition("-")[0] for record in local]
    names += lookup(context.project.pyproject, ("tool", "uv", "sources"), dict)
    return set(map(distributions.normalised, names))


def _pin(
    culprits: list[Culprit], cause: str, declared: Declarations, failed: CommandRun, context: Context
) -> Iterator[Repair | Explanation]:
    pins = " and ".join(each.name + each.bound for each in culprits)
    advice = f"Require {pins} until the code is adapted."
    try:
        edits = [edit for culprit in culprits for edit in _edits(culprit, declared, context)]
    except UnreadableError as error:
        yield Explanation(f"{cause} {error}", f"Adapt the code, or require {pins}.", True, KIND)
        return
    yield Explanation(cause, advice, error_type=KIND)
    versions = " and ".join(f"{each.name} {each.good}" for each in culprits)
    proof = f"With {versions} in a scratch environment, what failed in `{display(failed.command)}` passes."
    locks = [name for name in ("uv.lock", "poetry.lock") if (context.project.root / name).exists()]
    reason = cause + "".join(f" Update {name} after taking this." for name in locks)
    yield Repair(f"Pin {pins}", reason, Confidence.GUESS, tuple(edits), outside_proof=proof)
    yield Explanation(cause, advice, True, KIND)


def _edits(culprit: Culprit, declared: Declarations, context: Context) -> list[Edit]:
    project, interpreter = context.project, context.session.interpreter
    own = [each for each in declared.of([culprit.name]) if each.applies(interpreter.version)]
    if not own:
        return declaring.add(project, declared, culprit.name, culprit.bound)
    by_hand = next((each for each in own if each.path.endswith(".in")), own[0])
    allowed = by_hand.requirement.specifier
    if by_hand.requirement.url or not allowed.contains(culprit.good, prereleases=True):
        raise UnreadableError(f"{by_hand.path} asks for `{by_hand.text}`, and heal does not undo that choice.")
    if not allowed.contains(interpreter.packages()[culprit.name], prereleases=True):
        raise UnreadableError(f"{by_hand.path} rules that release out already, so install from it again.")
    return declaring.narrow(project, by_hand, culprit.bound)
