"""Keeps track of whether anything has run the lines that each repair wrote."""

from collections.abc import Iterator, Sequence

from heal_action.analysis.syntax_tree import statement_lines
from heal_action.core.records import CommandRun, Span, Trait
from heal_action.verify.trial import Candidate, Tree, Trial

MAX_SPANS = 2000


class LineCoverage:
    def __init__(self) -> None:
        self._seen: dict[Candidate, bool] = {}
        self._watched: dict[Candidate, list[Span]] = {}
        self.unreached: dict[Candidate, list[Span]] = {}
        """For a migration, which also edits uses that nothing runs."""

    def reached(self, candidate: Candidate) -> bool | None:
        return self._seen.get(candidate)

    def watch(self, trials: Sequence[Trial], tree: Tree) -> list[Span]:
        """The spans to watch in the next run. Tracing is slow, so what a traceback has shown already is left out."""
        self._watched = {}
        for trial in trials:
            for candidate, spans in trial.spans.items():
                if _failed_there(candidate):
                    self._seen[candidate] = True
                is_wanted = not self._seen.get(candidate) or (Trait.MIGRATION in candidate.traits and len(spans) > 1)
                # Line numbers hold only while no later step has edited the file.
                if is_wanted and all(tree[span.path] is trial.tree[span.path] for span in spans):
                    self._watched[candidate] = list(_written_statements(candidate, spans, tree))
        spans = sorted({span for spans in self._watched.values() for span in spans})
        if len(spans) > MAX_SPANS:
            self._watched, spans = {}, []
        return spans

    @property
    def reaching_tests(self) -> set[str]:
        """The failing tests that the watched repairs are for. Empty unless each is one edit for some."""
        is_plain = all(len(spans) == 1 and each.finding.tests for each, spans in self._watched.items())
        tests = {test for candidate in self._watched for test in candidate.finding.tests}
        return tests if is_plain and all("::" in test for test in tests) else set()

    def record(self, runs: Sequence[CommandRun]) -> None:
        reached = {span for run in runs for span in run.reached or ()}
        conclusive = all(run.ok and not (run.partial or run.cut) for run in runs) and any(
            run.reached is not None for run in runs
        )
        for candidate, spans in self._watched.items():
            if reached.intersection(spans):
                self._seen[candidate] = True
            elif conclusive and spans:
                self._seen.setdefault(candidate, False)
            if conclusive and Trait.MIGRATION in candidate.traits:
                self.unreached[candidate] = sorted(set(spans) - reached)


def _failed_there(candidate: Candidate) -> bool:
    failure = candidate.finding.failure
    frames = [frame for frame in failure.frames if frame.function != "<compile>"] if failure else []
    lines = {(edit.path, candidate.sources[edit.path].position(edit.start)[0]) for edit in candidate.repair.edits}
    return any((frame.path, frame.line) in lines for frame in frames)


def _written_statements(candidate: Candidate, spans: Sequence[Span], tree: Tree) -> Iterator[Span]:
    for span, edit in zip(spans, candidate.repair.edits, strict=True):
        # Dead code that a refactoring removed leaves no line to run.
        has_lines = edit.text.strip() or Trait.REFACTORING not in candidate.traits
        is_tested_code = tree[span.path].is_python and span.path.rpartition("/")[2] != "setup.py"
        if has_lines and tree[span.path].exists and is_tested_code:
            first, last = statement_lines(tree[span.path], span.first)
            yield Span(span.path, first, max(last, span.last))
