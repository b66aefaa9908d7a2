"""The idempotent scripts that a change can reach. A doubtful one is included, since they are safe to run."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from heal_action.analysis.import_graph import import_graph
from heal_action.core.records import Command
from heal_action.core.settings import Script
from heal_action.execute import launch, script_criteria
from heal_action.execute.session import Session
from heal_action.project.project import Project

_AFFECTS_ALL = re.compile(r"(^|/)(requirements[^.]*\.txt|(pyproject|heal)\.toml|package(-lock)?\.json|\w+\.lock)$")
_OTHER_CODE = (".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs")


def commands(session: Session, paths: Collection[str]) -> Iterator[Command]:
    project, settings = session.project, session.settings
    everything = project.scope.everything or session.policy.tests_everything or any(map(_AFFECTS_ALL.search, paths))
    affected = set() if everything else _affected(session, paths)
    for name, script in settings.scripts.items():
        if not script.idempotent or not (everything or _reaches(project, script, affected)):
            continue
        # Not everyone who commits has the secrets of the nightly job.
        if missing := script_criteria.missing_variables(script, session.interpreter.environment):
            session.not_checked(
                f"script {name}", f"{missing.message}, so it was not run", "Set it, and run heal again."
            )
        else:
            yield launch.configured(session, name)


def _affected(session: Session, paths: Collection[str]) -> set[str]:
    """`paths`, and the Python files that import them or name them."""
    project = session.project
    others = [path for path in paths if not path.endswith(".py")]
    readers = {source.path for path in others for source in project.mentioning(PurePosixPath(path).name)}
    return {*paths, *import_graph(session).reaching(readers | (set(paths) - set(others)))}


def _reaches(project: Project, script: Script, affected: set[str]) -> bool:
    """Code that is not in the import graph is taken to use every file whose name it holds."""
    start = project.relative(script.path) or script.path
    if start in affected or _named_in(" ".join([*script.args, script.setup]), affected):
        return True
    unvisited = {path for path in project.files if path.endswith(_OTHER_CODE)} - {start}
    queue = [] if start.endswith(".py") else [start]
    while queue:
        source = project.readable(queue.pop())
        if source and _named_in(source.text, affected):
            return True
        used = _named_in(source.text, unvisited) if source else set()
        unvisited -= used
        queue += used
    return False


def _named_in(text: str, paths: set[str]) -> set[str]:
    words = {*re.findall(r"[\w-]+", text)}
    return {path for path in paths if PurePosixPath(path).name.lstrip(".").partition(".")[0] in words}
