"""Tells the findings that a change introduced from those that were there before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from msgspec.structs import replace

from heal_action.core.records import Finding, Severity
from heal_action.project.project import Project
from heal_action.project.source import Source


def by_path(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    grouped: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        grouped[finding.path].append(finding)
    return grouped


def subtract(
    project: Project, found: Iterable[Finding], old: Iterable[Finding], versions: Mapping[str, Source]
) -> list[Finding]:
    """Drops what the old `versions` of the files had too. With `--all` that is kept, as advice."""
    old_by_path, kept = by_path(old), []
    for path, findings in by_path(found).items():
        new = _introduced(project, versions[path], findings, old_by_path[path]) if path in versions else findings
        kept += new
        if project.scope.everything:
            introduced = set(map(id, new))
            kept += [replace(finding, severity=Severity.LOW) for finding in findings if id(finding) not in introduced]
    return kept


def _introduced(project: Project, before: Source, findings: list[Finding], old: list[Finding]) -> list[Finding]:
    """An old finding excuses a like one on the same line of code, or on the lines that replaced it, and no other."""
    path = findings[0].path
    if findings[0].source == "compiler":
        return _unmatched(findings, old, lambda finding: "", lambda finding: "")[0]
    after = project.source(path)
    if not old:
        # If nothing could be seen in the old version, go by the lines.
        return [each for each in findings if each.line in project.changed_lines(path) or before.tree]
    if before.data != after.data:
        findings = sorted(findings, key=lambda finding: finding.line in project.changed_lines(path))
    findings, old = _unmatched(findings, old, lambda new: _text(after, new), lambda was: _text(before, was))
    if not {finding.key for finding in findings}.intersection(finding.key for finding in old):
        return findings
    from difflib import SequenceMatcher

    blocks = SequenceMatcher(None, before.lines, after.lines).get_opcodes()

    def block(end: int) -> Callable[[Finding], int]:
        return lambda finding: sum(int(each[end]) < finding.line for each in blocks)

    return _unmatched(findings, old, block(4), block(2))[0]


def _text(source: Source, finding: Finding) -> str:
    return source.line(finding.line).strip() if 0 < finding.line <= len(source.lines) else ""


def _unmatched(
    new: Sequence[Finding],
    old: Sequence[Finding],
    place_now: Callable[[Finding], Hashable],
    place_before: Callable[[Finding], Hashable],
) -> tuple[list[Finding], list[Finding]]:
    """What is left of both after pairing like findings in the same place."""
    now, before = [(each.key, place_now(each)) for each in new], [(each.key, place_before(each)) for each in old]

    def left(findings: Sequence[Finding], keys: Sequence[Hashable], others: Counter[Hashable]) -> list[Finding]:
        kept = []
        for finding, key in zip(findings, keys, strict=True):
            others[key] -= 1
            if others[key] < 0:
                kept.append(finding)
        return kept

    return left(new, now, Counter(before)), left(old, before, Counter(now))
