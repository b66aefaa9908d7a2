"""Candidates, and what became of a group of them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from heal_action.core.evidence import Confidence
from heal_action.core.records import Edit, Finding, Repair, Span, Trait
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.project.files import digest
from heal_action.project.source import Source, apply_edits

Tree = Mapping[str, Source]
"""The files that differ from how the run found them."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A repair, for a finding, against the files as they stood when it was proposed."""

    finding: Finding
    repair: Repair
    repairer: str
    family: str
    """For the report."""
    traits: frozenset[Trait]
    sources: Tree

    @property
    def mechanical(self) -> bool:
        return Trait.MECHANICAL in self.traits

    @property
    def demoted(self) -> bool:
        return bool(self.repair.doubt)

    @property
    def confidence(self) -> Confidence:
        return Confidence.GUESS if self.demoted else self.repair.confidence

    @cached_property
    def id(self) -> str:
        """The same for the same edit to the same lines, wherever they have moved to."""
        parts = [] if self.repair.edits else [self.repair.summary]
        for edit in sorted(self.repair.edits):
            source = self.sources[edit.path]
            (first, column), (last, _) = source.position(edit.start), source.position(edit.end)
            parts += [edit.path, str(column), *(source.line(line) for line in range(first, last + 1)), edit.text]
            parts.append(str(edit.end - edit.start))
            parts += [edit.operation, digest(edit.data)] if edit.operation != "replace" else []
        return digest("\0".join(parts).encode(errors="replace"))[:16]

    @property
    def result(self) -> dict[str, Source]:
        """Its files with this repair alone made. Raises `UnreadableError`."""
        return _result(self)


@lru_cache(maxsize=2)  # A batch of thousands must not hold a parsed file for each.
def _result(candidate: Candidate) -> dict[str, Source]:
    return apply_edits(candidate.sources, candidate.repair.edits)


@dataclass(eq=False)
class Trial:
    """Candidates applied together. One that the judge accepts becomes a step of the run."""

    candidates: tuple[Candidate, ...]
    tree: Tree
    before: Diagnosis
    after: Diagnosis
    tolerated: list[Finding] = field(default_factory=list)
    """Style findings that it caused, which a later step must clear."""

    @cached_property
    def _sources(self) -> dict[Edit, Source]:
        """Each distinct edit, with the file that it was made for."""
        return {edit: candidate.sources[edit.path] for candidate in self.candidates for edit in candidate.repair.edits}

    @cached_property
    def spans(self) -> dict[Candidate, list[Span]]:
        """The lines that each candidate wrote, as they are numbered now."""
        moved, shifts = {}, Counter[str]()
        for edit in sorted(self._sources, key=lambda edit: (edit.start, edit.end)):
            first = self._sources[edit].position(edit.start)[0] + shifts[edit.path]
            moved[edit] = Span(edit.path, first, first + _newlines(edit.text.rstrip("\r\n")) + edit.data.count(b"\n"))
            shifts[edit.path] += _growth(self._sources[edit], edit)
        return {candidate: [moved[edit] for edit in candidate.repair.edits] for candidate in self.candidates}

    def authors(self, path: str, line: int) -> list[Candidate]:
        return [candidate for candidate, spans in self.spans.items() if any(span.holds(path, line) for span in spans)]

    def suspects(self, finding: Finding) -> list[Candidate]:
        """Those that wrote its line, else its file, else all."""
        in_file = [candidate for candidate in self.candidates if finding.path in candidate.sources]
        return self.authors(finding.path, finding.line) or in_file or list(self.candidates)

    def line_now(self, path: str, line: int) -> int:
        """Where a line from before the trial stands after it."""
        in_file = ((edit, source) for edit, source in self._sources.items() if edit.path == path)
        return line + sum(_growth(source, edit) for edit, source in in_file if edit.end <= source.offset(line))


def _growth(source: Source, edit: Edit) -> int:
    return _newlines(edit.text) - _newlines(source.text[edit.start : edit.end])


def _newlines(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
