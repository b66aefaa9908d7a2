"""Mistakes that the error itself points to: another language's method, the wrong brackets, text for bytes."""

import ast
from collections.abc import Iterator

from heal_action.core.kinds import CALL_KINDS, Kind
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


def foreign_member(site: Site) -> Iterator[Mutant]:
    missing = {facts.name for facts in site.raised(Kind.MISSING_ATTRIBUTE)}
    for node in site.find(ast.Attribute):
        if node.attr in missing:
            for name in _FOREIGN_METHODS.get(node.attr, "").split():
                yield site.replace(node, f"{site.atom(node.value)}.{name}", 0.6, kind="oversight")
            if node.attr in ("length", "size", "len"):
                parent = site.parent(node)
                whole = parent if isinstance(parent, ast.Call) and site.is_called(node) and not parent.args else node
                yield site.replace(whole, f"len({site.text(node.value)})", 0.6, kind="oversight")


def subscripted_function(site: Site) -> Iterator[Mutant]:
    if any(facts.type.endswith(("method", "function")) for facts in site.raised(Kind.NOT_SUBSCRIPTABLE)):
        for node in site.find(ast.Subscript):
            yield site.replace(node, f"{site.text(node.value)}({site.text(node.slice)})", 1.0, kind="oversight")


def text_and_bytes(site: Site) -> Iterator[Mutant]:
    if site.raised_about("bytes"):
        for node in site.read():
            value = site.values.get(site.text(node))
            if value and value.type in ("str", "bytes") and not isinstance(site.parent(node), ast.Attribute):
                method = "encode" if value.type == "str" else "decode"
                yield site.replace(node, f"{site.text(node)}.{method}()", 1.4, kind="oversight")


def format_arguments(site: Site) -> Iterator[Mutant]:
    """`"%s %s" % a, b` formats `a` alone."""
    for node in site.nodes if site.raised(Kind.TOO_FEW_FORMAT_ARGUMENTS) else ():
        members = node.args if isinstance(node, ast.Call) else node.elts if isinstance(node, ast.Tuple) else []
        for at, member in enumerate(members[:-1]):
            if isinstance(member, ast.BinOp) and isinstance(member.op, ast.Mod) and isinstance(node, ast.expr):
                for last in members[at + 1 :]:
                    opening = site.source.insert(site.source.start(member.right), "(")
                    closing = site.source.insert(site.source.end(last), ")")
                    yield site.within(node, 0.6, opening, closing, kind="oversight")


def receiver_passed_again(site: Site) -> Iterator[Mutant]:
    for call in site.find(ast.Call) if site.raised(*CALL_KINDS) else ():
        match call:
            case ast.Call(ast.Attribute(owner), [ast.Name("self"), *rest]) if site.text(owner) in ("self", "super()"):
                arguments = ", ".join([*map(site.text, rest), *map(site.text, call.keywords)])
                yield site.replace(call, f"{site.text(call.func)}({arguments})", 0.3, kind="oversight")


OPERATORS = (foreign_member, subscripted_function, text_and_bytes, format_arguments, receiver_passed_again)
