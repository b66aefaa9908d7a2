"""A missing `return`, call or `await`, and a result that is thrown away."""

import ast
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.core.kinds import Kind
from heal_action.core.records import Edit
from heal_action.project.source import Source
from heal_action.search.mutant import Mutant, quoted
from heal_action.search.mutations.other_call_sites import kind_of, with_other_uses
from heal_action.search.mutations.site import Site

_CALLABLES = ("function", "method", "builtin_function_or_method")
_PLAIN_METHODS = frozenset(name for kind in (str, dict, list) for name in dir(kind))


def missing_return(site: Site) -> Iterator[Mutant]:
    statement, function = site.statement, site.function
    if not function or function.name == "__init__" or site.scopes.block(statement)[-1] is not statement:
        return
    if isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Yield | ast.YieldFrom):
        # In a loop, or with more to come, it would cut other work short.
        around = site.enclosing[: site.enclosing.index(function)]
        is_last = all(site.scopes.block(s)[-1] is s and not isinstance(s, ast.For | ast.While) for s in around)
        edit = site.source.insert(site.source.offset(statement.lineno) + len(site.indent(statement)), "return ")
        cost = (0.9 if is_last else 1.6) - 0.6 * site.mentions("NoneType")
        yield site.mutant(f"Return {quoted(site.text(statement))}", cost, edit, kind="oversight")


def unreturned_variable(site: Site) -> Iterator[Mutant]:
    """The function ends without `return`, or with a bare one."""
    statement, function = site.statement, site.function
    if not function or function.name == "__init__":
        return
    is_bare = isinstance(statement, ast.Return) and not statement.value
    if not is_bare and (function.body[-1] is not statement or isinstance(statement, ast.Return | ast.Raise)):
        return
    for age, name in enumerate(reversed(site.variables[-10:])):
        text, cost = f"return {name}", 1.6 + 0.02 * age + (not site.mentions("NoneType"))
        edit = site.source.replace(statement, text) if is_bare else site.line_after(statement, text)
        yield site.mutant(f"Return `{name}` from `{function.name}`", cost, edit, kind="oversight")


def _call_of(source: Source, use: ast.expr) -> ast.Call | None:
    parent = scopes_of(source).parents[use]
    return parent if isinstance(parent, ast.Call) and parent.func is use else None


def _calling(source: Source, use: ast.expr) -> Edit | None:
    return None if _call_of(source, use) else source.replace(use, f"{source.segment(use)}()")


def _not_calling(source: Source, use: ast.expr) -> Edit | None:
    call = _call_of(source, use)
    return source.replace(call, source.segment(use)) if call and not call.args and not call.keywords else None


def _awaiting(source: Source, use: ast.expr) -> Edit | None:
    call = _call_of(source, use)
    if not call or not isinstance(next(iter(scopes_of(source).functions_around(call)), None), ast.AsyncFunctionDef):
        return None
    parent, text = scopes_of(source).parents[call], f"await {source.segment(call)}"
    leads = isinstance(parent, ast.Attribute | ast.Subscript) or _call_of(source, call)
    return None if isinstance(parent, ast.Await) else source.replace(call, f"({text})" if leads else text)


def missing_call(site: Site) -> Iterator[Mutant]:
    hinted = site.mentions("function")
    for node in site.read():
        if not isinstance(node, ast.Name | ast.Attribute) or not (edit := _calling(site.source, node)):
            continue
        name, value = identifier(node), site.values.get(site.text(node))
        is_method = isinstance(node, ast.Attribute) and name in _PLAIN_METHODS
        if kind_of(site.source, name) != "value" or is_method or (value and value.type in _CALLABLES):
            cost = 1.0 if hinted else 1.7
        elif name not in ("self", "cls") and (hinted or isinstance(node, ast.Attribute) or name not in site.variables):
            cost = 2.2 if hinted else 3.4
        else:
            continue
        yield from with_other_uses(site, site.within(node, cost, edit, kind="oversight"), name, _calling)


def needless_call(site: Site) -> Iterator[Mutant]:
    if site.raised(Kind.NOT_CALLABLE):
        for call in site.find(ast.Call):
            if edit := _not_calling(site.source, call.func):
                mutant = site.within(call, 1.0, edit, kind="oversight")
                yield from with_other_uses(site, mutant, identifier(call.func), _not_calling)
            elif len(call.args) == 1 and not call.keywords:
                yield site.replace(call, f"{site.text(call.func)}[{site.text(call.args[0])}]", 1.4, kind="oversight")


def missing_await(site: Site) -> Iterator[Mutant]:
    for call in site.find(ast.Call):
        if edit := _awaiting(site.source, call.func):
            name = identifier(call.func)
            cost = (0.3 if kind_of(site.source, name) == "coroutine" else 2.0) - 0.8 * site.mentions("coroutine")
            yield from with_other_uses(site, site.within(call, cost, edit, kind="oversight"), name, _awaiting)


def discarded_result(site: Site) -> Iterator[Mutant]:
    """`text.strip()` for `text = text.strip()`, and `items = items.sort()` for `items.sort()`."""
    statement, start = site.statement, site.source.start(site.statement)
    match statement:
        case ast.Expr(ast.Call(func, args)):
            for subject in (getattr(func, "value", None), *args[:1]):
                if isinstance(subject, ast.Name | ast.Attribute) and identifier(subject) != "self":
                    edit = site.source.insert(start, f"{site.text(subject)} = ")
                    yield site.within(statement, 2.2, edit, kind="oversight")
            if identifier(func).endswith(("Error", "Exception")):
                yield site.within(statement, 0.5, site.source.insert(start, "raise "), kind="oversight")
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
            yield site.replace(statement, f"{site.text(left)} = {site.text(right)}", 0.5, kind="oversight")
        case ast.Assign([target], ast.Call(ast.Attribute(owner)) as call) if site.text(target) == site.text(owner):
            edit = Edit(site.source.path, start, site.source.start(call), "")
            if site.mentions("NoneType"):
                yield site.within(statement, 1.4, edit, kind="oversight")
    for call in site.find(ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "sort" and not isinstance(statement, ast.Expr):
            arguments = ", ".join([site.text(call.func.value), *map(site.text, call.keywords)])
            yield site.replace(call, f"sorted({arguments})", 1.2, kind="oversight")


OPERATORS = (missing_return, unreturned_variable, missing_call, needless_call, missing_await, discarded_result)
