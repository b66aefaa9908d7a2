"""A value that is not there: an unhandled `None`, a missing key, an attribute or a variable that was never set."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import Function, identifier, line_range
from heal_action.core.kinds import Kind
from heal_action.search.lookups import definitions, first_statement
from heal_action.search.mutant import Mutant, quoted
from heal_action.search.mutations.site import Site

_EMPTY = {"[]": list, '""': str, "{}": dict, "0": int, "set()": set}


def _empties(site: Site, node: ast.expr) -> dict[str, float]:
    """The empty values that suit what is done with a node, with their costs."""
    parent = site.parent(node)
    if isinstance(parent, ast.Attribute):
        fitting = [text for text, kind in _EMPTY.items() if hasattr(kind, parent.attr)]
    elif isinstance(parent, ast.keyword) and not parent.arg:
        fitting = ["{}"]
    elif isinstance(parent, ast.BinOp | ast.AugAssign):
        fitting = ["0", '""', "[]"]
    elif isinstance(parent, ast.Compare):
        fitting = ["[]", "{}"] if isinstance(parent.ops[0], ast.In | ast.NotIn) else ["0"]
    elif isinstance(parent, ast.Subscript):
        fitting = ["{}", "[]"]
    elif isinstance(parent, ast.For | ast.comprehension | ast.Starred):
        fitting = ["[]"]
    else:
        fitting = ["[]", '""', "0", "{}"]
    return {text: 0.1 * at for at, text in enumerate(fitting)}


def none(site: Site) -> Iterator[Mutant]:
    """No mutant here returns early, which would skip the rest of the function's work."""
    if not any("NoneType" in error.facts.words for error in site.errors):
        return
    for node in site.read():
        text, value = site.text(node), site.values.get(site.text(node))
        if (value.type != "NoneType" if value else site.is_called(node)) or isinstance(site.parent(node), ast.Expr):
            continue
        # A guard may hide a fault further up, so it comes after the edits that would repair one.
        cost = 2.6 if value else 2.8
        for empty, extra in _empties(site, node).items() if not site.is_called(node) else ():
            yield site.replace(node, site.parenthesised(node, f"{text} or {empty}"), cost + extra)
        yield from _guards(site, node, cost)


def _guards(site: Site, node: ast.expr, cost: float) -> Iterator[Mutant]:
    statement, check = site.statement, f"{site.text(node)} is not None"
    if isinstance(node, ast.Call) and identifier(node.func) != "get":
        return  # It would be called twice.
    above = [outer for outer in site.scopes.ancestors(node) if isinstance(outer, ast.expr)]
    for condition in filter(site.is_condition, above):
        guarded = f"{check} and {site.atom(condition) if isinstance(condition, ast.BoolOp) else site.text(condition)}"
        parent = site.parent(condition)
        is_conjunct = isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.And)
        yield site.replace(condition, guarded if is_conjunct else site.parenthesised(condition, guarded), cost - 0.1)
        alternative = f"{site.text(node)} is None or {site.text(condition)}"
        yield site.replace(condition, site.parenthesised(condition, alternative), cost + 0.2)
    for outer in above:
        if isinstance(outer, ast.Call | ast.Attribute | ast.Subscript) and not site.is_called(outer):
            yield site.replace(outer, site.parenthesised(outer, f"{site.text(outer)} if {check} else None"), cost + 0.7)
    if isinstance(statement, ast.Expr | ast.AugAssign | ast.Assign):
        indent = site.indent(statement)
        text = f"{indent}if {check}:\n{site.lines([statement], indent + site.step)}"
        summary = f"Run line {statement.lineno} only if {quoted(check)}"
        yield site.mutant(summary, cost + 0.4, site.rewrite([statement], text))


def _is_optional(site: Site, node: ast.expr) -> bool:
    signature = ast.unparse(site.function.args) if site.function else ""
    return bool(re.search(rf"\b{identifier(node)}(: [^=]*)?=None", signature))


