"""Puts `self.` before a member that a method uses by its bare name."""

import ast
from collections.abc import Iterator

from heal_action.analysis.callees import mismatch
from heal_action.analysis.inference import Class, Instance, Routine
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Confidence, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.project.source import Source
from heal_action.repair import repairer
from heal_action.repair.support.names.evidence import nodes_at, own_frames, symbols
from heal_action.repair.support.names.typos import outside_tests
from heal_action.repair.support.names.undefined_readings import Kind, repairs


@repairer("names.forgotten-self")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    yield from outside_tests(repairs(finding, context, Kind.SELF))
    if finding.failure and finding.code == "TypeError":
        for frame, source in own_frames(context, finding.failure):
            if frame.line in context.project.changed_lines(source.path):
                for call in nodes_at(source, frame.line, ast.Call):
                    yield from _namesake(context, source, call, is_innermost=frame == finding.failure.frames[-1])


def _namesake(context: Context, source: Source, call: ast.Call, *, is_innermost: bool) -> Iterator[Repair]:
    """A built-in or a function of the same name was called in the method's place, and raised."""
    scopes = scopes_of(source)
    receiver = scopes.receiver(call)
    if (
        not receiver
        or not isinstance(call.func, ast.Name)
        or scopes.binder(call, call.func.id) not in (None, scopes.tree)
    ):
        return
    name, self_name = call.func.id, receiver[0].arg
    method = symbols(context).member(Instance(Class(source, receiver[1])), name)
    if isinstance(method, Routine) and not mismatch(method, call) and method.node not in scopes.ancestors(call):
        reason = f"The arguments suit the method `{name}`, and not the function of that name."
        sure = Confidence.LIKELY if is_innermost else Confidence.GUESS
        edit = source.insert(source.start(call.func), f"{self_name}.")
        yield Repair(f"Change `{name}` to `{self_name}.{name}`", reason, sure, (edit,))
