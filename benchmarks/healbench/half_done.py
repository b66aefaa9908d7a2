"""Half-done changes to a helper that stands for `len` in a real package. One module is left with the old form."""

import ast
import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from healbench.projects import Overlay
from healbench.slips import Edit, Module, body_nodes


class Form(NamedTuple):
    definition: str
    use: str
    """What stands for `len({0})`."""


def function(parameters: str, result: str, name: str = "size_of") -> str:
    return f"def {name}({parameters}):\n    return {result}\n"


def extent(member: str) -> str:
    indented = "".join(f"    {line}" for line in member.splitlines(keepends=True))
    return f"class Extent:\n    def __init__(self, items):\n        self.items = items\n\n{indented}"


def record(field: str) -> str:
    head = f"from dataclasses import dataclass\n\n\n@dataclass\nclass Extent:\n    {field}: int\n\n\n"
    return head + function("items", f"Extent({field}=len(items))", "measure")


def unit(member: str) -> str:
    head = f"import enum\n\n\nclass Unit(enum.Enum):\n    {member} = 1\n    PAIR = 2\n\n\n"
    return head + function("items, unit", "len(items) // unit.value")


PLAIN = Form(function("items", "len(items)"), "size_of({0})")
SCALED = Form(function("items, step", "len(items) // step"), "size_of({0}, 1)")
METHOD = Form(extent(function("self", "len(self.items)", "size")), "Extent({0}).size()")
CHANGES = {
    "inlined": (PLAIN, Form("", "len({0})")),
    "replaced": (PLAIN, METHOD),
    "added parameter": (PLAIN, Form(function("items, step", "len(items) // step"), "size_of({0}, step=1)")),
    "removed parameter": (SCALED, PLAIN),
    "reordered": (SCALED, Form(function("step, items", "len(items) // step"), "size_of(1, {0})")),
    "keyword-only": (SCALED, Form(function("items, *, step", "len(items) // step"), "size_of({0}, step=1)")),
    "field": (Form(record("amount"), "measure({0}).amount"), Form(record("size"), "measure({0}).size")),
    "enum member": (Form(unit("ITEM"), "size_of({0}, Unit.ITEM)"), Form(unit("SINGLE"), "size_of({0}, Unit.SINGLE)")),
    "result": (
        Form(function("items", "len(items), type(items)"), "size_of({0})[0]"),
        Form(function("items", "type(items), len(items)"), "size_of({0})[1]"),
    ),
    "property": (METHOD, Form(extent("@property\n" + function("self", "len(self.items)", "size")), "Extent({0}).size")),
    "into a class": (PLAIN, Form(extent("@staticmethod\n" + PLAIN.definition), "Extent.size_of({0})")),
    "key": (
        Form(function("items", "{'amount': len(items)}"), "size_of({0})['amount']"),
        Form(function("items", "{'size': len(items)}"), "size_of({0})['size']"),
    ),
}


def sites(module: Module) -> list[ast.Call]:
    calls = (node for each in module.functions for node in body_nodes(each) if isinstance(node, ast.Call))
    return [call for call in calls if module.text(call).startswith("len(") and module.text(call).count("len(") == 1]


def rewritten(module: Module, form: Form, helper: str) -> str:
    edits = [module.replace(call, form.use.format(module.text(call.args[0]))) for call in sites(module)]
    if names := sorted(set(re.findall(r"(?<!\.)\b(size_of|measure|Extent|Unit)\b", form.use))):
        is_head = (isinstance(node, ast.Expr) or "__future__" in module.text(node)[:20] for node in module.tree.body)
        first = module.tree.body[list(is_head).index(False)]
        start = module.line_starts[min(node.lineno for node in (first, *getattr(first, "decorator_list", ()))) - 1]
        edits.append(Edit(start, start, f"from {helper} import {', '.join(names)}\n"))
    return module.edited(*edits)


def half_done(package: str, modules: list[Module], rng: Random) -> Iterator[tuple[Overlay, Overlay, Overlay]]:
    """Base, change and fix, for each kind of change in turn."""
    path, helper = f"{package}/measures.py", f"{package.rpartition('/')[2]}.measures"
    users = [module for module in modules if sites(module)]
    for before, after in rng.sample(list(CHANGES.values()), len(CHANGES)) * 2 if len(users) > 1 else ():
        left, updated = rng.sample(users, 2)
        base = {path: before.definition} | {each.path: rewritten(each, before, helper) for each in (left, updated)}
        change = {path: after.definition, updated.path: rewritten(updated, after, helper)}
        yield base, change, {left.path: rewritten(left, after, helper)}
