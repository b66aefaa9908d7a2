"""For `heal upgrade`: makes the project ask for the release that was tried, in its requirements and its lock."""

from collections.abc import Iterator

from heal_action.core.errors import ToolError
from heal_action.diagnose.fixers.generated import lock_writes
from heal_action.diagnose.upgrades.requested import requested
from heal_action.execute import scratch
from heal_action.project import locks
from heal_action.project.git import GitError
from heal_action.project.source import apply_edits
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, Trait, repairer

_REFRESH = {
    "uv.lock": ("uv lock", "--upgrade-package={0.name}=={0.version}"),
    "poetry.lock": ("poetry update --lock", "{0.name}"),
    "pdm.lock": ("pdm update --no-sync", "{0.name}"),
}


@repairer("environment.raised-requirement", traits=(Trait.GENERATOR,))
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is not Kind.OLD_REQUIREMENT:
        return
    # All at once, since a lock can be made only for requirements that agree.
    edits = tuple(edit for each in context.diagnosis.static if each.kind is finding.kind for edit in each.fix)
    names = " and ".join(map(str, requested(context.session)))
    for name in (name for name in _REFRESH if name in context.project.files):
        edits += _refreshed(context, name, edits)
    yield Repair(f"Require {names}", "You asked for this upgrade.", Evidence(Basis.PROJECT_TOOL), edits)


def _refreshed(context: Context, lock: str, edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    session, project = context.session, context.project
    command, each_package = _REFRESH[lock]
    tool, *words = (*command.split(), *map(each_package.format, requested(session)))
    try:
        if not (program := session.find_tool(tool)):
            raise ToolError(f"{tool} is not installed.")
        with scratch.copy_of(session) as copy:
            for path, source in apply_edits({each.path: project.source(each.path) for each in edits}, edits).items():
                (copy.root / path).write_bytes(source.data)
            status, output = copy.run("generated", [program, *words], ".", {})
            written = None if status else lock_writes(session, copy).get(lock)
        versions = locks.versions(new := project.source(lock).edited([project.source(lock).overwrite(written or b"")]))
        if not all(release.version in versions.get(release.name, ()) for release in requested(session)):
            raise ToolError(output.strip().rpartition("\n")[2][:200] if status else f"{tool} chose another release.")
    except (ToolError, GitError) as error:
        session.log.note("repair", f"{lock} was not updated. {error} Run `{tool} {' '.join(words)}`.")
        return ()
    return (project.source(lock).overwrite(new.data),)
