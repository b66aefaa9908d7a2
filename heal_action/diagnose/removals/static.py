"""Finds the unguarded uses of removed names, without running the project."""

import ast
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from heal_action.analysis.guarded import version_guards
from heal_action.analysis.references import is_assigned, prefixes, qualified_uses
from heal_action.analysis.scopes import scopes_of
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.removals import lookups
from heal_action.execute.session import Session
from heal_action.project.source import Source


def findings(session: Session, sources: Sequence[Source], names: Collection[str]) -> Iterator[Finding]:
    if not session.interpreter.found:
        return
    # A build gets an environment of its own, in which setuptools supplies `distutils`.
    checked = [source for source in sources if source.path.rpartition("/")[2] != "setup.py"]
    uses = [(source, name, node) for source in checked for name, node in unguarded_uses(source, names)]
    lookups.prefetch(session, [name for _, name, _ in uses])
    for source, name, node in uses:
        if lookups.is_missing(session, name) and not lookups.is_shadowed(session, name):
            missing = lookups.lookup(session, name).missing
            major, minor = session.interpreter.version
            message, last = f"Python {major}.{minor} has no `{missing}`", missing.rpartition(".")[2]
            line, column = source.position(source.start(node))
            finding = Finding("removed", "RemovedName", message, Severity.HIGH, "drift", source.path, line, column)
            yield replace(finding, name=last, kind=Kind.REMOVED_NAME, facts=Facts(name=last))


def unguarded_uses(source: Source, names: Collection[str]) -> Iterator[tuple[str, ast.expr | ast.stmt]]:
    """Where an import fails, the uses of its name are not reported as well."""
    found: list[tuple[str, ast.expr | ast.stmt]] = [
        (imported.loaded, imported.statement)
        for imported in scopes_of(source).imports
        if any(prefix in names for prefix in prefixes(imported.loaded))
    ]
    failing = {statement for _, statement in found}
    for use in qualified_uses(source):
        if use.binding and use.binding.statement not in failing and not version_guards(source, use.binding.statement):
            found += [(name, node) for name, node in use.links[1:] if name in names and not is_assigned(source, name)]
    yield from ((name, node) for name, node in found if not version_guards(source, node))
