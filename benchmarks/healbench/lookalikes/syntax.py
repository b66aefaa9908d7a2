"""Syntax errors with two readings, in a function that history has never seen whole."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from healbench.cases import parses
from healbench.lookalikes.case import LookAlike, Package, appended, shuffled
from healbench.slips import Edit, Function, Module, body_nodes

NEWER_SYNTAX = (
    "lazy import json",
    "lazy from json import dumps",
    "type Pair = tuple[int, int]",
    "def first[T](items: list[T]) -> T:\n    return items[0]",
    "class Box[T]:\n    item: T",
    "def greet(name):\n    return t'Hello {name}'",
    "def flatten(rows):\n    return [*row for row in rows]",
    "def label(row):\n    return f'{row['name']}'",
)


def _written(module: Module, function: Function, typed: Edit, *meant: Edit) -> Iterator[LookAlike]:
    if not parses(text := module.edited(typed)):
        fixes = [module.edited(edit) for edit in meant] or [module.edited()]
        base = {module.path: module.edited(module.stub(function))}
        yield LookAlike(base, {module.path: text}, tuple({module.path: fix} for fix in fixes))


def _neighbours(function: Function, rng: Random) -> list[tuple[ast.stmt, ast.stmt]]:
    blocks = [getattr(node, "body", None) for node in (function, *body_nodes(function))]
    return shuffled([pair for block in blocks if isinstance(block, list) for pair in pairwise(block)], rng)


def assignment_in_condition(package: Package, rng: Random) -> Iterator[LookAlike]:
    """`=` where the author meant `:=`, to name the result of a call."""
    for module, function in package.functions(rng):
        for first, second in _neighbours(function, rng):
            if isinstance(first, ast.Assign) and isinstance(second, ast.If) and isinstance(first.targets[0], ast.Name):
                name, value = first.targets[0].id, module.text(first.value)
                if name in module.text(second.test) and "\n" not in value and isinstance(first.value, ast.Call):
                    before = rng.choice(["", f"{name} = None\n{' ' * first.col_offset}"])
                    typed, meant = (
                        Edit(module.start(first), module.end(second.test), f"{before}if {name} {sign} {value}")
                        for sign in ("=", ":=")
                    )
                    yield from _written(module, function, typed, meant)


def missing_operator(package: Package, rng: Random) -> Iterator[LookAlike]:
    """Between brackets, where a comma would compile too."""
    for module, function in package.functions(rng):
        for node in shuffled(list(body_nodes(function)), rng):
            parts = node.args if isinstance(node, ast.Call) else getattr(node, "elts", [])
            for part in parts:
                if isinstance(part, ast.BinOp):
                    yield from _written(module, function, Edit(module.end(part.left), module.start(part.right), " "))


def spaced_number(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A number as people write it outside Python."""
    for module, function in package.functions(rng):
        numbers = [n for n in body_nodes(function) if isinstance(n, ast.Constant) and type(n.value) is int]
        if numbers:
            high, low = rng.randrange(1, 100), rng.choice(["000", "250", "500"])
            typed = rng.choice([f"{high} {low}", f"0{high}{low}", f"{high}'{low}", f"{high}.{low}.{low}"])
            node = rng.choice(numbers)
            meant = module.replace(node, typed.translate(str.maketrans("", "", " '.")).lstrip("0"))
            yield from _written(module, function, module.replace(node, typed), meant)


def unclear_indent(package: Package, rng: Random) -> Iterator[LookAlike]:
    """The last line of a block or the first after it has a tab, or stands halfway between the two."""
    for module, function in package.functions(rng):
        for block, after in _neighbours(function, rng):
            if isinstance(block, ast.If | ast.For | ast.With) and not getattr(block, "orelse", None):
                line = rng.choice([after, block.body[-1]])
                ends = ast.Return | ast.Raise | ast.Continue | ast.Break
                if len(block.body) > 1 and isinstance(line, ast.Expr | ast.Assign | ast.AugAssign):
                    if not isinstance(block.body[-1], ends):
                        indent = rng.choice([" " * (block.col_offset + 2), *["\t"] * (block.col_offset == 4)])
                        start = module.start(line)
                        yield from _written(module, function, Edit(start - line.col_offset, start, indent))


def newer_syntax(package: Package, rng: Random) -> Iterator[LookAlike]:
    """Right in a later Python than the project's."""
    for module, _ in package.functions(rng):
        if not parses(text := module.edited(appended(module, code := rng.choice(NEWER_SYNTAX)))):
            older_spelling = module.edited(appended(module, code.replace("['name']", '["name"]')))
            yield LookAlike({}, {module.path: text}, ({module.path: older_spelling},))


KINDS = (assignment_in_condition, missing_operator, spaced_number, unclear_indent, newer_syntax)
