"""A missing `return`, call or `await`, and a result that is thrown away."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Edit
from heal_action.search.mutant import Mutant, quoted
from heal_action.search.mutations.other_call_sites import everywhere, kind_of
from heal_action.search.mutations.site import Site
from heal_action.search.outline import Outline, last_name

_CALLABLES = ("function", "method", "builtin_function_or_method")
_PLAIN_METHODS = frozenset(name for kind in (str, dict, list) for name in dir(kind))


def missing_return(site: Site) -> Iterator[Mutant]:
    statement, function = site.statement, site.function
    if not function or function.name == "__init__" or site.file.block(statement)[-1] is not statement:
        return
    if isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Yield | ast.YieldFrom):
        # In a loop, or with more to come, it would cut other work short.
        around = [outer for outer in site.file.ancestors(statement) if isinstance(outer, ast.stmt)]
        inside = around[: around.index(function)]
        is_last = all(
            site.file.block(outer)[-1] is outer and not isinstance(outer, ast.For | ast.While) for outer in inside
        )
        edit = site.source.insert(site.source.offset(statement.lineno) + len(site.file.indent(statement)), "return ")
        cost = (0.9 if is_last else 1.6) - 0.6 * site.mentions("None")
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
        text, cost = f"return {name}", 1.6 + 0.02 * age + (not site.mentions("None"))
        indented = site.file.indent(statement) + text
        edit = site.source.replace(statement, text) if is_bare else site.line_after(statement, indented)
        yield site.mutant(f"Return `{name}` from `{function.name}`", cost, edit, kind="oversight")


def _call_of(file: Outline, use: ast.expr) -> ast.Call | None:
    parent = file.parents[use]
    return parent if isinstance(parent, ast.Call) and parent.func is use else None


def _calling(file: Outline, use: ast.expr) -> Edit | None:
    return None if _call_of(file, use) else file.source.replace(use, f"{file.source.segment(use)}()")


def _not_calling(file: Outline, use: ast.expr) -> Edit | None:
    call = _call_of(file, use)
    return file.source.replace(call, file.source.segment(use)) if call and not call.args and not call.keywords else None


def _awaiting(file: Outline, use: ast.expr) -> Edit | None:
    call = _call_of(file, use)
    if not call or not isinstance(next(iter(file.functions(call)), None), ast.AsyncFunctionDef):
        return None
    parent, text = file.parents[call], f"await {file.source.segment(call)}"
    leads = isinstance(parent, ast.Attribute | ast.Subscript) or _call_of(file, call)
    return None if isinstance(parent, ast.Await) else file.source.replace(call, f"({text})" if leads else text)


def missing_call(site: Site) -> Iterator[Mutant]:
    hinted = site.mentions("function", "method")
    for node in site.read():
        if not isinstance(node, ast.Name | ast.Attribute) or not (edit := _calling(site.file, node)):
            continue
        name, value = last_name(node), site.values.get(site.text(node))
        is_method = isinstance(node, ast.Attribute) and name in _PLAIN_METHODS
        if kind_of(site.file, name) != "value" or is_method or (value and value.type in _CALLABLES):
            cost = 1.0 if hinted else 1.7
        elif name not in ("self", "cls") and (hinted or isinstance(node, ast.Attribute) or name not in site.variables):
            cost = 2.2 if hinted else 3.4
        else:
            continue
        yield from everywhere(site, site.within(node, cost, edit, kind="oversight"), name, _calling)


def needless_call(site: Site) -> Iterator[Mutant]:
    if any("is not callable" in error.message for error in site.errors):
        for call in site.find(ast.Call):
            if edit := _not_calling(site.file, call.func):
                mutant = site.within(call, 1.0, edit, kind="oversight")
                yield from everywhere(site, mutant, last_name(call.func), _not_calling)
            elif len(call.args) == 1 and not call.keywords:
                yield site.replace(call, f"{site.text(call.func)}[{site.text(call.args[0])}]", 1.4, kind="oversight")


def missing_await(site: Site) -> Iterator[Mutant]:
    for call in site.find(ast.Call):
        if edit := _awaiting(site.file, call.func):
            name = last_name(call.func)
            cost = (0.3 if kind_of(site.file, name) == "coroutine" else 2.0) - 0.8 * site.mentions("coroutine")
            yield from everywhere(site, site.within(call, cost, edit, kind="oversight"), name, _awaiting)


def discarded_result(site: Site) -> Iterator[Mutant]:
    """`text.strip()` for `text = text.strip()`, and `items = items.sort()` for `items.sort()`."""
    statement, start = site.statement, site.source.start(site.statement)
    match statement:
        case ast.Expr(ast.Call(func, args)):
            for subject in (getattr(func, "value", None), *args[:1]):
                if isinstance(subject, ast.Name | ast.Attribute) and last_name(subject) != "self":
                    edit = site.source.insert(start, f"{site.text(subject)} = ")
                    yield site.within(statement, 2.2, edit, kind="oversight")
            if last_name(func).endswith(("Error", "Exception")):
                yield site.within(statement, 0.5, site.source.insert(start, "raise "), kind="oversight")
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
            yield site.replace(statement, f"{site.text(left)} = {site.text(right)}", 0.5, kind="oversight")
        case ast.Assign([target], ast.Call(ast.Attribute(owner)) as call) if site.text(target) == site.text(owner):
            edit = Edit(site.source.path, start, site.source.start(call), "")
            if site.mentions("None"):
                yield site.within(statement, 1.4, edit, kind="oversight")
    for call in site.find(ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "sort" and not isinstance(statement, ast.Expr):
            arguments = ", ".join([site.text(call.func.value), *map(site.text, call.keywords)])
            yield site.replace(call, f"sorted({arguments})", 1.2, kind="oversight")


def missing_f(site: Site) -> Iterator[Mutant]:
    for node in site.find(ast.Constant):
        if isinstance(node.value, str) and not isinstance(site.parent(node), ast.JoinedStr | ast.Attribute):
            names = re.findall(r"\{([A-Za-z_]\w*)", node.value)
            if names and set(names) & set(site.variables):
                yield site.replace(node, f"f{site.text(node)}", 0.8, kind="oversight")


OPERATORS = (
    missing_return,
    unreturned_variable,
    missing_call,
    needless_call,
    missing_await,
    discarded_result,
    missing_f,
)
