"""Imports that only look unused, missing or unsorted."""

import ast
from collections.abc import Iterator
from random import Random

from healbench.lookalikes.case import LookAlike, Package, appended

STRING_USES = (
    "from typing import List\n\n{head}\n\n\nclass Shelf(List['{name}']):\n    pass\n",
    "{head}\n\n\ndef use():\n    return eval('{name}')\n",
    "{head}\n\n\ndef use():\n    return globals()['{name}']\n",
    '{head}\n\n\ndef use():\n    """\n    >>> {name}.__name__\n    \'{name}\'\n    """\n',
    "from typing import TypeVar\n\n{head}\n\nPair = tuple['{name}', TypeVar('T')]\n",
)
EFFECTS = (
    "{head}\n\n\n@register\ndef handle(value):\n    return value\n",
    "{head}\n\nregister(len)\n",
    "{head}\n\nHANDLERS['size'] = len\n",
    "{head}\n\n\nclass Sized(Plugin):\n    pass\n",
)
REGISTRY = """HANDLERS = {}


def register(function):
    HANDLERS[function.__name__] = function
    return function


class Plugin:
    def __init_subclass__(cls):
        register(cls)
"""
LIBRARY_WORDS = ("fill", "wrap", "merge", "shuffle", "escape", "compress", "select", "signal", "copy", "mean", "dump")


def _ruff(rule: str) -> dict[str, str | None]:
    return {".ruff.toml": f'[lint]\nselect = ["{rule}"]\n'}


def import_used_in_string(package: Package, rng: Random) -> Iterator[LookAlike]:
    for module, node in package.top_level(ast.ClassDef, rng) * len(STRING_USES):
        head = f"from {package.dotted(module.path)} import {node.name}"
        text = rng.choice(STRING_USES).format(head=head, name=node.name)
        yield LookAlike(_ruff("F401"), {package.path("usage.py"): text})


def import_with_effect(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A module registers a handler when it is imported."""
    registry = package.path("handler_registry.py")
    for module, _ in package.functions(rng):
        parent, _, leaf = package.dotted(module.path).rpartition(".")
        if parent:
            head = f"from {package.dotted(registry)} import HANDLERS"
            effect = rng.choice(EFFECTS).format(head=f"{head}, Plugin, register")
            base = _ruff("F401") | {registry: REGISTRY, module.path: module.edited(appended(module, effect))}
            line = rng.choice([f"from {parent} import {leaf}", f"import {parent}.{leaf}"])
            text = f"{line}\n{head}\n\n\ndef use(name):\n    return HANDLERS[name]\n"
            yield LookAlike(base, {package.path("usage.py"): text})


def unwritten_helper(package: Package, rng: Random) -> Iterator[LookAlike]:
    """New code needs a function or a decorator of its own, and the standard library has something of that name."""
    for module, function in package.functions(rng):
        name = rng.choice([*LIBRARY_WORDS, "profile", "trace"])
        if name not in package.words:
            head = f"def {function.name.strip('_')}_all(canvas, colour):\n"
            called, decorated = f"{head}    return {name}(canvas, colour)", f"@{name}\n{head}    return canvas, colour"
            text = module.edited(appended(module, called if name in LIBRARY_WORDS else decorated))
            yield LookAlike({}, {module.path: text})


def import_order(package: Package, rng: Random) -> Iterator[LookAlike]:
    """The later import overrides a name of the earlier one, and sorting would swap them."""
    override = package.path("_0_overrides.py")
    for module, function in package.top_level(ast.FunctionDef, rng) * 2:
        first, second = (rng.choice(["*", function.name]) for _ in range(2))
        if not function.name.startswith("_") and "__all__" not in module.edited() and "__init__" not in module.path:
            text = (
                f"from {package.dotted(module.path)} import {first}\nfrom {package.dotted(override)} import {second}\n"
            )
            base = _ruff("I") | {override: f"def {function.name}(*values):\n    return values\n"}
            yield LookAlike(base, {package.path("usage.py"): f"{text}\nDEFAULT = {function.name}\n"})


KINDS = (import_used_in_string, import_with_effect, unwritten_helper, import_order)
