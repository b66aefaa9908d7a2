"""Finds the release that broke a project since its last green run, and suggests the narrowest pin that it verified.

A repair of the code is better than a pin, and the `drift` family has already been tried.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.core.records import CommandRun
from heal_action.diagnose import environment_faults
from heal_action.edits import dependencies
from heal_action.execute.runner import display
from heal_action.execute.session import Session
from heal_action.project.config_files import lookup
from heal_action.project.dependencies import Declarations, normalised
from heal_action.repair import Basis, Context, Edit, Evidence, Explanation, Finding, Repair, Stage, Tier, repairer
from heal_action.repair.support.environment import release_search
from heal_action.repair.support.environment.release_search import Culprit

ERROR_TYPE = "dependency_release"
MAX_SEARCHES = 3
MAX_LISTED = 10

Changes = dict[str, tuple[str, str]]


@repairer("environment.dependency-release", Stage.SEARCH, tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    failed, policy = context.diagnosis.run_of(finding.command), context.policy
    if not failed or failed.killed or not environment_faults.is_failure(finding) or finding.family == "syntax":
        return
    if not (changes := _changes(finding, failed, context)):
        return
    searches = _searches(context.session)
    for run, cause in searches:
        if run and run.command == failed.command and release_search.passes(run, finding):
            yield Explanation(cause, "Pin an earlier release, or adapt the code to this one.", True, ERROR_TYPE)
    listed = [f"{name} {old} -> {new}" for name, (old, new) in changes.items()][:MAX_LISTED]
    yield Explanation("", evidence="\n".join(["Changed since the last green run:", *listed]))
    # The installers would look for a private package in the public index, where its name may be someone else's.
    has_private_sources = "source" in (context.project.tool_table("poetry") or ())
    if policy.may_install and policy.may_search and not has_private_sources and len(searches) < MAX_SEARCHES:
        declared = Declarations(context.project, with_suggestions=True)
        with tempfile.TemporaryDirectory(prefix="heal-releases-", ignore_cleanup_errors=True) as folder:
            search = release_search.Search(context, finding, failed, Path(folder), declared.index_options)
            culprits = search.culprits(changes)
        cause = " ".join(
            f"It fails with {culprit.name} {changes[culprit.name][1]} and works with {culprit.good}."
            for culprit in culprits
        )
        searches.append((search.run if culprits else None, cause))
        if culprits:
            yield from _pin(culprits, cause, declared, failed, context)


@memoize
def _searches(session: Session) -> list[tuple[CommandRun | None, str]]:
    """The passing run and the cause from each search so far, since one release often fails many tests in many ways."""
    return []


def _changes(finding: Finding, failed: CommandRun, context: Context) -> Changes:
    """Old and new versions. Packages that the failure involves, or that the project declares, come first."""
    command = context.session.redact(display(failed.command))
    green = [report for report in context.history.reports if report.green and report.packages and not report.dry_run]
    same = [report for report in green if any(record.command == command for record in report.commands)]
    if not green:
        return {}
    then, now = (same or green)[-1].packages, context.session.interpreter.packages()
    names = {name for name in then.keys() & now.keys() if then[name] != now[name]} - _from_source(context)
    frames = environment_faults.frames(finding)
    involved = [*(frame.path for frame in frames), "-".join((finding.failure or finding).facts.words)]
    involved += [value.module + " " + value.text for frame in frames for value in frame.values.values()]
    text = normalised(" ".join(involved))
    direct = {declaration.name for declaration in Declarations(context.project).all} if names else set()
    ranked = sorted(names, key=lambda name: (name not in text, name not in direct, name))
    return {name: (then[name], now[name]) for name in ranked}


def _from_source(context: Context) -> set[str]:
    """Packages installed from a folder or a repository. An index may have another under such a name."""
    folders = context.session.interpreter.import_path
    records = [record for folder in folders for record in folder.glob("*.dist-info/direct_url.json")]
    local = [record for record in records if b"archive_info" not in record.read_bytes()]
    names = [record.parent.stem.rpartition("-")[0] for record in local]
    names += lookup(context.project.pyproject, ("tool", "uv", "sources"), dict)
    return set(map(normalised, names))


def _pin(
    culprits: list[Culprit], cause: str, declared: Declarations, failed: CommandRun, context: Context
) -> Iterator[Repair | Explanation]:
    pins = " and ".join(culprit.name + culprit.bound for culprit in culprits)
    advice = f"Require {pins} until the code is adapted."
    try:
        edits = [edit for culprit in culprits for edit in _edits(culprit, declared, context)]
    except UnreadableError as error:
        yield Explanation(f"{cause} {error}", f"Adapt the code, or require {pins}.", True, ERROR_TYPE)
        return
    yield Explanation(cause, advice, error_type=ERROR_TYPE)
    versions = " and ".join(f"{culprit.name} {culprit.good}" for culprit in culprits)
    proof = f"With {versions} in a scratch environment, what failed in `{display(failed.command)}` passes."
    locks = [name for name in ("uv.lock", "poetry.lock") if (context.project.root / name).exists()]
    reason = cause + "".join(f" Update {name} after taking this." for name in locks)
    yield Repair(f"Pin {pins}", reason, Evidence(Basis.GREEN_RUN), tuple(edits), outside_proof=proof)
    yield Explanation(cause, advice, True, ERROR_TYPE)


def _edits(culprit: Culprit, declared: Declarations, context: Context) -> list[Edit]:
    project, interpreter = context.project, context.session.interpreter
    own = [declaration for declaration in declared.of([culprit.name]) if declaration.applies(interpreter.version)]
    if not own:
        return dependencies.add(project, declared, culprit.name, culprit.bound)
    edited = next((declaration for declaration in own if declaration.path.endswith(".in")), own[0])
    allowed = edited.requirement.specifier
    if edited.requirement.url or not allowed.contains(culprit.good, prereleases=True):
        raise UnreadableError(f"{edited.path} asks for `{edited.text}`, and heal does not undo that choice.")
    if not allowed.contains(interpreter.packages()[culprit.name], prereleases=True):
        raise UnreadableError(f"{edited.path} rules that release out already, so install from it again.")
    return dependencies.narrow(project, edited, culprit.bound)
