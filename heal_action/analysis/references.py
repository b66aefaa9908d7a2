"""Finds the uses of names in a file.

`references` resolves them to the project's own modules and classes, and `module_references` lists the modules that
imports name. `qualified_uses` needs no project: it gives the full dotted names of imported and built-in names.
"""

import ast
import re
from collections.abc import Callable, Container, Iterator
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.guarded import is_guarded
from heal_action.analysis.imports import ImportedName, ImportStatement, is_within, origin
from heal_action.analysis.inference import Module, Symbol, Symbols
from heal_action.analysis.module_paths import child, folders_above, stem_of
from heal_action.analysis.scopes import Scopes, scopes_of
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.core.records import Edit
from heal_action.project.source import Source

DOTTED = lazy_regex(r"[^\W\d]\w*(?:[.:][^\W\d]\w*)+")
_TAKE_OBJECT_AND_NAME = {"getattr", "setattr", "hasattr", "delattr", "object", "spy"}
_TAKE_DOTTED_NAME = {"patch", "setattr", "delattr", "import_module", "__import__"}
_PLAIN_MODULE = lazy_regex(r"([\w.]+)")
_FROM_MODULE = lazy_regex(r"from[\s\\]*(.+?)[\s\\]*\bimport\b", re.DOTALL)
_WORD = lazy_regex(r"\w+")
_ALL_LINES = range(2**31)


class Form(Enum):
    IMPORT = auto()  # from module import name
    ATTRIBUTE = auto()  # owner.name
    GLOBAL = auto()  # name, also in a quoted annotation
    EXPORT = auto()  # "name" in __all__
    LOOKUP = auto()  # getattr(owner, "name")
    TARGET = auto()  # "package.module.name"
    FIELD = auto()  # Record(name=1), Enum["name"], Model.objects.filter(name__gt=1)


class Reference(Struct, frozen=True):
    """One place that asks a module, a class or an object, its `owner`, for a name."""

    source: Source
    node: ast.expr | ast.alias | ast.keyword | ast.pattern
    form: Form
    name: str
    start: int
    owner: Symbol

    @property
    def parent(self) -> ast.AST:
        return scopes_of(self.source).parents[self.node]

    @property
    def receiver(self) -> ast.expr | None:
        """The expression for its owner: `x` in `x.name` and `getattr(x, "name")`."""
        if self.form is Form.LOOKUP and isinstance(self.parent, ast.Call):
            return self.parent.args[0]
        return self.node.value if isinstance(self.node, ast.Attribute) else None

    @property
    def is_called(self) -> bool:
        return getattr(self.parent, "func", None) is self.node

    @property
    def line(self) -> int:
        """As a traceback would give it."""
        return self.parent.lineno if isinstance(self.parent, ast.ImportFrom) else self.source.position(self.start)[0]

    @property
    def is_needed(self) -> bool:
        """Whether running it is an error if the name is not there."""
        if self.form in (Form.LOOKUP, Form.TARGET):
            needed = isinstance(self.parent, ast.Call) and _raises_if_absent(self.parent, self.form, self.node)
        else:
            needed = self.form is not Form.ATTRIBUTE or not isinstance(getattr(self.node, "ctx", None), ast.Store)
        return needed and not is_guarded(self.source, self.node)

    def renamed(self, name: str) -> Edit:
        return Edit(self.source.path, self.start, self.start + len(self.name), name)


def _raises_if_absent(call: ast.Call, form: Form, node: ast.AST) -> bool:
    called = last_name(call)
    if {"create", "raising"} & {keyword.arg for keyword in call.keywords}:
        return False
    if form is Form.TARGET:
        return called in _TAKE_DOTTED_NAME and call.args[:1] == [node]
    return len(call.args) == 2 if called == "getattr" else isinstance(call.func, ast.Attribute)


def references_to(symbols: Symbols, source: Source, *names: str) -> Iterator[Reference]:
    return references(symbols, source, set(names).__contains__)


