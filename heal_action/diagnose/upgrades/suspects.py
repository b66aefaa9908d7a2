"""Which packages were upgraded: by the change, since the last green run, or by their release dates."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from heal_action.core.memo import memoize
from heal_action.core.records import CommandRun, Failure
from heal_action.execute.interpreter import records_in, version_of
from heal_action.execute.releases import Release, installed
from heal_action.execute.runner import display
from heal_action.execute.session import Session
from heal_action.project import locks
from heal_action.project.dependencies import LISTS_VERSIONS, Declarations, install_advice
from heal_action.state.repair_history import RepairHistory

MAX_DATES_ASKED = 25
MAX_FAILURES_READ = 20


class Upgrade(NamedTuple):
    new: Release
    """What is installed."""
    old: str
    """The versions from before, such as `==1.4` or `<2`."""
    seen: str
    """How heal knows: "by this change"."""

    @property
    def is_wanted(self) -> bool:
        return self.seen.startswith("by ")

    def __str__(self) -> str:
        return f"{self.new.name} {self.old.removeprefix('==')} -> {self.new.version}"


@memoize
def upgrades(session: Session) -> dict[str, Upgrade]:
    """By distribution. `identify` fills it in."""
    return {}


@memoize
def wanted(session: Session) -> tuple[Upgrade, ...]:
    """Those that the user made, or asks for."""
    return *_in_overlay(session), *_in_the_change(session)


def identify(session: Session, runs: Sequence[CommandRun]) -> bool:
    known, failed = upgrades(session), [run for run in runs if not run.ok]
    found = list(wanted(session))
    green = [_last_green(session, run) for run in failed]
    found += [upgrade for packages in green for upgrade in _since(session, packages)]
    if failed and not found and not any(green) and session.policy.may_download:
        found += _by_date(session, [each for run in failed for each in run.failures.values()][:MAX_FAILURES_READ])
    for upgrade in found:
        known.setdefault(upgrade.new.name, upgrade)
    return bool(known)


def involved(session: Session, failure: Failure) -> list[Release]:
    """The installed releases that raised a failure, or whose objects its statement uses."""
    values = [*filter(None, [failure.owner]), *(failure.place.values.values() if failure.place else ())]
    modules = [failure.name] * (failure.exception == "ModuleNotFoundError")
    modules += [name for value in values for name in (value.module, value.text if value.type != "str" else "")]
    tops = {name.partition(".")[0] for name in modules}
    # Before the project's first frame there is only the test runner.
    start = next((at for at, frame in enumerate(failure.frames) if frame.in_project), 0)
    paths = [frame.path.replace("\\", "/") for frame in failure.frames[start:]]

    def has_a_frame(release: Release) -> bool:
        folders = tuple(f"{release.folder.as_posix()}/{top}{end}" for top in release.modules for end in "/.")
        return any(path.startswith(folders) for path in paths)

    found = [release for release in installed(session).values() if release.modules & tops or has_a_frame(release)]
    return list(dict.fromkeys([*found, *(involved(session, failure.cause) if failure.cause else ())]))


def _in_overlay(session: Session) -> Iterator[Upgrade]:
    python = session.interpreter
    beneath = records_in([folder for folder in python.import_path if folder not in python.overlay])
    for name in records_in(python.overlay).keys() & beneath.keys():
        if (old := version_of(beneath[name])) != installed(session)[name].version:
            yield Upgrade(installed(session)[name], f"=={old}", "by this command")


def _in_the_change(session: Session) -> Iterator[Upgrade]:
    project = session.project
    paths = [change.new for change in project.changes if change.new and LISTS_VERSIONS.search(change.new)]
    allowed: list[tuple[str, list[str], list[str]]] = []
    for path in filter(locks.LOCK.search, paths):
        was, now = locks.versions(project.base_source(path)), locks.versions(project.readable(path))
        allowed += [(name, _pins(was[name]), _pins(now[name])) for name in sorted(was.keys() & now.keys())]
    if paths:
        before, after = _declared(session, Declarations(project, project.base_source)), _declared(session, None)
        allowed += [(name, [before[name]], [after[name]]) for name in sorted(before.keys() & after.keys())]
    for name, old, new in allowed:
        if old == new or not (release := installed(session).get(name)):
            continue
        if not _allows(old, release):
            yield Upgrade(release, old[-1], "by this change")
        elif not _allows(new, release):
            cause = f"the change asks for {name}{new[-1]}, but {release.version} is installed"
            session.not_checked("the upgrade", cause, install_advice(project, "it"))


def _declared(session: Session, declared: Declarations | None) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for each in (declared or Declarations(session.project)).all:
        if each.applies(session.interpreter.version):
            found.setdefault(each.name, []).extend(map(str, each.requirement.specifier))
    return {name: ",".join(sorted(set(clauses))) for name, clauses in found.items()}


def _pins(versions: set[str]) -> list[str]:
    from packaging.version import InvalidVersion, Version

    with suppress(InvalidVersion):
        return [f"=={version}" for version in sorted(versions, key=Version)]
    return [""]


def _allows(alternatives: Sequence[str], release: Release) -> bool:
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version

    with suppress(ValueError):
        return any(SpecifierSet(each).contains(Version(release.version), prereleases=True) for each in alternatives)
    return True


def _last_green(session: Session, run: CommandRun) -> dict[str, str]:
    """What was installed then."""
    command, reports = (
        session.redact(display(run.command)),
        RepairHistory(session.state, session.project.prefix).reports,
    )
    green = [report for report in reports if report.green and report.packages and not report.dry_run]
    same = [report for report in green if any(record.command == command for record in report.commands)]
    return (same or green)[-1].packages if green else {}


def _since(session: Session, packages: dict[str, str]) -> Iterator[Upgrade]:
    for name, release in sorted(installed(session).items()):
        if packages.get(name, release.version) != release.version:
            yield Upgrade(release, f"=={packages[name]}", "since the last green run")


def _by_date(session: Session, failures: Sequence[Failure]) -> list[Upgrade]:
    """Code was green on the day it was committed, so a release that came later is a suspect."""
    project = session.project
    changed = {change.new for change in project.changes if change.new and change.new.endswith(".py")}
    others = [each for each in failures if changed.isdisjoint(frame.path for frame in each.frames)]
    if not (project.git and project.git_changes and project.git_changes.base) or (changed and not others):
        return []
    places = sorted({project.prefix + each.place.path for each in others if each.place})
    # The last commit may have been red already, but hardly the one that wrote the failing code.
    for paths in ([], places) if places else ([],):
        stamp = int(project.git.query("log", "-1", "--format=%ct", project.git_changes.base, "--", *paths) or 0)
        # What was installed by then had come out by then.
        later = {name for name, each in installed(session).items() if stamp and each.record.stat().st_mtime > stamp}
        near = [release.name for each in others for release in involved(session, each)] if later else []
        declared = [each.name for each in Declarations(project).all] if later and not (changed or paths) else []
        asked = [installed(session)[name] for name in dict.fromkeys([*near, *declared]) if name in later]
        if found := list(_released_since(session, asked[:MAX_DATES_ASKED], datetime.fromtimestamp(stamp, UTC))):
            return found
    return []


def _released_since(session: Session, releases: Sequence[Release], when: datetime) -> Iterator[Upgrade]:
    for release in releases:
        from heal_action.execute.release_dates import superseded

        if old := superseded(session, release, when):
            yield Upgrade(release, f"=={old}", f"since {when:%Y-%m-%d}")
