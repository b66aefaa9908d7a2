"""What no repair may do, whoever proposed it and however green it makes the tests. These read the diff itself.

Each module has an `objections(revision)` for one kind of harm. They prove nothing about code that sets out to
deceive them, which is one reason why a guess is only suggested.
"""

from collections.abc import Iterator

from heal_action.core.errors import UnreadableError
from heal_action.execute.session import Session
from heal_action.verify.guards import (
    configuration,
    expectations,
    handlers,
    hard_coding,
    import_order,
    losses,
    paths,
    side_effects,
    suppressions,
)
from heal_action.verify.guards.revision import Revision
from heal_action.verify.trial import Candidate


def objection(session: Session, candidate: Candidate) -> str | None:
    try:
        return next(_objections(session, candidate), None)
    except UnreadableError as error:
        return str(error)
    except RecursionError:
        return "its code is nested too deeply to be checked"


def _objections(session: Session, candidate: Candidate) -> Iterator[str]:
    sources, result = candidate.sources, candidate.result
    if not candidate.repair.action and all(result[path].content == source.content for path, source in sources.items()):
        yield "it changes nothing"
    new_paths = {edit.path: edit.text for edit in candidate.repair.edits if edit.operation == "rename"}
    revisions = [
        Revision(session, candidate, source, result[new_paths.get(path, path)])
        for path, source in sources.items()
        if path not in new_paths.values()
    ]
    for guard in (paths, configuration, expectations):
        for revision in revisions:
            yield from guard.objections(revision)
    for guard in (suppressions, handlers, hard_coding, import_order, losses, side_effects):
        # What generated code looks like is its generator's business.
        for revision in (revision for revision in revisions if not revision.is_regenerated):
            yield from guard.objections(revision)