def falsy(site: Site) -> Iterator[Mutant]:
    """`if limit:` takes 0 for no limit, and `is None` lets an empty value through."""
    for node in site.nodes:
        match node:
            case ast.UnaryOp(ast.Not(), ast.Name() | ast.Attribute() as subject):
                yield site.replace(node, f"{site.text(subject)} is None", 2.3 - _is_optional(site, subject))
            case ast.Name() | ast.Attribute() if site.is_condition(node):
                if not isinstance(site.parent(node), ast.UnaryOp):
                    yield site.replace(node, f"{site.text(node)} is not None", 2.3 - _is_optional(site, node))
            case ast.Compare(subject, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
                yield site.replace(node, "not " * isinstance(operator, ast.Is) + site.atom(subject), 2.6)
            case ast.BoolOp(ast.Or(), [ast.Name() as subject, default]) if not site.is_condition(node):
                text = f"{site.text(default)} if {subject.id} is None else {subject.id}"
                yield site.replace(node, site.parenthesised(node, text), 2.6)


def missing_key(site: Site) -> Iterator[Mutant]:
    statement = site.statement
    for node in site.find(ast.Subscript) if site.raised(Kind.MISSING_KEY) else ():
        owner, key, parent = site.text(node.value), site.text(node.slice), site.parent(node)
        if isinstance(statement, ast.AugAssign) and node is statement.target and isinstance(statement.op, ast.Add):
            text = f"{site.text(node)} = {owner}.get({key}, 0) + {site.atom(statement.value)}"
            yield site.replace(statement, text, 2.6)
        elif isinstance(parent, ast.Attribute) and parent.attr in ("append", "extend", "add"):
            yield site.replace(node, f"{owner}.setdefault({key}, {'set()' if parent.attr == 'add' else '[]'})", 2.6)
        elif isinstance(node.ctx, ast.Load):
            yield site.replace(node, f"{owner}.get({key})", 3.4)
            for empty, extra in _empties(site, node).items():
                yield site.replace(node, f"{owner}.get({key}, {empty})", 3.6 + extra)


def _first_values(site: Site, scope: ast.AST, name: str) -> dict[str, float]:
    """What a variable or an attribute might start as, going by how it is used."""
    found = {"None": 0.8, "False": 1.0, "0": 1.1, "[]": 1.2, "{}": 1.3, '""': 1.4, "set()": 1.5, "True": 1.6}
    for node in ast.walk(scope):
        if not isinstance(node, ast.Name | ast.Attribute) or identifier(node) != name:
            continue
        hints: dict[str, float] = {}
        match site.parent(node):
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
                hints = {"None": -0.2}
            case ast.Assign(_, ast.Constant(bool() as flag)):
                hints = {str(not flag): 0.0}
            case ast.Assign(_, ast.List(elts=[]) | ast.Dict(keys=[]) | ast.Constant(0 | None | "") as value):
                hints = {site.text(value): -0.1}
            case ast.Attribute() | ast.AugAssign() | ast.Subscript() | ast.For() | ast.BinOp():
                hints = {text: cost + 0.2 for text, cost in _empties(site, node).items()}
        found |= {text: min(cost, found.get(text, cost)) for text, cost in hints.items()}
    return found


def unset_attribute(site: Site) -> Iterator[Mutant]:
    missing = {facts.name for facts in site.raised(Kind.MISSING_ATTRIBUTE)}
    for node in (node for node in site.find(ast.Attribute) if node.attr in missing):
        owner = site.owner if identifier(node.value) == "self" else _class_of(site, node)
        methods = {member.name: member for member in owner.body if isinstance(member, Function)} if owner else {}
        if not owner or not (start := methods.get("__init__") or methods.get("__post_init__")):
            continue
        if owner.bases and f".{start.name}(" not in site.text(start):
            yield from _base_initialisers(site, start)
        values = {parameter.arg: -0.5 for parameter in start.args.args if parameter.arg == node.attr.lstrip("_")}
        uses = [use for use in site.scopes.all(ast.Attribute) if use.attr == node.attr]
        # An attribute that nothing ever fills is a misspelling, or work that is still to be written.
        if any(_fills(site, use) for use in uses):
            values |= _first_values(site, site.scopes.tree, node.attr)
        assignments = [line for line in start.body if isinstance(line, ast.Assign | ast.AnnAssign)]
        for after in dict.fromkeys([*assignments[-1:], start.body[-1]]):
            for value, cost in values.items():
                line = f"self.{node.attr} = {value}"
                edit = site.line_after(after, line)
                yield site.mutant(f"Set `{line}` in `{owner.name}.{start.name}`", cost + 1.0, edit, kind="oversight")


def _base_initialisers(site: Site, start: Function) -> Iterator[Mutant]:
    names = [parameter.arg for parameter in start.args.args[1:]]
    for count in range(len(names) + 1):
        call = f"super().{start.name}({', '.join(names[:count])})"
        edit = site.line_before(first_statement(start), call)
        yield site.mutant(f"Call `{call}`", 0.3 - 0.01 * count, edit, kind="oversight")


def _class_of(site: Site, node: ast.Attribute) -> ast.ClassDef | None:
    value = site.values.get(site.text(node.value))
    definition = definitions(site.source).get(value.type) if value else None
    return definition if isinstance(definition, ast.ClassDef) else None


def _fills(site: Site, use: ast.Attribute) -> bool:
    parent = site.parent(use)
    grows = isinstance(parent, ast.Attribute) and parent.attr in ("append", "extend", "add", "update", "setdefault")
    return grows or any(isinstance(getattr(node, "ctx", None), ast.Store) for node in (use, parent))


def unbound_local(site: Site) -> Iterator[Mutant]:
    if not (function := site.function):
        return
    for name in {facts.name for facts in site.raised(Kind.UNBOUND_LOCAL)}:
        stores = [n for n in ast.walk(function) if isinstance(n, ast.Name) and n.id == name]
        first = min((store.lineno for store in stores), default=site.statement.lineno)
        # In the block that holds both lines, so that no item of a loop gets the value of the one before.
        starts = [
            sibling
            for statement in (site.statement, *site.enclosing[: site.enclosing.index(function)])
            for sibling in site.scopes.block(statement)
            if first in line_range(sibling) and not site.text(sibling).startswith("elif")
        ]
        accumulates = any(isinstance(site.parent(store), ast.AugAssign) for store in stores)
        for start in starts if accumulates else starts[:1]:
            for value, cost in _first_values(site, function, name).items():
                edit = site.line_before(start, f"{name} = {value}")
                yield site.mutant(f"Start with `{name} = {value}`", cost + 2.0, edit)
        yield from _declarations(site, function, name)


def _declarations(site: Site, function: Function, name: str) -> Iterator[Mutant]:
    outer = {"nonlocal": site.functions[1].body if site.functions[1:] else [], "global": site.scopes.tree.body}
    for word, body in outer.items():
        targets = (getattr(statement, "targets", [getattr(statement, "target", statement)]) for statement in body)
        if any(identifier(target) == name for group in targets for target in group):
            edit = site.line_before(first_statement(function), f"{word} {name}")
            yield site.mutant(f"Declare `{word} {name}`", 0.5, edit, kind="oversight")


OPERATORS = (none, falsy, missing_key, unset_attribute, unbound_local)
