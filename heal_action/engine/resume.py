"""Starts a run's checkpoint, stores the repairs that it proves, and offers them again to a resumed run."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from heal_action.core.records import Command
from heal_action.engine import suggestions
from heal_action.execute.runner import display
from heal_action.execute.session import Session
from heal_action.project import snapshots
from heal_action.project.files import digest
from heal_action.repair import Repairer, Tier
from heal_action.state.checkpoint import Checkpoint
from heal_action.verify.trial import Candidate

_PROVED = "proved "


def begin(session: Session, commands: Sequence[Command]) -> None:
    python, project = session.interpreter, session.project
    setup = repr(([display(each) for each in commands], python.version, sorted(python.packages().items())))
    file = session.state.cache_for(project.root) / "checkpoint.jsonl"
    session.checkpoint = Checkpoint(file, digest(setup.encode(errors="replace")), snapshots.fingerprint(project))
    if session.settings.resume:
        cause = session.checkpoint.resume()
        resumed = f"Resumed the run that was cut short, with its {len(session.checkpoint.earlier)} results."
        session.log.note("scope", f"heal started afresh, because {cause}." if cause else resumed)


def store(session: Session, candidates: Sequence[Candidate]) -> None:
    for candidate in candidates:
        if session.checkpoint and candidate.repair.edits:
            session.checkpoint.store(_PROVED + candidate.id, suggestions.record_of(candidate))


def repairers(session: Session) -> list[Repairer]:
    """A kill takes every edit back, so these are applied and verified once more. They need not be found again."""
    earlier = session.checkpoint.earlier if session.checkpoint else {}
    proved = [value for key, value in earlier.items() if key.startswith(_PROVED)]
    found = suggestions.repairers(msgspec.convert(proved, list[suggestions.Suggestion]))
    return [replace(repairer, tier=Tier.PRECONDITION) for repairer in found]


def finish(session: Session, stop_reason: str) -> None:
    if session.checkpoint:
        session.checkpoint.is_unfinished |= stop_reason in ("max time", "max rounds")
        session.checkpoint.finish(snapshots.fingerprint(session.project))
