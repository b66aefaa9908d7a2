"""Finds the uses of names in a file.

`references` resolves them to the project's own modules and classes. `qualified_uses` needs no project: it gives the
full dotted names of what a file imports, and of built-ins.
"""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from heal_action.analysis.imports import ImportedName, is_within, origin
from heal_action.analysis.inference import Meaning, Module, Symbols
from heal_action.analysis.module_paths import child, stem_of
from heal_action.analysis.scopes import Scopes, scopes_of
from heal_action.analysis.syntax_tree import last_name, version_guarded
from heal_action.core.memo import memoize
from heal_action.core.records import Edit
from heal_action.project.source import Source

DOTTED = re.compile(r"[^\W\d]\w*(?:[.:][^\W\d]\w*)+")
_TAKE_OBJECT_AND_NAME = {"getattr", "setattr", "hasattr", "delattr", "object", "spy"}
_TAKE_DOTTED_NAME = {"patch", "setattr", "delattr", "import_module", "__import__"}
_EXPECTS_ERRORS = re.compile(r"raises|suppress|xfail", re.IGNORECASE)

Wanted = Callable[[str, int], bool]
"""Given a name and its line."""


class Form(Enum):
    IMPORT = auto()  # from module import name
    ATTRIBUTE = auto()  # owner.name
    GLOBAL = auto()  # name, also in a quoted annotation
    EXPORT = auto()  # "name" in __all__
    LOOKUP = auto()  # getattr(owner, "name")
    TARGET = auto()  # "package.module.name"


@dataclass(frozen=True)
class Reference:
    source: Source
    node: ast.expr | ast.alias
    form: Form
    name: str
    start: int
    owner: Meaning

    @property
    def parent(self) -> ast.AST:
        return scopes_of(self.source).parents[self.node]

    @property
    def line(self) -> int:
        """As a traceback would give it."""
        return self.parent.lineno if isinstance(self.parent, ast.ImportFrom) else self.source.position(self.start)[0]

    @property
    def is_needed(self) -> bool:
        """Whether running it is an error if the name is not there."""
        call = self.parent if isinstance(self.parent, ast.Call) else None
        if self.form is Form.ATTRIBUTE:
            needed = not isinstance(getattr(self.node, "ctx", None), ast.Store)
        elif self.form in (Form.LOOKUP, Form.TARGET):
            needed = call is not None and _insists(call, self.form, self.node)
        else:
            needed = True
        return needed and not is_guarded(self.source, self.node)

    def renamed(self, name: str) -> Edit:
        return Edit(self.source.path, self.start, self.start + len(self.name), name)


def _insists(call: ast.Call, form: Form, node: ast.AST) -> bool:
    called = last_name(call)
    if {"create", "raising"} & {keyword.arg for keyword in call.keywords}:
        return False
    if form is Form.TARGET:
        return called in _TAKE_DOTTED_NAME and call.args[:1] == [node]
    return len(call.args) == 2 if called == "getattr" else isinstance(call.func, ast.Attribute)


def is_guarded(source: Source, node: ast.AST) -> bool:
    """Whether the author allowed for an error here, or meant the code for some versions only."""
    inner = node
    for outer in scopes_of(source).ancestors(node):
        if isinstance(outer, ast.Try) and inner in outer.body and any(map(_catches_lookups, outer.handlers)):
            return True
        heads = [item.context_expr for item in outer.items] if isinstance(outer, ast.With) else []
        heads += [outer] if isinstance(outer, ast.Call) else getattr(outer, "decorator_list", [])
        if any(_EXPECTS_ERRORS.search(last_name(head)) and not _expects_another(head) for head in heads):
            return True
        if isinstance(outer, ast.If | ast.IfExp) and "hasattr" in source.segment(outer.test):
            return True
        inner = outer
    line = getattr(node, "lineno", 0)
    return version_guarded(source, line) or bool(
        re.search(r"#.*(type: *ignore|noqa(?!:)|no-member)", source.line(line))
    )


_LOOKUP_ERRORS = re.compile(r"\b(Base)?Exception\b|(Import|ModuleNotFound|Attribute|Name|Type)Error")


