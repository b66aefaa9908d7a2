"""Mistakes that the error itself points to: another language's method, the wrong brackets, text for bytes."""

import ast
from collections.abc import Iterator

from heal_action.search.mutant import Mutant
from heal_action.search.mutations.site import Site

_FOREIGN_METHODS = {
    "push": "append add",
    "add": "append",
    "append": "add",
    "addAll": "extend update",
    "trim": "strip",
    "toUpperCase": "upper",
    "toLowerCase": "lower",
    "indexOf": "index find",
    "entries": "items",
}


def _raises(site: Site, *phrases: str) -> bool:
    return any(phrase in error.message for error in site.errors for phrase in phrases)


def foreign_member(site: Site) -> Iterator[Mutant]:
    for node in site.find(ast.Attribute):
        if _raises(site, f"has no attribute '{node.attr}'"):
            for name in _FOREIGN_METHODS.get(node.attr, "").split():
                yield site.replace(node, f"{site.atom(node.value)}.{name}", 0.6, kind="oversight")
            if node.attr in ("length", "size", "len"):
                parent = site.parent(node)
                whole = parent if isinstance(parent, ast.Call) and site.is_called(node) and not parent.args else node
                yield site.replace(whole, f"len({site.text(node.value)})", 0.6, kind="oversight")


def subscripted_function(site: Site) -> Iterator[Mutant]:
    if _raises(site, "method' object is not subscriptable", "function' object is not subscriptable"):
        for node in site.find(ast.Subscript):
            yield site.replace(node, f"{site.text(node.value)}({site.text(node.slice)})", 1.0, kind="oversight")


def text_and_bytes(site: Site) -> Iterator[Mutant]:
    if _raises(site, "bytes", "must be encoded"):
        for node in site.read():
            value = site.values.get(site.text(node))
            if value and value.type in ("str", "bytes") and not isinstance(site.parent(node), ast.Attribute):
                method = "encode" if value.type == "str" else "decode"
                yield site.replace(node, f"{site.text(node)}.{method}()", 1.4, kind="oversight")


def format_arguments(site: Site) -> Iterator[Mutant]:
    """`"%s %s" % a, b` formats `a` alone."""
    for node in site.nodes if _raises(site, "not enough arguments for format") else ():
        members = node.args if isinstance(node, ast.Call) else node.elts if isinstance(node, ast.Tuple) else []
        for at, member in enumerate(members[:-1]):
            if isinstance(member, ast.BinOp) and isinstance(member.op, ast.Mod) and isinstance(node, ast.expr):
                for last in members[at + 1 :]:
                    opening = site.source.insert(site.source.start(member.right), "(")
                    closing = site.source.insert(site.source.end(last), ")")
                    yield site.within(node, 0.6, opening, closing, kind="oversight")


def receiver_passed_again(site: Site) -> Iterator[Mutant]:
    for call in site.find(ast.Call) if _raises(site, "positional argument", "multiple values") else ():
        match call:
            case ast.Call(ast.Attribute(owner), [ast.Name("self"), *rest]) if site.text(owner) in ("self", "super()"):
                arguments = ", ".join([*map(site.text, rest), *map(site.text, call.keywords)])
                yield site.replace(call, f"{site.text(call.func)}({arguments})", 0.3, kind="oversight")


OPERATORS = (foreign_member, subscripted_function, text_and_bytes, format_arguments, receiver_passed_again)
