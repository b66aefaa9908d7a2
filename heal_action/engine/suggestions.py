"""A run's suggestions, kept in its folder so that they can be verified again by `heal apply`."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.records import Command, Edit, Family, Finding, Repair, Trait
from heal_action.core.settings import Scope
from heal_action.diagnose.context import Context
from heal_action.engine.part import Part
from heal_action.execute.session import Session
from heal_action.project.files import digest, write_atomically
from heal_action.repair import Basis, Confidence, Evidence, Repairer, Stage
from heal_action.verify.trial import Candidate

VERSION = 1
FILE = "suggestions.json"
FLAGS = ("run", "no_run", "python", "only", "skip", "refactor", "timeout")


class Suggestion(msgspec.Struct, frozen=True):
    repairer: str
    family: Family
    mechanical: bool
    target: tuple[str, str, str]
    """Its finding's source, code and path."""
    is_advice: bool
    summary: str
    reason: str
    confidence: Confidence
    edits: tuple[Edit, ...]
    digests: dict[str, str]
    """Of the files that the edits were made for."""
    outside_proof: str = ""
    doubt: str = ""
    position: tuple[int, int] | None = None
    """Its finding's line and column, if it edits that file: a file may have several findings of one kind."""
    traits: tuple[Trait, ...] = ()


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    directory: str
    scope: Scope
    flags: dict[str, Any]
    """The settings that decide what is diagnosed, and by which commands."""
    commands: tuple[Command, ...] = ()
    """Those of `heal run`."""
    suggestions: tuple[Suggestion, ...]


def record_of(candidate: Candidate) -> Suggestion:
    finding, repair = candidate.finding, candidate.repair
    return Suggestion(
        candidate.repairer,
        cast(Family, candidate.family),
        candidate.mechanical,
        (finding.source, finding.code, finding.path),
        not finding.blocking,
        repair.summary,
        repair.reason,
        repair.confidence,
        repair.edits,
        {path: digest(source.data) for path, source in candidate.sources.items()},
        repair.outside_proof,
        repair.doubt,
        (finding.line, finding.column) if finding.path in candidate.sources else None,
        tuple(sorted(candidate.traits)),
    )


def save(session: Session, commands: tuple[Command, ...], candidates: Sequence[Candidate]) -> None:
    _write(Part(session.project, session.settings), session.folder, commands, tuple(map(record_of, candidates)))


def join(whole: Part, folder: Path, part_folders: Sequence[Path]) -> None:
    """The digests tie each suggestion to its own project's files."""
    if found := tuple(each for part in filter(None, map(load, part_folders)) for each in part.suggestions):
        _write(whole, folder, (), found)


def _write(part: Part, folder: Path, commands: tuple[Command, ...], suggestions: tuple[Suggestion, ...]) -> None:
    project = part.project
    base = project.git_changes.base if project.git_changes and project.scope.since else ""
    stored = Stored(
        directory=project.prefix,
        scope=replace(project.scope, paths=tuple(map(os.path.abspath, project.scope.paths)), since=base),
        flags={name: getattr(part.settings, name) for name in FLAGS},
        commands=commands,
        suggestions=suggestions,
    )
    write_atomically(folder / FILE, msgspec.json.encode(stored), durable=False)


def load(folder: Path) -> Stored | None:
    try:
        return msgspec.json.decode((folder / FILE).read_bytes(), type=Stored)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise HealError(f"{folder / FILE} cannot be read ({error}). Run heal again for fresh suggestions.") from None


def repairers(suggestions: Sequence[Suggestion]) -> list[Repairer]:
    return [
        Repairer(
            stored.repairer,
            stored.family,
            partial(propose, stored),
            Stage.IMPROVE if stored.is_advice else Stage.RULE,
            mechanical=stored.mechanical,
            extra_traits=stored.traits,
        )
        for stored in suggestions
    ]


def propose(stored: Suggestion, finding: Finding, context: Context) -> Iterator[Repair]:
    """The stored repair, if this is its finding and its files are as they were."""
    is_there = stored.position in (None, (finding.line, finding.column))
    if not is_there or (finding.source, finding.code, finding.path) != stored.target:
        return
    if all(digest(context.project.version(path).data) == expected for path, expected in stored.digests.items()):
        evidence = Evidence(Basis.ONLY_FIT).limited_to(stored.confidence)  # Only the verdict is stored.
        yield Repair(stored.summary, stored.reason, evidence, stored.edits, None, stored.outside_proof, stored.doubt)
