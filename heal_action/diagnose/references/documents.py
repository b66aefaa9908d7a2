"""Advice on the documents and docstrings that still use a name which the change replaced."""

from collections.abc import Collection, Iterator
from itertools import islice

from msgspec.structs import replace

from heal_action.analysis.changes.change_set import changes_in
from heal_action.analysis.changes.mentions import stale_mentions
from heal_action.analysis.codebase import Codebase
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.references.broken import finding
from heal_action.project.source import Source

MAX_NAMES = 50


def findings(codebase: Codebase, losing_nothing: Collection[Source]) -> Iterator[Finding]:
    for change in islice(changes_in(codebase).names(losing_nothing), MAX_NAMES):
        message, facts = f"this still says `{change.name}`, which the change renamed", Facts(name=change.name)
        for source, start in stale_mentions(codebase, change):
            found = finding(Kind.STALE_MENTION, message, source, source.position(start)[0], facts)
            yield replace(found, severity=Severity.LOW)
