"""Repairs a file that does not compile, with the likeliest small edits that make it compile."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from heal_action.core.memo import memoize
from heal_action.diagnose.checkers import compiler
from heal_action.execute.session import Session
from heal_action.project.diffs import hunks
from heal_action.project.source import Source, split_lines
from heal_action.repair import Basis, Confidence, Context, Edit, Evidence, Finding, Repair, Tier, repairer
from heal_action.repair.syntax.unrepairable import OWN_PYTHON, ambiguity, obstacle

if TYPE_CHECKING:
    from heal_action.search.syntax.project_style import Corpus

_NEWLINE = re.compile(r"\r\n?")


@repairer("syntax.slip", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    source = context.project.readable(finding.path) if finding.family == "syntax" and finding.path else None
    if source is None or obstacle(finding, source, context.session):
        return
    # A file that stays broken is offered again in every round, and its candidates stay the same.
    searched = _searched(context.session)
    if source not in searched:
        searched[source] = list(_search(source, finding, context))
    yield from searched[source]


@memoize
def _searched(session: Session) -> dict[Source, list[Repair]]:
    return {}


def _search(source: Source, finding: Finding, context: Context) -> Iterator[Repair]:
    from heal_action.search.syntax.fixes import RARE_COST
    from heal_action.search.syntax.grammar import Grammar
    from heal_action.search.syntax.project_style import ProjectStyle
    from heal_action.search.syntax.ranking import rank

    session, base = context.session, context.project.base_source(source.path)
    text, version = _NEWLINE.sub("\n", source.text), session.interpreter.version
    committed = base.text if base and base.data != source.data else ""
    grammar = Grammar(partial(_accepts, session) if version > OWN_PYTHON else None, version)
    style = ProjectStyle(text, committed, _corpus(context, source.path[: source.path.rfind("/") + 1]))
    for candidate in rank(text, grammar, style, session.budget.remaining):
        if candidate.cost > RARE_COST and ambiguity(finding):
            return
        edits = list(_edits(source, split_lines(text), split_lines(candidate.text)))
        edited = source.edited(edits)
        if _NEWLINE.sub("\n", edited.text) != candidate.text:
            continue  # The edits must make this candidate and nothing else.
        if version != OWN_PYTHON and compiler.errors(session, [edited])[0]:
            continue
        # Without the project's Python to ask, an f-string may only be newer than heal's.
        in_doubt = not session.interpreter.found and finding.facts.syntax == "f-string"
        confidence = Confidence.GUESS if in_doubt else candidate.confidence
        yield Repair(candidate.summary, candidate.reason, Evidence(Basis.ONLY_FIT).limited_to(confidence), tuple(edits))


def _edits(source: Source, old: list[str], new: list[str]) -> Iterator[Edit]:
    """From lines that end in line feeds to edits that leave each of the file's own newlines as it is."""
    for hunk in hunks(old, new):
        before, after = old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end]
        pairs = zip(before, after, strict=True) if len(before) == len(after) else [("".join(before), "".join(after))]
        for line, (was, becomes) in enumerate(pairs, hunk.old_start):
            head = len(os.path.commonprefix([was, becomes]))
            tail = len(os.path.commonprefix([was[head:][::-1], becomes[head:][::-1]]))
            start, end = (_offset(source, line + 1, was[:length]) for length in (head, len(was) - tail))
            yield Edit(source.path, start, end, becomes[head : len(becomes) - tail])


def _offset(source: Source, line: int, passed: str) -> int:
    return source.offset(line + passed.count("\n"), len(passed.rpartition("\n")[2]))


def _accepts(session: Session, texts: Sequence[str], whole: bool) -> list[bool]:
    verdicts: list[bool] = session.interpreter.ask("grammar", (list(texts), whole), isolated=True)
    return verdicts


@memoize
def _corpus(context: Context, folder: str) -> "Corpus":
    """The project's files that compile, those nearest to `folder` first."""
    from heal_action.search.syntax.project_style import Corpus

    project = context.project
    broken = {finding.path for finding in context.diagnosis.findings if finding.family == "syntax"}

    def texts() -> Iterator[str]:
        others = [other for other in project.python_files if other not in broken and not project.excludes(other)]
        others.sort(key=lambda other: (-len(os.path.commonprefix([folder, other])), other.count("/")))
        return (source.text for source in map(project.readable, others) if source)

    return Corpus(texts)
