"""Finds the unguarded uses of removed names, without running the project."""

import ast
from collections.abc import Collection, Iterator, Sequence

from heal_action.core.records import Finding, Severity
from heal_action.diagnose.removals import live
from heal_action.diagnose.removals.conditions import conditions
from heal_action.diagnose.removals.usage import Usage, prefixes, usage_of
from heal_action.execute.session import Session
from heal_action.project.source import Source

SOURCE = "removed"


def findings(session: Session, sources: Sequence[Source], names: Collection[str]) -> Iterator[Finding]:
    if not session.interpreter.found:
        return
    # A build gets an environment of its own, in which setuptools supplies `distutils`.
    usages = [usage_of(source) for source in sources if source.path.rpartition("/")[2] != "setup.py"]
    suspects = [(usage, name, node) for usage in usages for name, node in _mentions(usage, names)]
    live.look(session, [name for _, name, _ in suspects])
    for usage, name, node in suspects:
        if live.is_gone(session, name) and not live.is_shadowed(session, name.partition(".")[0]):
            gone = live.sighting(session, name).missing
            major, minor = session.interpreter.version
            message, last = f"Python {major}.{minor} has no `{gone}`", gone.rpartition(".")[2]
            line, column = usage.source.position(usage.source.start(node))
            yield Finding(SOURCE, "RemovedName", message, Severity.HIGH, "drift", usage.source.path, line, column, last)


def _mentions(usage: Usage, names: Collection[str]) -> Iterator[tuple[str, ast.expr | ast.stmt]]:
    """An import that fails stands for the uses of its name."""
    mentions: list[tuple[str, ast.expr | ast.stmt]] = [
        (binding.loaded, binding.statement)
        for binding in usage.bindings
        if any(each in names for each in prefixes(binding.loaded))
    ]
    failing = {statement for _, statement in mentions}
    for use in usage.uses:
        if use.binding and use.binding.statement not in failing and not conditions(usage, use.binding.statement):
            mentions += [(name, node) for name, node in use.links[1:] if name in names and not is_supplied(usage, name)]
    yield from ((name, node) for name, node in mentions if not conditions(usage, node))


def is_supplied(usage: Usage, name: str) -> bool:
    """Whether the file itself sets the name."""
    return any(
        dotted == name and isinstance(getattr(node, "ctx", None), ast.Store) for node, dotted in usage.names.items()
    )
