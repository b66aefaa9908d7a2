"""Finds, in any file, the uses of a function or a key that were written for how it was before the change."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from heal_action.analysis.changes.change_set import changes_in
from heal_action.analysis.changes.function_uses import Use
from heal_action.analysis.changes.key_uses import key_uses
from heal_action.analysis.changes.keys import renamed_keys
from heal_action.analysis.changes.records import AsyncChanged, FunctionChanged, PropertyChanged, SignatureChanged
from heal_action.analysis.changes.stale_uses import bound_call, stale_uses
from heal_action.analysis.changes.stand_ins import stale_stand_ins
from heal_action.analysis.vocabulary import vocabulary_of
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.references.broken import Checks, call_findings, finding
from heal_action.project.source import Source


def findings(checks: Checks, sources: Sequence[Source]) -> Iterator[Finding]:
    codebase, vocabulary = checks.codebase, vocabulary_of(checks.session)
    changes = changes_in(codebase)
    for change in (change for source in sources for change in changes.functions_in(source)):
        for use in stale_uses(codebase, vocabulary, change):
            for found in _of_use(change, use):
                yield (
                    replace(found, message=f"{found.message}, {use.doubt}", severity=Severity.LOW)
                    if use.doubt
                    else found
                )
        for source, method in stale_stand_ins(codebase, change) if isinstance(change, SignatureChanged) else ():
            message = f"this takes the place of `{change.label}`, and still has its old parameters"
            yield finding(Kind.STALE_USE, message, source, method.lineno, Facts(name=change.called_name))
    for key in (key for key in renamed_keys(changes) if key.source in sources):
        message = f"the change renamed the {key.kind} `{key.old}` to `{key.new}` in {key.source.path}"
        for read in key_uses(codebase, vocabulary, key):
            yield finding(Kind.STALE_USE, message, read.source, read.line, Facts(name=key.old))


def _of_use(change: FunctionChanged, use: Use) -> Iterator[Finding]:
    name = change.called_name
    if isinstance(change, SignatureChanged):
        if use.call and not (bound := bound_call(change, change.new_function, use)).fits:
            yield from call_findings(name, bound, use.source, use.call)
            return
        message = f"the change moved the parameters of `{name}`, so these arguments now go to other ones"
    elif isinstance(change, AsyncChanged):
        message = f"`{name}` is now async, and is not awaited" if change.is_async else f"`{name}` is no longer async"
    elif isinstance(change, PropertyChanged):
        message = f"`{name}` is now a " + (
            "property, and is still called" if change.is_property else "method, and is not called"
        )
    else:
        message = f"`{name}` no longer returns the values that this expects"
    yield finding(Kind.STALE_USE, message, use.source, use.line, Facts(name=name))
