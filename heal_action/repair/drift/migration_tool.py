"""Runs a library's maintained migration tool, with only the one of its fixers that rewrites what failed."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from heal_action.core.errors import ToolError
from heal_action.core.memo import memoize
from heal_action.diagnose.upgrades.suspects import Upgrade, upgrades
from heal_action.execute.releases import downloads, installed
from heal_action.project import diffs
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Evidence, Finding, Repair, Tier, repairer
from heal_action.repair.support.drift import locations


class Tool(NamedTuple):
    distribution: str
    module: str
    versions: str


TOOLS = {"django": Tool("django-upgrade", "django_upgrade", ">=1.17,<2")}
"""By the package that each migrates. They have the command line of django-upgrade."""


@repairer("drift.migration-tool", tier=Tier.INFERRED, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    source, known = locations.source_of(finding, context), upgrades(context.session)
    if not source or not (finding.failure or finding.is_removed_api):
        return
    words = {finding.name} if finding.name else set(finding.facts.words)
    for upgrade in (known[name] for name in TOOLS if name in known):
        if not (lost := _lost_words(context, upgrade, source, ()) & words):
            continue
        fixers = _run(context, upgrade, ["--list-fixers"]).split()
        while len(fixers) > 1:
            half = fixers[: len(fixers) // 2]
            fixers = half if _lost_words(context, upgrade, source, half) & lost else fixers[len(half) :]
        others = tuple(locations.editable_sources(context, lost))
        name = TOOLS[upgrade.new.name].distribution
        evidence = Evidence(Basis.DOCUMENTED, caveat="the tool may change more than it must")
        for sources in dict.fromkeys([others, (source,)]):
            rewritten = _rewritten(context, upgrade, sources, tuple(fixers))
            edits = tuple(edit for each, text in rewritten.items() for edit in diffs.edits_between(each, text))
            reason = f"{name} rewrites it for {upgrade.new}, with its fixer `{fixers[0]}`."
            yield Repair(f"Replace `{min(lost)}` as {name} does", reason, evidence, edits)


def _lost_words(context: Context, upgrade: Upgrade, source: Source, fixers: Sequence[str]) -> set[str]:
    """Those on the lines that the tool takes away, and not on those that it writes in their place."""
    before = source.text.splitlines()
    after = _rewritten(context, upgrade, (source,), tuple(fixers))[source].splitlines()
    lost = set()
    for hunk in diffs.hunks(before, after):
        old, new = before[hunk.old_start : hunk.old_end], after[hunk.new_start : hunk.new_end]
        lost |= set(re.findall(r"\w+", " ".join(old))) - set(re.findall(r"\w+", " ".join(new)))
    return lost


@memoize
def _rewritten(
    context: Context, upgrade: Upgrade, sources: tuple[Source, ...], fixers: tuple[str, ...]
) -> dict[Source, str]:
    """The tool works on copies, which keep their paths because those tell it what a file is for."""
    options = ["--target-version", ".".join(upgrade.new.version.split(".")[:2]), *(f"--only={each}" for each in fixers)]
    with TemporaryDirectory(prefix="heal-migration-") as folder:
        copies = {source: Path(folder, source.path) for source in sources}
        for source, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.text.encode())
        _run(context, upgrade, [*options, *map(str, copies.values())])
        return {source: copy.read_bytes().decode() for source, copy in copies.items()}


def _run(context: Context, upgrade: Upgrade, arguments: Sequence[str]) -> str:
    """The project's own copy of the tool, or else one in a temporary folder."""
    session, tool = context.session, TOOLS[upgrade.new.name]
    release = installed(session).get(tool.distribution) or downloads(session).get(tool.distribution, tool.versions)
    if not release:
        raise ToolError(f"{tool.distribution} was not tried. {downloads(session).problems.get(tool.distribution, '')}")
    start = f"import sys, runpy; sys.path[0] = sys.argv.pop(1); runpy.run_module({tool.module!r}, run_name='__main__')"
    return session.run_tool([session.interpreter.executable, "-c", start, str(release.folder), *arguments]).output
