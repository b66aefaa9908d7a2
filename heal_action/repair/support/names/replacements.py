"""What may replace one use of a name that the change removed: the author's edit, its new home, or its body."""

import ast
from contextlib import suppress

from heal_action.analysis.call_binding import Signature, bind
from heal_action.analysis.changes.examples import Example, match
from heal_action.analysis.changes.function_uses import Use
from heal_action.analysis.changes.records import LostName
from heal_action.analysis.changes.relocations import Relocation
from heal_action.analysis.inference import assigned
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import (
    Function,
    decorators,
    default_of,
    has_side_effects,
    is_docstring,
    is_property,
)
from heal_action.edits.arguments import Argument, arguments_of, with_arguments
from heal_action.edits.code_writer import CannotWriteError, CodeWriter
from heal_action.edits.imports import remove_statement
from heal_action.edits.templates import needs_brackets
from heal_action.repair import Basis, Context, Edit, Evidence
from heal_action.repair.support.names.follow_ups import UseEdit, edit_of, place
from heal_action.repair.support.names.queries import codebase
from heal_action.repair.support.names.values_at_hand import has_members

MAX_INLINED_LENGTH = 100


def as_in_example(context: Context, lost: LostName, use: Use, example: Example) -> UseEdit | None:
    found = match(example, use.source, use.node, is_member=lost.owner is not None)
    if not found or any(has_side_effects(node) for node in found.dropped):
        return None
    evidence = Evidence(Basis.UPDATED_USE).with_doubt(
        "more changed where the author made this edit", when=not example.is_whole
    )
    if not example.after or isinstance(found.node, ast.Expr):
        why = f"The change deleted the like statement at {place(example.old, example.before)}."
        return edit_of(
            use, [remove_statement(use.source, scopes_of(use.source).statement_of(use.node))], evidence, why=why
        )
    writer = CodeWriter(codebase(context), use.source, use.node)
    try:
        text = writer.copy(example.new, example.after, found.parts)
    except CannotWriteError:
        return None
    if "self" in writer.borrowed and not has_members(context, use, text):
        return None
    evidence = evidence.with_doubt("it leaves out an argument", when=found.dropped)
    evidence = evidence.with_doubt("it takes a variable by its name alone", when=writer.borrowed)
    edit = writer.in_place_of(found.node, found.parts.get(example.after, example.after), text)
    before, after = ast.unparse(example.before)[:80], ast.unparse(example.after)[:80]
    return edit_of(
        use, [edit], evidence, writer.imports, f"{place(example.new, example.after)} now has `{after}` for `{before}`."
    )


def at_new_home(context: Context, use: Use, moved: Relocation) -> UseEdit | None:
    source, call = use.source, use.call if not use.is_partial else None
    writer, why = (
        CodeWriter(codebase(context), source, use.node),
        f"It is now `{'.'.join(moved.path)}` in {moved.home.source.path}.",
    )
    edits: list[Edit] = []
    if moved.gains_receiver and call and call.args and not isinstance(call.args[0], ast.Starred):
        receiver = source.segment(call.args[0])
        is_loose = needs_brackets(call.args[0], call, ast.Attribute(call, moved.name))
        name = f"({receiver}).{moved.name}" if is_loose else f"{receiver}.{moved.name}"
        edits.append(with_arguments(source, call, arguments_of(call)[1:]))
    else:
        try:
            name = ".".join([writer.global_name(stem_of(moved.home.source.path), moved.path[0]), *moved.path[1:]])
        except CannotWriteError:
            return None
        receiver_node = getattr(use.node, "value", None)
        if moved.loses_receiver and call and receiver_node:
            edits.append(
                with_arguments(source, call, [Argument(None, source.segment(receiver_node)), *arguments_of(call)])
            )
        elif moved.loses_receiver or (receiver_node and has_side_effects(receiver_node)):
            return None
    return edit_of(use, [source.replace(use.node, name), *edits], moved.evidence, writer.imports, why)


def inlined(context: Context, lost: LostName, use: Use) -> UseEdit | None:
    """For a constant, an alias, or a function that only returns one expression."""
    writer, definition = CodeWriter(codebase(context), use.source, use.node), lost.nodes[-1]
    value, node = None, use.node
    parts: dict[ast.AST, ast.expr | str] = {}
    with suppress(CannotWriteError):
        if isinstance(definition, ast.FunctionDef):
            value, node, parts = _returned(lost, definition, use, writer)
        elif len(lost.nodes) == 1 and isinstance(definition, ast.Name):
            value = assigned(lost.old.source, definition)
            # Each use would get an object of its own.
            value = None if any(isinstance(part, _MAKE_AN_OBJECT) for part in ast.walk(value or definition)) else value
        if (
            value
            and len(text := writer.copy(lost.old.source, value, parts)) <= MAX_INLINED_LENGTH
            and not writer.borrowed
        ):
            evidence = Evidence(Basis.SAME_BEHAVIOUR, doubt="it may have been removed for what it did")
            form = parts.get(value, value)
            edit = writer.in_place_of(node, form if isinstance(form, ast.expr) else value, text)
            return edit_of(
                use, [edit], evidence, writer.imports, f"This is what it was at {place(lost.old.source, value)}."
            )
    return None


_MAKE_AN_OBJECT = (ast.Call, ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


def _returned(
    lost: LostName, function: Function, use: Use, writer: CodeWriter
) -> tuple[ast.expr | None, ast.expr, dict[ast.AST, ast.expr | str]]:
    """The function's one expression, the code that it replaces, and the arguments for its parameters."""
    body = [statement for statement in function.body if not is_docstring(statement)]
    node = use.node if is_property(function) else use.call
    is_plain = decorators(function) <= {"property", "staticmethod"} and not (
        function.args.vararg or function.args.kwarg
    )
    if len(body) != 1 or not isinstance(body[0], ast.Return) or not is_plain or not node or use.is_partial:
        raise CannotWriteError
    has_self = lost.owner is not None and "staticmethod" not in decorators(function)
    call = use.call if node is use.call else None
    receiver = [use.node.value] if has_self and isinstance(use.node, ast.Attribute) else []
    signature = Signature.of_function(function)
    bound = bind(signature, ast.Call(node, [*receiver, *(call.args if call else ())], call.keywords if call else []))
    if not bound.fits or bound.unpacks:
        raise CannotWriteError
    scopes = scopes_of(lost.old.source)
    parts: dict[ast.AST, ast.expr | str] = {}
    for name in signature.names:
        reads, default = scopes.reads(function, name), default_of(function, name)
        value = bound.arguments.get(name) or (writer.copy(lost.old.source, default, {}) if default else "")
        if not reads and isinstance(value, ast.expr) and has_side_effects(value):
            raise CannotWriteError
        parts |= dict.fromkeys(reads, value)
    return body[0].value, node, parts
