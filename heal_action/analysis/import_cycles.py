"""Simulates an import, to see whether a cycle would make it fail."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.imports import Import, ImportStatement
from heal_action.analysis.inference import Module, Symbols
from heal_action.analysis.module_paths import child, folders_above
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, dotted_name
from heal_action.project.source import Source

MAX_MODULES = 300
MAX_DEPTH = 60


class Step(NamedTuple):
    source: Source
    statement: ast.stmt


def first_cycle(symbols: Symbols, stem: str, *edited: Source) -> tuple[Step, ...]:
    """The cycle that would stop a fresh import of a module, with `edited` in place of the files on disk."""
    versions = {source.path: source for source in edited}
    try:
        _Simulation(Symbols(symbols.layout, lambda path: versions.get(path) or symbols.read(path))).load(stem)
    except _CycleFound as found:
        return found.args
    return ()


def postpones_annotations(source: Source) -> bool:
    return any(isinstance(node, ast.alias) for node in scopes_of(source).bindings().get("annotations", ()))


class _CycleFound(Exception):
    """Its arguments are the steps of the cycle."""


class _Simulation:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._started: set[str] = set()
        self._running: dict[str, Step] = {}

    def load(self, stem: str) -> None:
        for module in (*reversed(folders_above(stem)[:-1]), stem):
            if module not in self._started and len(self._started) < MAX_MODULES and len(self._running) < MAX_DEPTH:
                self._started.add(module)
                if (source := self._symbols.source(module)) and source.tree:
                    for statement in source.tree.body:
                        if not isinstance(statement, ast.If | ast.Try | ast.With):  # Not every import runs those.
                            self._running[module] = Step(source, statement)
                            self._run(source, statement)
                    self._running.pop(module, None)

    def _run(self, source: Source, statement: ast.stmt) -> None:
        if isinstance(statement, ImportStatement):
            for wanted in (Import.of(statement, alias) for alias in statement.names):
                if (stem := self._symbols.locate(source.path, wanted.module)) is not None:
                    self.load(stem)
                    if wanted.name:
                        self._look_up(stem, wanted.name)
        elif len(self._running) > 1:
            for node in _evaluated_attributes(statement, postpones_annotations(source)):
                owner = self._symbols.resolve(source, node.value) if _is_module_name(source, node.value) else None
                if isinstance(owner, Module) and not self._symbols.layout.exists(child(owner.stem, node.attr)):
                    self._look_up(owner.stem, node.attr)

    def _look_up(self, stem: str, name: str) -> None:
        if self._symbols.layout.exists(child(stem, name)):
            self.load(child(stem, name))
        elif (step := self._running.get(stem)) and name != "*":
            bindings = scopes_of(step.source).bindings()
            lines = [getattr(node, "lineno", 0) for node in bindings.get(name, ())]
            stars = [getattr(node, "lineno", 0) for node in bindings.get("*", ())]
            if lines and min([*lines, *stars]) >= step.statement.lineno:
                steps = list(self._running.values())
                raise _CycleFound(*steps[steps.index(step) :])


def _is_module_name(source: Source, node: ast.expr) -> bool:
    bindings = scopes_of(source).bindings().get(dotted_name(node).partition(".")[0], ())
    return any(isinstance(binding, ast.alias) for binding in bindings)


def _evaluated_attributes(statement: ast.stmt, skips_annotations: bool) -> Iterator[ast.Attribute]:
    stack: list[ast.AST] = [statement]
    while stack:
        node = stack.pop()
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            yield node
        for field, value in ast.iter_fields(node):
            is_deferred = field == "body" and isinstance(node, Function | ast.Lambda)
            if not is_deferred and not (skips_annotations and field in ("annotation", "returns")):
                stack += [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, ast.AST)]
