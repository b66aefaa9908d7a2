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


def unpacking(site: Site) -> Iterator[Mutant]:
    """What is called returns a tuple, of which this caller wants one member."""
    match site.statement:
        case ast.Assign([ast.Name() as target], ast.Call(function)):
            for names, cost, why in _tuple_shapes(site, target.id, identifier(function)):
                for at, name in enumerate(names):
                    text = ", ".join(target.id if other == at else "_" for other in range(len(names)))
                    yield site.replace(target, text, 1.0 if name == target.id else cost, why=why)


def _tuple_shapes(site: Site, target: str, callee: str) -> Iterator[tuple[list[str], float, str]]:
    """The members' names, the cost and the evidence: from other callers, and from the live value."""
    for assignment in site.scopes.all(ast.Assign):
        match assignment:
            case ast.Assign([ast.Tuple(members)], ast.Call(function)) if identifier(function) == callee:
                yield list(map(identifier, members)), 1.6, f"line {assignment.lineno} unpacks the same call"
    match parse(live.text) if (live := site.values.get(target)) and live.type == "tuple" else None:
        case ast.Module([ast.Expr(ast.Tuple(members))]) if 1 < len(members) < 5:
            yield [""] * len(members), 1.8, f"the call returns {len(members)} values"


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


OPERATORS = (iterated, conversion, unpacking, commas, missing_f, mutable_default)
