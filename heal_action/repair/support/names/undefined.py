"""A name that nothing binds, and how the file uses it."""

import ast
import builtins
from dataclasses import dataclass
from functools import cached_property

from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.references import Form, Reference, references
from heal_action.analysis.scopes import Scopes, scopes_of
from heal_action.analysis.syntax_tree import statement_lines
from heal_action.core.records import Failure, Finding
from heal_action.diagnose.context import Context
from heal_action.project.source import Source
from heal_action.repair.support.names.evidence import may_repair, parsed, remembered, states, symbols


@dataclass(frozen=True)
class Usage:
    attributes: tuple[str, ...]
    """`("path", "join")` for `os.path.join(a, b)`."""
    call: ast.Call | None


def usage_of(scopes: Scopes, node: ast.AST) -> Usage:
    attributes = []
    while isinstance(parent := scopes.parents[node], ast.Attribute) and isinstance(parent.ctx, ast.Load):
        attributes.append(parent.attr)
        node = parent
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

        def outermost(use: Reference) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
            return self.scopes.functions_around(use.node)[-1:]

        return [use for use in self.everywhere if outermost(use) == outermost(self.here)]

    @cached_property
    def usage(self) -> Usage:
        return usage_of(self.scopes, self.here.node)

    @cached_property
    def usages(self) -> list[Usage]:
        return [usage_of(self.scopes, use.node) for use in self.everywhere]


def undefined_in(finding: Finding, context: Context) -> Undefined | None:
    is_undefined = finding.code in ("F821", "NameError") or (finding.source, finding.code) == ("mypy", "name-defined")
    if not is_undefined or not finding.name or not may_repair(finding, context):
        return None
    return _undefined(context, finding.path, finding.line, finding.name)


@remembered
def _undefined(context: Context, path: str, line: int, name: str) -> Undefined | None:
    source = parsed(context, path)
    if not source or hasattr(builtins, name):
        return None
    scopes = scopes_of(source)
    if "*" in scopes.bindings() and name not in scopes.bindings() and symbols(context).holder(stem_of(path), name):
        return None
    found = references(symbols(context), source, lambda word, _: word == name)
    uses = [use for use in found if use.form is Form.GLOBAL and not scopes.binder(use.node, name)]
    uses.sort(key=lambda use: use.start)
    first, last = statement_lines(source, line)
    here = min((use for use in uses if first <= use.line <= last), key=lambda use: abs(use.line - line), default=None)
    return Undefined(here, tuple(uses)) if here else None


def former_bindings(context: Context, undefined: Undefined) -> tuple[Source, list[ast.AST]] | None:
    """Where the base commit bound the name for this place, if it did."""
    earlier = states(context).earlier(undefined.source)
    if not earlier:
        return None
    old, new = scopes_of(earlier), undefined.scopes
    around = {new.qualified(scope) for scope in new.visible(undefined.here.node)}
    for scope in (*old.all(ast.FunctionDef), *old.all(ast.AsyncFunctionDef), old.tree):
        if undefined.name in old.bindings(scope) and old.qualified(scope) in around:
            return earlier, old.bindings(scope)[undefined.name]
    return None


def failure_at(context: Context, undefined: Undefined) -> Failure | None:
    """How a command failed on this very use of the name."""
    place = (undefined.source.path, undefined.here.line, undefined.name)
    return next((f.failure for f in context.diagnosis.failures if (f.path, f.line, f.name) == place), None)
