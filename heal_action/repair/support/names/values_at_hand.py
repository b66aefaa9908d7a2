"""The values within a caller's reach that could serve for a parameter."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from heal_action.analysis.changes.function_uses import Use
from heal_action.analysis.changes.records import SignatureChanged
from heal_action.analysis.changes.stale_uses import bound_call
from heal_action.analysis.definitions import providers
from heal_action.analysis.inference import Class, Instance
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import (
    Function,
    dotted_name,
    identifier,
    parameters,
)
from heal_action.edits.code_writer import CannotWriteError, CodeWriter
from heal_action.repair import Context
from heal_action.repair.support.names.queries import codebase, symbols


def _own_class(use: Use) -> Class | None:
    receiver = scopes_of(use.source).receiver(use.node)
    return Class(use.source, receiver[1]) if receiver and receiver[0].arg == "self" else None


def has_members(context: Context, use: Use, text: str) -> bool:
    """Whether this class has what the code asks of `self`."""
    nodes = (node for node in ast.walk(ast.parse(f"({text})")) if isinstance(node, ast.Attribute))
    wanted, owner = {node.attr for node in nodes if identifier(node.value) == "self"}, _own_class(use)
    return not wanted or (owner is not None and wanted <= symbols(context).member_names(owner))


def _holder_of_others(change: SignatureChanged, use: Use) -> ast.expr | None:
    """The `node` of `f(line=node.line, column=node.column)`."""
    passed = bound_call(change, change.old_function, use).arguments.items()
    holders = [node.value for name, node in passed if isinstance(node, ast.Attribute) and node.attr == name]
    return holders[0] if len(holders) > 1 and len(set(map(dotted_name, holders)) - {""}) == 1 else None


def _holders(use: Use) -> Iterator[ast.expr]:
    """The objects that the call's function takes attributes of, such as `self.config`."""
    for function in scopes_of(use.source).functions_around(use.node)[:1]:
        nodes = (node.value for node in ast.walk(function) if isinstance(node, ast.Attribute))
        yield from (node for node in nodes if dotted_name(node).startswith("self."))


def values_at_hand(context: Context, change: SignatureChanged, use: Use, name: str) -> Iterator[str]:
    """A variable or a member that has the parameter's name. Failing that, all that has its type."""
    now, owner, scopes = symbols(context), _own_class(use), scopes_of(use.source)
    writer = CodeWriter(codebase(context), use.source, use.node)
    with suppress(CannotWriteError):
        yield writer.local(name)
        return
    if holder := _holder_of_others(change, use):
        meant = now.resolve(use.source, holder)
        if (
            name in now.member_names(meant.of)
            if isinstance(meant, Instance)
            else any(providers(codebase(context), name))
        ):
            yield f"{use.source.segment(holder)}.{name}"
            return
    is_built = identifier(use.node) != "__init__"  # The call may be what sets the member.
    if owner and is_built and (members := [each for each in (name, f"_{name}") if each in now.member_names(owner)]):
        yield f"self.{members[0]}"
        return
    for holder in _holders(use):
        meant = now.resolve(use.source, holder)
        if isinstance(meant, Instance) and name in now.member_names(meant.of):
            yield f"{use.source.segment(holder)}.{name}"
            return
    if len(alike := [each for each in scopes.local_names(use.node) if words(each) == words(name)[-1:]]) == 1:
        with suppress(CannotWriteError):
            yield writer.local(alike[0])
            return
    declared = next((each for each in parameters(change.new_function) if each.arg == name), None)
    wanted = (
        now.of_binding(change.new.source, declared) if declared and isinstance(change.new.scope, Function) else None
    )
    for variable in sorted(scopes.local_names(use.node)):
        meant = now.of_binding(use.source, scopes.lookup(use.node, variable)[0])
        with suppress(CannotWriteError):
            if isinstance(meant, Instance) and isinstance(wanted, Instance) and wanted.of in now.mro(meant.of):
                yield writer.local(variable)
            elif isinstance(meant, Instance) and name in now.member_names(meant.of):
                yield f"{writer.local(variable)}.{name}"
