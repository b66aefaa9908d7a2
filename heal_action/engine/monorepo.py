"""Divides a run among the projects of a monorepo: who is checked apart, in what order, and with which settings."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from heal_action.core.errors import HealError
from heal_action.core.settings import Engine, Settings
from heal_action.diagnose import engines
from heal_action.engine.part import Part
from heal_action.project import globs, settings_file
from heal_action.project.checks import plan_of
from heal_action.project.config_files import MalformedError, lookup, parse_ini
from heal_action.project.members import Member, dependencies, members_of, owner
from heal_action.project.project import Project, is_test

_ONLY_FOR_THE_ROOT = ("run", "checks", "scripts", "generators", "patterns", "known_failing")
"""Settings whose commands and paths cannot be carried into another folder."""
_SHARED_BY_A_WORKSPACE = ("uv.lock", "pyproject.toml")


def divide(project: Project, settings: Settings) -> list[Part]:
    """What the change calls for, dependencies first. Empty if one run at the root does it all."""
    members = _checked_apart(project, settings)
    touched: dict[Member, list[str]] = {member: [] for member in members}
    for path in project.touched:
        touched[owner(members, path)].append(path)
    changed = {member for member in members if any(not path.endswith((".md", ".rst")) for path in touched[member])}
    needs = {member: dependencies(members, member) for member in members}
    root, *inner = members
    if not inner:
        return []
    needs[root] |= _imported_by_root(project, members, touched)
    lock_changed = any(name in touched[root] for name in _SHARED_BY_A_WORKSPACE)
    have_code = {owner(members, path) for path in project.python_files}
    affected = {member for member in have_code if needs[member] & changed or (member.in_workspace and lock_changed)}
    chosen = sorted((each for each in members if touched[each] or each in affected), key=lambda each: len(needs[each]))
    parts = [_part(project, settings, members, each, touched[each], each in affected) for each in chosen]
    used = {needed for member in affected for needed in needs[member] & changed}
    if used and settings.uses("references") and settings.wants("names"):
        paths = [path for member in members if member in used for path in touched[member]]
        parts.append(_stale_uses(project, settings, members, used | affected, paths))
    if any(part.settings.dry_run for part in parts):
        return [part._replace(settings=replace(part.settings, dry_run=True)) for part in parts]
    return parts


def every_member(project: Project, settings: Settings) -> list[Part]:
    """The root, then each project that is checked apart from it."""
    members = _checked_apart(project, settings)
    files = {member: [path for path in project.files if owner(members, path) is member] for member in members}
    return [_part(project, settings, members, member, files[member], False) for member in members]


def _checked_apart(project: Project, settings: Settings) -> list[Member]:
    """A member whose tests the root runs stays a part of the root, unless it has its own settings or environment."""
    root, *inner = members_of(project)
    if not inner or settings.junit or "run" in _flags(project, settings):
        return [root]
    root_decides = any(getattr(settings, name) for name in _ONLY_FOR_THE_ROOT)

    def is_apart(member: Member) -> bool:
        if member.has_settings or root_decides:
            return member.has_settings
        return _has_environment(project.root / member.folder) or not _root_tests(project, member)

    return [root, *filter(is_apart, inner)]


def _has_environment(folder: Path) -> bool:
    return any((folder / name / "pyvenv.cfg").is_file() for name in (".venv", "venv"))


def _root_tests(project: Project, member: Member) -> bool:
    declared = plan_of(project).of("tests")
    if any(f"{check.folder}/".startswith(member.folder) for check in declared):
        return False
    files = [path for path in project.python_files if path.startswith(member.folder)]
    tests = [path for path in files if is_test(path.removeprefix(member.folder))] or files
    configured = [f"/{path}" if path != "." else path for path in _test_paths(project)]
    if any(globs.matches(path, configured) for path in tests):
        return True
    # Given no path, pytest keeps to `testpaths`.
    return any(check.covers(path) for check in declared if check.paths or not configured for path in tests)


def _test_paths(project: Project) -> list[str]:
    with suppress(MalformedError):
        table = project.tool_table("pytest") or {}
        sections = [lookup(table, ["ini_options"], dict), table]
        for name, section in (("pytest.ini", "pytest"), ("tox.ini", "pytest"), ("setup.cfg", "tool:pytest")):
            sections.append(parse_ini(project.text(name), name).get(section, {}))
        for paths in filter(None, (section.get("testpaths") for section in sections)):
            return list(map(str, paths)) if isinstance(paths, list) else str(paths).split()
    return []


def _imported_by_root(project: Project, members: Sequence[Member], touched: dict[Member, list[str]]) -> set[Member]:
    """The changed members that the root's own code imports, which it often does without declaring them."""
    root, *inner = members
    text = project.text(*(path for path in project.python_files if owner(members, path) is root))
    imported = set(re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", text)) - {"test", "tests"}
    return {
        member
        for member in inner
        if any(imported.intersection(path[:-3].split("/")) for path in touched[member] if path.endswith(".py"))
    }


def _part(
    top: Project, settings: Settings, members: Sequence[Member], member: Member, touched: list[str], is_affected: bool
) -> Part:
    folder = member.folder
    own = _settings(top, settings, member) if folder else settings
    project = Project(top.root / folder, top.scope, own.exclude, own.checks)
    below = [other.folder for other in members if other is not member and other.folder.startswith(folder)]
    project.confine([path.removeprefix(folder) for path in touched], [each.removeprefix(folder) for each in below])
    project.is_member = bool(folder)
    return Part(project, own, folder, is_affected)


def _stale_uses(
    top: Project, settings: Settings, members: Sequence[Member], involved: Collection[Member], touched: list[str]
) -> Part:
    """One look across the members, since none sees both a changed definition and another member's uses of it."""
    project = Project(top.root, top.scope, settings.exclude)
    project.confine(touched, [member.folder for member in members if member.folder and member not in involved])
    others = {name: Engine(enabled=False) for name in engines.names() if name != "references"}
    own = replace(settings, engines=others, only=("names",), no_run=True, no_healing=True)
    return Part(project, own, only_new_problems=True)


def _flags(project: Project, settings: Settings) -> dict[str, Any]:
    """What did not come from the root's file."""
    return _differences(settings, settings_file.load(settings_file.locate(project.root)))


def _differences(settings: Settings, base: Settings) -> dict[str, Any]:
    return {name: value for name, value in asdict(settings).items() if value != getattr(base, name)}


def _settings(top: Project, settings: Settings, member: Member) -> Settings:
    """The flags, else the member's file, else the root's. What the root protects stays protected."""
    path, defaults = top.root / member.folder, Settings()
    file = settings_file.locate(path)
    try:
        own = settings_file.load(file)
        engines.validate(own, file.name)
    except HealError as error:
        raise HealError(f"In {member.folder}: {error}") from None
    values = {name: getattr(defaults, name) for name in _ONLY_FOR_THE_ROOT}
    if _has_environment(path):
        values["python"] = ""
    elif settings.python and (top.root / settings.python).exists():
        values["python"] = os.path.abspath(top.root / settings.python)
    values |= _differences(own, defaults) | _flags(top, settings)
    if own.python and values["python"] == own.python and (path / own.python).exists():
        values["python"] = os.path.abspath(path / own.python)  # The current folder may have one of that name too.
    for name in ("exclude", "forbidden_paths"):
        values[name] = (*getattr(own, name), *_inside(member.folder, getattr(settings, name)))
    if settings.allowed_paths:
        values["allowed_paths"] = allowed = tuple(_inside(member.folder, settings.allowed_paths))
        values["forbidden_paths"] += () if allowed else (".",)
    return replace(settings, **values)


def _inside(folder: str, patterns: Sequence[str]) -> Iterator[str]:
    return (inner for pattern in patterns for inner in globs.inside(folder, pattern))
