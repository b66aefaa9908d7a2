"""Tells which uses of a changed function were written for its old version, and do not work with the new one."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from heal_action.analysis.call_binding import BoundCall, Signature, bind
from heal_action.analysis.callees import keeps_signature
from heal_action.analysis.changes import shapes
from heal_action.analysis.changes.alignment import aligned, is_unchanged
from heal_action.analysis.changes.function_uses import Certainty, Use, is_bound, uses_of, weigh
from heal_action.analysis.changes.records import (
    AsyncChanged,
    FunctionChanged,
    PropertyChanged,
    ResultChanged,
    SignatureChanged,
)
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.guarded import is_guarded, is_under_version_test
from heal_action.analysis.receivers import family_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import Function, decorators, identifier, is_property, last_name
from heal_action.analysis.vocabulary import Vocabulary
from heal_action.project.project import is_test

_TAKES_A_COROUTINE = re.compile(r"(?i)await|async|coro|defer|future|task|run|gather|wait|shield|spawn|schedule|loop")


def stale_uses(codebase: Codebase, vocabulary: Vocabulary, change: FunctionChanged) -> Iterator[Use]:
    if isinstance(change, SignatureChanged) and not _may_break_calls(change):
        return
    uses = list(uses_of(codebase, change))
    for use in (use for use in uses if _is_stale(codebase, change, use)):
        # A new order may be a correction, which the callers expected all along.
        if _is_only_reordered(change, use) and not any(_was_updated(codebase, change, other) for other in uses):
            use = use._replace(doubt="unless that was the purpose")
        # An `except` that was there before does not show that the author expects this error.
        is_old = not is_test(use.source.path) and is_unchanged(codebase, use.source, use.call or use.node)
        if not (is_under_version_test if is_old else is_guarded)(use.source, use.node):
            yield from filter(None, [weigh(codebase, vocabulary, change, use, partial(suits, change, use))])


def _is_only_reordered(change: FunctionChanged, use: Use) -> bool:
    """The same values change places, and the names at the use do not tell which order it has."""
    if isinstance(change, SignatureChanged):
        is_permuted = not (change.lost or change.added) and bound_call(change, change.new_function, use).fits
        return is_permuted and not any(is_named_after(node, old) for old, node in shifted(change, use).items())
    if not isinstance(change, ResultChanged) or len(change.origins) != change.old_size:
        return False
    returned = (node.value for node in ast.walk(change.old_function) if isinstance(node, ast.Return))
    names = [[identifier(part) for part in getattr(each, "elts", ())] for each in (receiving(use), *returned)]
    return not all(names[0]) or not names[0] or names[0] not in names[1:]


def _was_updated(codebase: Codebase, change: FunctionChanged, use: Use) -> bool:
    """Whether the author edited this call's arguments or, for a changed result, what is done with it."""
    earlier = codebase.earlier(use.source)
    if not use.call or not earlier or earlier.data == use.source.data:
        return False
    statement = scopes_of(use.source).statement_of(use.node)
    olds = (old for old, new in aligned(earlier, use.source).successors.items() if new is statement)
    had_call = any(change.called_name in earlier.segment(old) for old in olds)
    return had_call and is_unchanged(codebase, use.source, use.call) == isinstance(change, ResultChanged)


def _may_break_calls(change: SignatureChanged) -> bool:
    old, new = Signature.of_function(change.old_function), Signature.of_function(change.new_function)
    keeps_order = new.positional[: len(old.positional)] == old.positional
    keeps_extras = new.has_varargs >= old.has_varargs and new.has_kwargs >= old.has_kwargs
    return not (keeps_order and keeps_extras and new.required <= old.required and {*old.keywords} <= {*new.keywords})