def references(
    symbols: Symbols, source: Source, wanted: Callable[[str], bool], lines: Container[int] = _ALL_LINES
) -> Iterator[Reference]:
    """Those on `lines` whose name is `wanted`. They are chosen before the costly work of resolving them."""
    scopes, here = scopes_of(source), Module(stem_of(source.path))
    for statement in scopes.all(ast.ImportFrom):
        for alias in statement.names:
            if alias.name != "*" and alias.lineno in lines and wanted(alias.name):
                stem = symbols.locate(source.path, origin(statement))
                module = None if stem is None else Module(stem)
                yield Reference(source, alias, Form.IMPORT, alias.name, source.start(alias), module)
    for node in scopes.all(ast.Attribute):
        if wanted(node.attr) and (node.end_lineno or node.lineno) in lines:
            start = source.end(node) - len(node.attr)
            yield Reference(source, node, Form.ATTRIBUTE, node.attr, start, symbols.resolve(source, node.value))
    for name in scopes.all(ast.Name):
        is_read = wanted(name.id) and name.lineno in lines and isinstance(name.ctx, ast.Load)
        if is_read and scopes.binder(name, name.id) in (None, scopes.tree):
            yield Reference(source, name, Form.GLOBAL, name.id, source.start(name), here)
    find_words = _WORD.findall
    for constant in scopes.all(ast.Constant):
        text = constant.value
        if type(text) is str and len(text) < 200 and constant.lineno in lines and any(map(wanted, find_words(text))):
            words = [word for word in _WORD.finditer(text) if wanted(word[0])]
            yield from _in_string(symbols, source, constant, text, words)


def uses_of_import(symbols: Symbols, source: Source, alias: ast.alias) -> list[Reference]:
    """The reads of the name that an import binds, and its entry in `__all__`."""
    scopes, name = scopes_of(source), alias.asname or alias.name.partition(".")[0]
    if (scope := scopes.binder(alias, name)) is scopes.tree:
        return [use for use in references_to(symbols, source, name) if use.form in (Form.GLOBAL, Form.EXPORT)]
    return [Reference(source, node, Form.GLOBAL, name, source.start(node), None) for node in scopes.reads(scope, name)]


def is_used_by_others(codebase: Codebase, source: Source, name: str) -> bool:
    """Whether another file gets a name from this one."""
    others = (other for other in codebase.mentioning([name]) if other is not source)
    owners = (use.owner for other in others for use in references_to(codebase.now, other, name))
    return Module(stem_of(source.path)) in owners


def _in_string(
    symbols: Symbols, source: Source, node: ast.Constant, text: str, words: list[re.Match[str]]
) -> Iterator[Reference]:
    if (at := source.segment(node).rfind(text)) < 0:
        return
    scopes, start, here = scopes_of(source), source.start(node) + at, Module(stem_of(source.path))
    parent = scopes.parents[node]
    is_looked_up = isinstance(parent, ast.Call) and last_name(parent) in _TAKE_OBJECT_AND_NAME and text.isidentifier()
    if _is_quoted_annotation(scopes, node):
        for word in words:
            if not text[: word.start()].endswith(".") and scopes.binder(node, word[0]) in (None, scopes.tree):
                yield Reference(source, node, Form.GLOBAL, word[0], start + word.start(), here)
    elif DOTTED.fullmatch(text):
        for word in words:
            if word.start() and (owner := symbols.resolve_dotted(source.path, text[: word.start() - 1])):
                yield Reference(source, node, Form.TARGET, word[0], start + word.start(), owner)
    elif text.isidentifier() and _is_export(scopes, node):
        yield Reference(source, node, Form.EXPORT, text, start, here)
    elif is_looked_up and isinstance(parent, ast.Call) and parent.args[1:2] == [node]:
        yield Reference(source, node, Form.LOOKUP, text, start, symbols.resolve(source, parent.args[0]))


def _is_quoted_annotation(scopes: Scopes, node: ast.Constant) -> bool:
    around = {last_name(outer) for outer in scopes.ancestors(node) if isinstance(outer, ast.Subscript | ast.Call)}
    return scopes.is_in_annotation(node) and not around & {"Literal", "Annotated"}


def _is_export(scopes: Scopes, node: ast.Constant) -> bool:
    statement = scopes.statement_of(node)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        called = statement.value.func
        return isinstance(called, ast.Attribute) and called.attr != "remove" and last_name(called.value) == "__all__"
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    return last_name(targets[0]) == "__all__" and not isinstance(scopes.parents[node], ast.Compare | ast.Call)