def _catches_lookups(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or bool(_LOOKUP_ERRORS.search(ast.unparse(handler.type)))


def _expects_another(head: ast.expr) -> bool:
    expected = ast.unparse(head.args[0]) if isinstance(head, ast.Call) and head.args else ""
    return expected.endswith("Error") and not _LOOKUP_ERRORS.search(expected)


def references(symbols: Symbols, source: Source, wanted: Wanted) -> Iterator[Reference]:
    scopes, here = scopes_of(source), Module(stem_of(source.path))
    for statement in scopes.all(ast.ImportFrom):
        for alias in statement.names:
            if alias.name != "*" and wanted(alias.name, alias.lineno):
                stem = symbols.locate(source.path, origin(statement))
                module = None if stem is None else Module(stem)
                yield Reference(source, alias, Form.IMPORT, alias.name, source.start(alias), module)
    for node in scopes.all(ast.Attribute):
        if wanted(node.attr, node.end_lineno or node.lineno):
            start = source.end(node) - len(node.attr)
            yield Reference(source, node, Form.ATTRIBUTE, node.attr, start, symbols.meaning(source, node.value))
    for name in scopes.all(ast.Name):
        is_read = isinstance(name.ctx, ast.Load) and wanted(name.id, name.lineno)
        if is_read and scopes.binder(name, name.id) in (None, scopes.tree):
            yield Reference(source, name, Form.GLOBAL, name.id, source.start(name), here)
    for constant in scopes.all(ast.Constant):
        if isinstance(constant.value, str) and len(constant.value) < 200:
            yield from _in_string(symbols, source, constant, constant.value, wanted)


def _in_string(symbols: Symbols, source: Source, node: ast.Constant, text: str, wanted: Wanted) -> Iterator[Reference]:
    words = [word for word in re.finditer(r"\w+", text) if wanted(word[0], node.lineno)]
    at = source.segment(node).rfind(text) if words else -1
    if at < 0:
        return
    scopes, start, here = scopes_of(source), source.start(node) + at, Module(stem_of(source.path))
    parent = scopes.parents[node]
    is_looked_up = isinstance(parent, ast.Call) and last_name(parent) in _TAKE_OBJECT_AND_NAME and text.isidentifier()
    if is_quoted_annotation(scopes, node):
        for word in words:
            if not text[: word.start()].endswith(".") and scopes.binder(node, word[0]) in (None, scopes.tree):
                yield Reference(source, node, Form.GLOBAL, word[0], start + word.start(), here)
    elif DOTTED.fullmatch(text):
        for word in words:
            if word.start() and (owner := dotted_meaning(symbols, source.path, text[: word.start() - 1])):
                yield Reference(source, node, Form.TARGET, word[0], start + word.start(), owner)
    elif text.isidentifier() and is_export(scopes, node):
        yield Reference(source, node, Form.EXPORT, text, start, here)
    elif is_looked_up and isinstance(parent, ast.Call) and parent.args[1:2] == [node]:
        yield Reference(source, node, Form.LOOKUP, text, start, symbols.meaning(source, parent.args[0]))


def is_quoted_annotation(scopes: Scopes, node: ast.Constant) -> bool:
    around = {last_name(each) for each in scopes.ancestors(node) if isinstance(each, ast.Subscript | ast.Call)}
    return scopes.is_in_annotation(node) and not around & {"Literal", "Annotated"}


def is_export(scopes: Scopes, node: ast.Constant) -> bool:
    statement = next(each for each in scopes.ancestors(node) if isinstance(each, ast.stmt))
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        called = statement.value.func
        return isinstance(called, ast.Attribute) and called.attr != "remove" and last_name(called.value) == "__all__"
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    return last_name(targets[0]) == "__all__" and not isinstance(scopes.parents[node], ast.Compare | ast.Call)


def dotted_meaning(symbols: Symbols, importer: str, dotted: str) -> Meaning:
    top, *rest = re.split(r"[.:]", dotted)
    stem = symbols.locate(importer, top)
    meant: Meaning = None if stem is None else Module(stem)
    for name in rest:
        is_module = isinstance(meant, Module) and symbols.layout.exists(child(meant.stem, name))
        meant = (
            Module(child(meant.stem, name)) if is_module and isinstance(meant, Module) else symbols.member(meant, name)
        )
    return meant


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
    bindings = scopes.lookup(root, root.id)
    assignment = scopes.parents[bindings[0]] if len(bindings) == 1 else None
    if isinstance(assignment, ast.Assign) and isinstance(assignment.value, ast.Name):  # Perhaps `short = module`.
        bindings = scopes.lookup(assignment.value, assignment.value.id) or bindings
    imports = list(filter(None, map(scopes.imported, bindings)))
    if len(imports) < len(bindings) or len({imported.target for imported in imports}) > 1:
        return None
    links: list[tuple[str, ast.expr]] = [(imports[0].target if imports else f"builtins.{root.id}", root)]
    while isinstance(parent := scopes.parents[links[-1][1]], ast.Attribute):
        links.append((f"{links[-1][0]}.{parent.attr}", parent))
    # `import a` and `import a.b` bind one name, and the use belongs to the longer match.
    loader = max(imports, key=lambda found: is_within(links[-1][0], found.loaded) * len(found.loaded), default=None)
    return QualifiedUse(tuple(links), loader)
