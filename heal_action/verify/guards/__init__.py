"""What no repair may do, whoever proposed it and however green it makes the tests. These read the diff itself.

Each module has an `objections(revision)` for one kind of harm. They prove nothing about code that sets out to
deceive them, which is one reason why a guess is only suggested.
"""

from collections.abc import Iterator

from heal_action.core.errors import UnreadableError
from heal_action.execute.session import Session
from heal_action.verify.trial import Candidate


def objection(session: Session, candidate: Candidate) -> str | None:
    try:
        return next(_objections(session, candidate), None)
    except UnreadableError as error:
        return str(error)
    except RecursionError:
        return "its code is nested too deeply to be checked"


def _objections(session: Session, candidate: Candidate) -> Iterator[str]:
    # Imported late: a healthy commit has no candidates.
    from heal_action.verify.guards import configuration, excuses, expectations, handlers, losses, places, shortcuts
    from heal_action.verify.guards.revision import Revision

    revisions = [Revision(session, candidate, old, candidate.result[path]) for path, old in candidate.sources.items()]
    if not candidate.repair.action and all(each.before.data == each.after.data for each in revisions):
        yield "it changes nothing"
    for guard in (places, configuration, expectations, excuses, losses, handlers, shortcuts):
        for revision in revisions:
            yield from guard.objections(revision)
