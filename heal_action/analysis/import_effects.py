"""Whether importing one of the project's modules may do more than define its names."""

import ast
import builtins
import sys
from collections.abc import Iterator

from heal_action.analysis.exports import Exports
from heal_action.analysis.imports import Import
from heal_action.analysis.module_paths import child
from heal_action.analysis.scopes import Scopes, scopes_of
from heal_action.analysis.syntax_tree import Function

MAX_MODULES = 50


def has_effects(exports: Exports, stem: str) -> bool:
    """It may register, patch or configure something, itself or through a module that it imports and never uses."""
    queue = [stem]
    for module in queue:
        source = exports.source(module)
        if len(queue) > MAX_MODULES or (source and not source.tree):
            return True
        if not source:
            continue
        scopes = scopes_of(source)
        if any(_acts(scopes, statement) for statement in scopes.tree.body):
            return True
        unused = (Import.of(*each) for each in scopes.imports if not scopes.reads(scopes.tree, each.local))
        queue += [found for each in unused for found in _modules(exports, source.path, each) if found not in queue]
    return False


def _modules(exports: Exports, importer: str, imported: Import) -> Iterator[str]:
    if (stem := exports.locate(importer, imported.module)) is not None:
        is_submodule = imported.name and exports.layout.exists(child(stem, imported.name))
        yield child(stem, imported.name or "") if is_submodule else stem


def _acts(scopes: Scopes, statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return False
        case ast.Assign(targets):
            return not all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
        case ast.AnnAssign(target):
            return not isinstance(target, ast.Name)
        case ast.If(test, body, orelse):
            runs = orelse if "__main__" in ast.unparse(test) else [*body, *orelse]
            return any(_acts(scopes, inner) for inner in runs)
        case ast.Try(body):
            return any(_acts(scopes, inner) for inner in body)
        case ast.ClassDef():
            # A base class or a metaclass may keep a list of its subclasses.
            named = [*statement.decorator_list, *statement.bases, *(each.value for each in statement.keywords)]
            return not all(_is_standard(scopes, node) for node in named)
    return not (
        isinstance(statement, Function) and all(_is_standard(scopes, each) for each in statement.decorator_list)
    )


def _is_standard(scopes: Scopes, node: ast.expr) -> bool:
    """Built in or from the standard library, and not one of its ways to register something."""
    if "register" in ast.unparse(node):
        return False
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    name = getattr(node, "id", "")
    if not (bindings := scopes.bindings().get(name)):
        return hasattr(builtins, name)
    imported = scopes.imported(bindings[-1])
    return bool(imported and imported.loaded.partition(".")[0] in sys.stdlib_module_names)
