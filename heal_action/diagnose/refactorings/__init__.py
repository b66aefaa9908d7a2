"""Finds code that could be simpler. Each finding carries its edit; `repair/refactor` decides whether to make it."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from heal_action.core.kinds import Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import engines, ruff_tool
from heal_action.diagnose.refactorings import larger, structure
from heal_action.diagnose.refactorings.rules import MODERN_SYNTAX, RULES
from heal_action.execute.session import Session
from heal_action.project import requires_python
from heal_action.project.project import Project
from heal_action.project.source import Source

SOURCE = "refactor"
OLDEST_TARGET = (3, 7)
"""The oldest that ruff knows, and so the assumption for a project that does not say."""
NEWEST_TARGET = (3, 13)


def findings(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    project, checked = session.project, set(session.project.checked)
    wanted = [source for source in sources if source.path in checked and engines.is_product_code(session, source)]
    if not wanted:
        return
    structural: list[Finding] = []
    for source in engines.timed(session, SOURCE, wanted):
        if tree := source.transient_tree():
            structural += structure.findings(source, tree)
            yield from larger.findings(project, source, tree)
    for finding in (*_from_ruff(session, wanted), *structural):
        source = project.source(finding.path)
        if finding.fix and (lost_last_use(project, finding) or engines.in_scope(project, *_extent(source, finding))):
            # The judge tells findings apart by name, and one refactoring often uncovers another of its kind.
            name = finding.name if finding.kind is Kind.UNUSED_IMPORT else source.line(finding.line).strip()
            yield replace(finding, source=SOURCE, severity=Severity.LOW, family="refactor", name=name)


def lines_of(source: Source, finding: Finding) -> tuple[int, int]:
    """The lines that its edit replaces, leaving aside an import that it adds."""
    edits = [edit for edit in finding.fix if edit.end >= source.offset(finding.line)]
    last = max((source.position(max(edit.end - 1, edit.start))[0] for edit in edits), default=finding.line)
    return min([finding.line, *(source.position(edit.start)[0] for edit in edits)]), max(last, finding.line)


def _extent(source: Source, finding: Finding) -> tuple[str, int, int]:
    """One changed line in a long block is no reason to rewrite the block."""
    first, last = lines_of(source, finding)
    return source.path, first, min(last, first + 3)


def _from_ruff(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    oldest = target_python(session.project)
    codes = set(RULES)
    if oldest < OLDEST_TARGET:
        codes -= set(MODERN_SYNTAX)
        session.log.note("diagnose", "Syntax was not modernised, since the project supports a Python before 3.7.")
    options = [f"--target-version=py3{max(oldest, OLDEST_TARGET)[1]}", "--line-length=160"]
    return ruff_tool.check_extra_rules(session, sources, codes, options, SOURCE)


def target_python(project: Project) -> tuple[int, int]:
    """The oldest Python that the project says it supports."""
    configured = re.findall(r"py(\d)(\d+)", str(ruff_tool.project_settings(project).get("target-version")))
    declared = [requires_python.oldest_python(project), *((int(major), int(minor)) for major, minor in configured)]
    oldest = min(filter(None, declared), default=None) or requires_python.oldest_in_classifiers(project)
    return min(oldest or OLDEST_TARGET, NEWEST_TARGET)


def lost_last_use(project: Project, finding: Finding) -> bool:
    """Whether it is an import whose last use a refactoring removed. That counts on an unchanged line too."""
    if finding.kind is not Kind.UNUSED_IMPORT:
        return False
    word = re.compile(rf"\b{re.escape(finding.name.rpartition('.')[2])}\b")
    return len(word.findall(project.source(finding.path).text)) < len(word.findall(project.original(finding.path).text))