def _is_stale(codebase: Codebase, change: FunctionChanged, use: Use) -> bool:
    if isinstance(change, SignatureChanged):
        return _passes_old_arguments(codebase, change, use)
    if isinstance(change, PropertyChanged):
        return _has_old_brackets(codebase, change, use)
    statement = scopes_of(use.source).statement_of(use.node)
    if not use.call or use.is_partial or not is_unchanged(codebase, use.source, statement):
        return False
    if isinstance(change, AsyncChanged):
        return _lacks_await(codebase, use, use.call) if change.is_async else _has_needless_await(change, use, use.call)
    return isinstance(change, ResultChanged) and _takes_old_result(codebase, change, use)


def suits(change: FunctionChanged, use: Use, method: Function) -> bool:
    """Whether the use, as it stands, would work with another class's method of that name."""
    if isinstance(change, SignatureChanged):
        return not keeps_signature(method) or bound_call(change, method, use).fits
    if isinstance(change, PropertyChanged):
        return is_property(method) != change.is_property
    if isinstance(change, AsyncChanged):
        return type(method) is type(change.old_function)
    return method is not change.new_function


def bound_call(change: FunctionChanged, function: Function, use: Use) -> BoundCall:
    """A `partial` may leave any argument for later."""
    assert use.call
    signature = Signature.of_function(function, is_bound(change, function, use))
    bound = bind(signature, ast.Call(use.node, use.call.args[use.is_partial :], use.call.keywords))
    return replace(bound, unpacks=True, missing=()) if use.is_partial else bound


def _passes_old_arguments(codebase: Codebase, change: SignatureChanged, use: Use) -> bool:
    if not use.call or _may_reach_an_override(codebase, change, use):
        return False
    was, now = (bound_call(change, function, use) for function in (change.old_function, change.new_function))
    if not keeps_signature(change.new_function):  # The decorator may supply arguments, or take some of its own.
        is_alike = decorators(change.old_function) == decorators(change.new_function)
        return is_alike and was.fits and bool(now.unknown) and is_unchanged(codebase, use.source, use.call)
    if not now.fits:
        is_exact = use.certainty is Certainty.RESOLVED and isinstance(change.new.scope, Function)
        return was.fits or (is_exact and not is_unchanged(codebase, use.source, use.call))
    return was.fits and bool(shifted(change, use)) and is_unchanged(codebase, use.source, use.call)


def _may_reach_an_override(codebase: Codebase, change: SignatureChanged, use: Use) -> bool:
    """The method only declares what its subclasses define, and one of them takes this call."""
    if not change.owner or not shapes.has_trivial_body(change.new_function):
        return False
    methods = (each.members.get(change.new_function.name, ()) for each in family_of(codebase, change.owner).subclasses)
    return any(isinstance(node, Function) and suits(change, use, node) for nodes in methods for node in nodes)


def shifted(change: SignatureChanged, use: Use) -> dict[str, ast.expr]:
    """By their old parameter: the arguments that now go to another one, though nothing raises."""
    was, now = (bound_call(change, each, use).arguments for each in (change.old_function, change.new_function))
    goes_to, found = {node: name for name, node in now.items()}, {}
    required = Signature.of_function(change.new_function).required
    for old, node in was.items():
        new = goes_to.get(node, old)
        # Its old name may have gone to a new option.
        has_given_way = new in required and old not in required and not is_named_after(node, old)
        is_renamed = new in change.added and (old in change.lost or has_given_way)
        if new == old or is_renamed or (is_named_after(node, new) and not is_named_after(node, old)):
            continue
        # With another body too, the author may have exchanged only the names.
        if has_same_body(change) or old in change.lost or new in change.added or is_named_after(node, old):
            found[old] = node
    return found


def has_same_body(change: FunctionChanged) -> bool:
    return shapes.shape_of(*change.old_function.body) == shapes.shape_of(*change.new_function.body)


def is_named_after(argument: ast.expr, parameter: str) -> bool:
    return set(words(parameter)) <= set(words(last_name(argument)))


