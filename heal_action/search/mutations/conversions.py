"""A value of the wrong shape: a dict for its items, a number for its text, a tuple for its member."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import Function, identifier
from heal_action.core.kinds import Kind
from heal_action.project.source import parse
from heal_action.search.lookups import first_statement
from heal_action.search.mutant import Mutant, quoted
from heal_action.search.mutations.site import Site

_STRING = re.compile(r"""(?<!["'])(["'])(?!\1)(?:\\.|(?!\1).)*\1(?!["'])""")


def iterated(site: Site) -> Iterator[Mutant]:
    for loop in (node for node in site.nodes if isinstance(node, ast.For | ast.comprehension)):
        if isinstance(loop.target, ast.Tuple):
            cost = 1.0 if site.fails_with(Kind.TOO_MANY_TO_UNPACK, Kind.CANNOT_UNPACK) else 2.6
            yield site.replace(loop.iter, f"{site.atom(loop.iter)}.items()", cost, kind="oversight")
            yield site.replace(loop.iter, f"enumerate({site.text(loop.iter)})", cost + 0.2, kind="oversight")
        elif not isinstance(loop.iter, ast.Call):
            yield site.replace(loop.iter, f"{site.atom(loop.iter)}.values()", 3.0)


def conversion(site: Site) -> Iterator[Mutant]:
    if not any(error.exception == "TypeError" and "str" in error.facts.mentioned_types for error in site.errors):
        return
    has_none = any("NoneType" in failure.facts.words for failure in site.failures)
    for node in site.read():
        value = site.values.get(site.text(node))
        if site.is_called(node) or isinstance(site.parent(node), ast.Attribute) or has_none:
            continue
        is_text, is_unknown = bool(value and value.type == "str"), not value
        for name, cost in (("str", 2.2), ("int", 2.3), ("float", 2.5)):
            if is_unknown or is_text != (name == "str"):
                yield site.replace(node, f"{name}({site.text(node)})", cost + 0.3 * is_unknown)


def text_and_bytes(site: Site) -> Iterator[Mutant]:
    if any("bytes" in error.facts.mentioned_types for error in site.errors):
        for node in site.read():
            value = site.values.get(site.text(node))
            if value and value.type in ("str", "bytes") and not isinstance(site.parent(node), ast.Attribute):
                method = "encode" if value.type == "str" else "decode"
                yield site.replace(node, f"{site.text(node)}.{method}()", 1.4, kind="oversight")


def unpacking(site: Site) -> Iterator[Mutant]:
    """Another caller takes the result apart."""
    match site.statement:
        case ast.Assign([ast.Name() as target], ast.Call(function)):
            for call in site.scopes.all(ast.Call):
                members = getattr(getattr(site.parent(call), "targets", [None])[0], "elts", [])
                for at, member in enumerate(members if identifier(call.func) == identifier(function) else ()):
                    text = ", ".join(target.id if other == at else "_" for other in range(len(members)))
                    why = f"line {call.lineno} unpacks the same call"
                    yield site.replace(target, text, 1.0 if identifier(member) == target.id else 1.6, why=why)


def tuple_result(site: Site) -> Iterator[Mutant]:
    """What is called now returns a tuple, of which this caller wants one member."""
    match site.statement:
        case ast.Assign([ast.Name() as target], ast.Call()) if live := site.values.get(target.id):
            match parse(live.text) if live.type == "tuple" else None:
                case ast.Module([ast.Expr(ast.Tuple(members))]) if 1 < (size := len(members)) < 5:
                    for at in range(size):
                        text = ", ".join(target.id if other == at else "_" for other in range(size))
                        yield site.replace(target, text, 1.8 + 0.1 * at, why=f"the call returns {size} values")


def commas(site: Site) -> Iterator[Mutant]:
    """A stray one makes a tuple, and a missing one joins two strings."""
    value = getattr(site.statement, "value", None)
    if isinstance(value, ast.Tuple) and len(value.elts) == 1 and site.text(value).endswith(","):
        yield site.replace(value, site.text(value).removesuffix(",").rstrip(), 0.3, kind="oversight")
    for node in site.find(ast.Constant):
        if isinstance(node.value, str) and isinstance(site.parent(node), ast.List | ast.Tuple | ast.Set | ast.Call):
            for part in list(_STRING.finditer(site.text(node)))[:-1]:
                edit = site.source.insert(site.source.start(node) + part.end(), ",")
                yield site.mutant(f"Put a comma after {quoted(part[0])}", 0.8, edit, kind="oversight")


def missing_f(site: Site) -> Iterator[Mutant]:
    for node in site.find(ast.Constant):
        if isinstance(node.value, str) and not isinstance(site.parent(node), ast.JoinedStr | ast.Attribute):
            names = re.findall(r"\{([A-Za-z_]\w*)", node.value)
            if names and set(names) & set(site.variables):
                yield site.replace(node, f"f{site.text(node)}", 0.8, kind="oversight")


def mutable_default(site: Site) -> Iterator[Mutant]:
    function = site.statement
    if not isinstance(function, Function) or function.body[0].lineno == function.lineno:
        return
    signature, top = function.args, first_statement(function)
    defaults = [
        *zip(reversed(signature.args), reversed(signature.defaults), strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    for parameter, default in defaults:
        if default and site.text(default) in ("[]", "{}", "set()"):
            name, indent = parameter.arg, site.indent(top)
            step = indent.removeprefix(site.indent(function))
            fresh = f"if {name} is None:\n{indent}{step}{name} = {site.text(default)}"
            edits = site.source.replace(default, "None"), site.line_before(top, fresh)
            yield site.mutant(f"Give each call its own `{name}`", -0.5, *edits, kind="oversight")


OPERATORS = (iterated, conversion, text_and_bytes, unpacking, tuple_result, commas, missing_f, mutable_default)
