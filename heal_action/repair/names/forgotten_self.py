"""Puts `self.` before a member that a method uses by its bare name."""

import ast
from collections.abc import Iterator

from heal_action.analysis.callees import bind_to
from heal_action.analysis.inference import Class, Instance, Routine
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, repairer
from heal_action.repair.support.names.queries import nodes_at, project_frames, symbols
from heal_action.repair.support.names.typos import outside_tests
from heal_action.repair.support.names.undefined import Mistake, repairs


@repairer("names.forgotten-self")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    yield from outside_tests(repairs(finding, context, Mistake.SELF))
    if finding.failure and finding.failure.exception == "TypeError":
        for frame, source in project_frames(context, finding.failure):
            if frame.line in context.project.changed_lines(source.path):
                for call in nodes_at(source, frame.line, ast.Call):
                    yield from _shadowed_method(context, source, call, is_innermost=frame == finding.failure.frames[-1])


def _shadowed_method(context: Context, source: Source, call: ast.Call, *, is_innermost: bool) -> Iterator[Repair]:
    """A built-in or a function of the same name was called in the method's place, and raised."""
    scopes = scopes_of(source)
    receiver = scopes.receiver(call)
    name = call.func.id if isinstance(call.func, ast.Name) else ""
    if not receiver or not name or scopes.binder(call, name) not in (None, scopes.tree):
        return
    self_name = receiver[0].arg
    method = symbols(context).member(Instance(Class(source, receiver[1])), name)
    if isinstance(method, Routine) and bind_to(method, call).fits and method.node not in scopes.ancestors(call):
        reason = f"The arguments fit the method `{name}`, and not the function of that name."
        evidence = Evidence(Basis.ONLY_FIT, broken=is_innermost, caveat="the arguments may be what is wrong")
        edit = source.insert(source.start(call.func), f"{self_name}.")
        yield Repair(f"Change `{name}` to `{self_name}.{name}`", reason, evidence, (edit,))