class ModuleReference(NamedTuple):
    """The module that an import statement names."""

    source: Source
    statement: ImportStatement
    alias: ast.alias | None
    """For a plain `import`, which may name several."""

    @property
    def module(self) -> str:
        return origin(self.statement) if isinstance(self.statement, ast.ImportFrom) else getattr(self.alias, "name", "")

    @property
    def names(self) -> list[str]:
        """Those that it takes from the module."""
        return [] if self.alias else [alias.name for alias in self.statement.names if alias.name != "*"]

    @property
    def span(self) -> tuple[int, int]:
        """Of the module's name."""
        start = self.source.start(self.alias or self.statement)
        found = (_PLAIN_MODULE if self.alias else _FROM_MODULE).match(self.source.text, start)
        return found.span(1) if found else (start, start)

    def with_other_dots(self, symbols: Symbols) -> list[str]:
        """The modules of the importer's own package that it would mean with another number of leading dots."""
        path, layout = self.source.path, symbols.layout
        packages = filter(layout.is_package, folders_above(path))
        stems = (child(folder, *self.module.lstrip(".").split(".")) for folder in packages)
        return [stem for stem in stems if symbols.provides(stem, self.names) and layout.file(stem) not in (None, path)]


def module_references(source: Source) -> Iterator[ModuleReference]:
    scopes = scopes_of(source)
    yield from (ModuleReference(source, statement, None) for statement in scopes.all(ast.ImportFrom))
    yield from (ModuleReference(source, plain, alias) for plain in scopes.all(ast.Import) for alias in plain.names)


class QualifiedUse(NamedTuple):
    """A read of an imported or built-in name, with the attributes taken of it."""

    links: tuple[tuple[str, ast.expr], ...]
    """Each node with its full dotted name, shortest first: `numpy`, `numpy.linalg`... A built-in is `builtins.x`."""
    binding: ImportedName | None
    """None for a built-in name."""

    @property
    def root(self) -> ast.expr:
        return self.links[0][1]

    @property
    def name(self) -> str:
        return self.links[-1][0]


@memoize
def qualified_uses(source: Source) -> list[QualifiedUse]:
    """A name that may also stand for something else is left out."""
    scopes = scopes_of(source)
    reads = (node for node in scopes.all(ast.Name) if isinstance(node.ctx, ast.Load))
    return [use for node in reads if (use := _qualified_use(scopes, node))]


@memoize
def qualified_names(source: Source) -> dict[ast.expr, str]:
    """The full dotted name of each node in `qualified_uses`."""
    return {node: name for use in qualified_uses(source) for name, node in use.links}


def is_only_meaning(source: Source, imported: ImportedName) -> bool:
    """Whether the name that an import binds can stand for nothing else."""
    bindings = scopes_of(source).lookup_imports(imported.statement, imported.local)
    return all(other and other.target == imported.target for other in bindings)


def _qualified_use(scopes: Scopes, root: ast.Name) -> QualifiedUse | None:
    if (imports := scopes.imports_behind(root, root.id)) is None:
        return None
    links: list[tuple[str, ast.expr]] = [(imports[0].target if imports else f"builtins.{root.id}", root)]
    while isinstance(parent := scopes.parents[links[-1][1]], ast.Attribute):
        links.append((f"{links[-1][0]}.{parent.attr}", parent))
    # `import a` and `import a.b` bind one name, and the use belongs to the longer match.
    loader = max(imports, key=lambda found: is_within(links[-1][0], found.loaded) * len(found.loaded), default=None)
    return QualifiedUse(tuple(links), loader)


def prefixes(name: str) -> list[str]:
    """`a.b.c`, `a.b` and `a`, in that order."""
    return [name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1)]


def uses_of(source: Source, imported: ImportedName) -> list[QualifiedUse]:
    return [use for use in qualified_uses(source) if use.binding == imported]


def is_assigned(source: Source, name: str) -> bool:
    """Whether the file itself sets the name, as in `collections.Set = ...`."""
    nodes = (node for node, dotted in qualified_names(source).items() if dotted == name)
    return any(isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) for node in nodes)
