"""Gives the plan, from the cache while the files that it was read from are the same."""

from contextlib import suppress
from pathlib import Path

import msgspec

from heal_action.core.memo import memoize
from heal_action.project.checks.files import Files
from heal_action.project.checks.records import Plan
from heal_action.project.files import digest, write_atomically
from heal_action.project.project import Project


class _Stored(msgspec.Struct):
    version: str
    fingerprints: dict[str, str]
    plan: Plan


@memoize
def plan_of(project: Project) -> Plan:
    """The plan as the tree stood when it was first asked for. A malformed file is named in `left_out`."""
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
