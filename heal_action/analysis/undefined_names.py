"""A name that nothing binds, and how the file uses it."""

import ast
import builtins
from dataclasses import dataclass
from functools import cached_property

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.inference import Symbols
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.references import Form, Reference, references_to
from heal_action.analysis.scopes import Scopes, scopes_of
from heal_action.analysis.syntax_tree import statement_lines
from heal_action.project.source import Source


@dataclass(frozen=True)
class Usage:
    """What the code does with a name: the attributes that it takes, and the call that follows them."""

    attributes: tuple[str, ...]
    """`("path", "join")` for `os.path.join(a, b)`."""
    call: ast.Call | None
    """A decorator counts as called."""


def usage_of(scopes: Scopes, node: ast.AST) -> Usage:
    attributes = []
    while isinstance(parent := scopes.parents[node], ast.Attribute) and isinstance(parent.ctx, ast.Load):
        attributes.append(parent.attr)
        node = parent
    if isinstance(node, ast.expr) and node in getattr(parent, "decorator_list", ()):
        return Usage(tuple(attributes), ast.copy_location(ast.Call(node, [ast.Constant(...)], []), node))
    return Usage(tuple(attributes), parent if isinstance(parent, ast.Call) and parent.func is node else None)


@dataclass(frozen=True)
class Undefined:
    here: Reference
    everywhere: tuple[Reference, ...]
    """All its uses in the file."""

    @property
    def name(self) -> str:
        return self.here.name

    @property
    def source(self) -> Source:
        return self.here.source

    @property
    def scopes(self) -> Scopes:
        return scopes_of(self.source)

    @cached_property
    def nearby(self) -> list[Reference]:
        """The uses in the same function, or outside any."""
        outermost = self.scopes.functions_around(self.here.node)[-1:]
        return [use for use in self.everywhere if self.scopes.functions_around(use.node)[-1:] == outermost]

    @cached_property
    def usage(self) -> Usage:
        return usage_of(self.scopes, self.here.node)

    @cached_property
    def usages(self) -> list[Usage]:
        return [usage_of(self.scopes, use.node) for use in self.everywhere]


def find_undefined(symbols: Symbols, source: Source, line: int, name: str) -> Undefined | None:
    """None unless the statement at a line uses the name, and nothing binds it."""
    scopes = scopes_of(source)
    may_come_by_star = "*" in scopes.bindings() and name not in scopes.bindings()
    if hasattr(builtins, name) or (may_come_by_star and symbols.binding_module(stem_of(source.path), name)):
        return None
    found = references_to(symbols, source, name)
    uses = [use for use in found if use.form is Form.GLOBAL and not scopes.binder(use.node, name)]
    uses.sort(key=lambda use: use.start)
    first, last = statement_lines(source, line)
    here = min((use for use in uses if first <= use.line <= last), key=lambda use: abs(use.line - line), default=None)
    return Undefined(here, tuple(uses)) if here else None


def former_bindings(codebase: Codebase, undefined: Undefined) -> tuple[Source, list[ast.AST]] | None:
    """Where the base commit bound the name for this place, if it did."""
    earlier = codebase.earlier(undefined.source)
    if not earlier or undefined.name not in earlier.text:
        return None
    old, new = scopes_of(earlier), undefined.scopes
    around = {new.qualified(scope) for scope in new.visible(undefined.here.node)}
    for scope in (*old.functions, old.tree):
        if undefined.name in old.bindings(scope) and old.qualified(scope) in around:
            return earlier, old.bindings(scope)[undefined.name]
    return None
