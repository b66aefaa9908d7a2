"""Gives the plan, from the cache while the files that it was read from are the same."""

import posixpath
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from heal_action.core.memo import memoize
from heal_action.project.checks.files import Files
from heal_action.project.checks.records import DeclaredCheck, Plan
from heal_action.project.files import digest, write_atomically
from heal_action.project.project import Project


class _Stored(msgspec.Struct):
    version: str
    fingerprints: dict[str, str]
    plan: Plan


@memoize
def plan_of(project: Project) -> Plan:
    """The plan as the tree stood when it was first asked for. A malformed file is named in `left_out`."""
    plan = _whole_plan(project)
    return replace(plan, checks=tuple(check for check in plan.checks if _is_own(project, check)))


def _is_own(project: Project, check: DeclaredCheck) -> bool:
    """In a monorepo, no two parts of a run have the same tests."""
    if project.is_member and check.kind == "tests" and check.folder.startswith(".."):
        return False
    targets = [posixpath.normpath(f"{check.folder}/{path}") for path in check.paths or ["."]]
    return not all(f"{target}/".startswith(project.other_projects) for target in targets)


def _whole_plan(project: Project) -> Plan:
    files = Files(project.git.top if project.git else project.root)
    # Any change to the readers outdates what they stored.
    readers = sorted(file.stat().st_mtime_ns for file in Path(__file__).parent.glob("*.py"))
    version = digest(repr((readers, project.prefix, project.check_settings)).encode())
    cache = project.cache / "plan.json" if project.cache else None
    with suppress(OSError, msgspec.DecodeError):
        stored = msgspec.json.decode(cache.read_bytes(), type=_Stored) if cache else None
        if stored and stored.version == version and files.still_have(stored.fingerprints):
            return stored.plan

    from heal_action.project.checks.assemble import read_plan

    plan = read_plan(files, project.prefix, project.check_settings)
    if cache:
        with suppress(OSError, UnicodeError):
            write_atomically(cache, msgspec.json.encode(_Stored(version, files.fingerprints, plan)), durable=False)
    return plan