def _has_old_brackets(codebase: Codebase, change: PropertyChanged, use: Use) -> bool:
    parent = scopes_of(use.source).parents[use.node]
    if use.through_class or use.is_partial or not is_unchanged(codebase, use.source, use.call or parent):
        return False
    if not change.is_property:
        return not use.call and not Signature.of_function(change.new_function, bound=True).required
    # The property may give something that can be called.
    gives_a_callable = re.search(
        r"(?i)callable|\btype\[|lambda|partial|\n +def ", change.new.source.segment(change.new_function)
    )
    return bool(use.call) and (has_same_body(change) or not gives_a_callable)


def _lacks_await(codebase: Codebase, use: Use, call: ast.Call) -> bool:
    scopes = scopes_of(use.source)
    parent, home = scopes.parents[call], scopes.functions_around(call)[:1]
    takers = (last_name(node) for node in scopes.ancestors(call) if isinstance(node, ast.Call))
    if isinstance(parent, ast.Await | ast.Yield | ast.Lambda) or any(map(_TAKES_A_COROUTINE.search, takers)):
        return False
    if isinstance(parent, ast.Expr) or not home:
        return True
    if re.search(r"isawaitable|iscoroutine", use.source.segment(home[0])):
        return False
    # The coroutine may be passed on, and awaited by code that the author did update.
    if isinstance(parent, ast.Return) and isinstance(home[0], ast.FunctionDef):
        return not any(
            re.search(rf"await [\w.]*\b{home[0].name}\(", each.text) for each in codebase.mentioning([home[0].name])
        )
    return isinstance(parent, ast.Return) or _is_function_unchanged(codebase, use)


def _has_needless_await(change: AsyncChanged, use: Use, call: ast.Call) -> bool:
    """A function that lost only its `async`. With another body, it may return something to await."""
    returned = (node.value for node in ast.walk(change.new_function) if isinstance(node, ast.Return))
    returns_plainly = not any(isinstance(value, ast.Call | ast.Name | ast.Attribute) for value in returned)
    return isinstance(scopes_of(use.source).parents[call], ast.Await) and (has_same_body(change) or returns_plainly)


def _is_function_unchanged(codebase: Codebase, use: Use) -> bool:
    scopes = scopes_of(use.source)
    home = next(iter(scopes.functions_around(use.node)), scopes.tree)
    earlier = codebase.earlier(use.source)
    text = use.source.segment(home) if isinstance(home, Function) else use.source.text
    return earlier is not None and text.removeprefix("async ") in earlier.text


def receiving(use: Use) -> ast.expr | None:
    """The variable or tuple that a call's result is assigned to."""
    parents = scopes_of(use.source).parents
    parent = parents[use.call] if use.call else None
    parent = parents[parent] if isinstance(parent, ast.Await) else parent
    return parent.targets[0] if isinstance(parent, ast.Assign) and len(parent.targets) == 1 else None


def index_taken(use: Use) -> tuple[ast.Constant, int] | None:
    """The `0` of `function()[0]`."""
    parent = scopes_of(use.source).parents[use.call] if use.call else None
    index = parent.slice if isinstance(parent, ast.Subscript) and parent.value is use.call else None
    return (index, index.value) if isinstance(index, ast.Constant) and isinstance(index.value, int) else None


def _takes_old_result(codebase: Codebase, change: ResultChanged, use: Use) -> bool:
    if (index := index_taken(use)) and change.old_size > 1:
        at = index[1]
        return change.origins.index(at) != at if at in change.origins else len(change.origins) <= at < change.old_size
    target = receiving(use)
    if not isinstance(target, ast.Tuple | ast.List):
        is_read = bool(identifier(target).strip("_"))
        return is_read and change.old_size == 1 and _is_function_unchanged(codebase, use)
    if len(target.elts) != change.old_size or any(isinstance(each, ast.Starred) for each in target.elts):
        return False
    return len(change.origins) != change.old_size or _is_function_unchanged(codebase, use)
