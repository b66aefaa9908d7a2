"""When an import that looks unused is needed all the same. ruff calls every removal safe."""

import ast
import re
import sys
import textwrap
from collections.abc import Iterator

from heal_action.analysis import import_effects
from heal_action.analysis.codebase import codebase_of
from heal_action.analysis.import_graph import import_graph, module_names
from heal_action.analysis.imports import Import, ImportedName
from heal_action.analysis.inference import Symbols
from heal_action.analysis.module_paths import child
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import enclosing
from heal_action.project.project import is_test
from heal_action.project.source import Source, parse
from heal_action.repair import Context, Finding, Kind

_STANDARD_SIDE_EFFECTS = {"readline", "rlcompleter", "site", "encodings", "this", "antigravity"}
_REGISTERS_BY_NAME = re.compile(
    r"signals?|receivers|plugins?|handlers|models|tasks|admin|checks|patch\w*|\w*_?regist\w+"
)


def reason_to_keep(finding: Finding, context: Context) -> str | None:
    """One fix removes every unused name of a statement, so a reason for any of them holds for all."""
    source = context.project.source(finding.path)
    statement = next(reversed(enclosing(source, finding.line)), None)
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return "heal cannot read this import, so it cannot tell whether it is needed."
    if finding.path.endswith(("conftest.py", "__init__.py")):
        return "An import in this file makes a name available to others."
    lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
    unused = {
        other.name.rpartition(".")[2]
        for other in context.diagnosis.findings
        if other.kind is Kind.UNUSED_IMPORT and other.path == finding.path and other.line in lines
    }
    aliases = [alias for alias in statement.names if alias.name.rpartition(".")[2] in unused]
    return next(filter(None, (_reason(context, source, statement, alias) for alias in aliases)), None)


def _reason(context: Context, source: Source, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str | None:
    name = alias.asname or alias.name.partition(".")[0]
    word = re.escape(name)
    parameters = {node.arg for node in ast.walk(source.tree or statement) if isinstance(node, ast.arg)}
    if is_test(source.path) and (name in parameters or re.search(rf"""fixture\w*\([^)]*["']{word}["']""", source.text)):
        return f"`{name}` is named as a fixture."
    if is_in_comment_or_doctest(source, name):
        return f"`{name}` is used in a type comment or a doctest."
    if any(_names_as_code(text, name) for text in _strings(source)):
        return f"`{name}` is used in a string."
    stem = re.escape(module_names(source.path)[-1])
    reexported = re.compile(rf"\b{stem}\.{word}\b|\b{stem}\s+import\s+(?:\([^)]*|[^\n]*)(?:\b{word}\b|\*)")
    for other in context.project.mentioning(name):
        if other.path != source.path and reexported.search(other.text):
            return f"{other.path} gets `{name}` from this module."
    origin = alias.name if isinstance(statement, ast.Import) else "." * statement.level + (statement.module or "")
    top = origin.partition(".")[0]
    if top in sys.stdlib_module_names and top not in _STANDARD_SIDE_EFFECTS:
        return None
    if _may_be_loaded_for_effect(context, source, Import.of(statement, alias)):
        return f"`{alias.name}` may be imported for what importing it does."
    return None


def is_in_comment_or_doctest(source: Source, name: str) -> bool:
    return bool(re.search(rf"(?m)(#\s*type:|>>>|^\s*\.\.\. ).*\b{re.escape(name)}\b", source.text))


def _strings(source: Source) -> Iterator[str]:
    scopes = scopes_of(source)
    for node in scopes.all(ast.Constant):
        if isinstance(node.value, str) and not isinstance(scopes.parents[node], ast.Expr):
            yield node.value


def _names_as_code(text: str, name: str) -> bool:
    """As a forward reference does, or what `eval` and `timeit` are given."""
    tree = parse(textwrap.dedent(text).strip()) if name in text else None
    return bool(tree and any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(tree)))


def _may_be_loaded_for_effect(context: Context, source: Source, imported: Import) -> bool:
    symbols = codebase_of(context.project).now
    was_in_use = _was_in_use(context, source, imported.bound)
    stem = symbols.locate(source.path, imported.module)
    if stem is None:
        submodule = f"{imported.module}.{imported.name}".replace(".", "/")
        is_module = not imported.name or context.session.interpreter.has_module(submodule)
        return not was_in_use and (is_module or bool(_REGISTERS_BY_NAME.fullmatch(imported.name or "")))
    if imported.name and symbols.layout.exists(child(stem, imported.name)):
        stem, imported = child(stem, imported.name), imported._replace(name=None)
    if not import_effects.has_effects(symbols, stem):
        return False
    if not (imported.name or was_in_use):
        return True
    if imported.name and any(_is_read_import_of(symbols, source, each, stem) for each in scopes_of(source).imports):
        return False
    others = import_graph(context.session).importers(symbols.layout.file(stem) or "")
    return all(path == source.path or is_test(path) for path in others)


def _is_read_import_of(symbols: Symbols, source: Source, imported: ImportedName, stem: str) -> bool:
    scopes = scopes_of(source)
    is_same = symbols.locate(source.path, Import.of(*imported).module) == stem
    return is_same and bool(scopes.reads(scopes.tree, imported.local))


def _was_in_use(context: Context, source: Source, name: str) -> bool:
    """The change removed its last use, so it was imported for that."""
    base = context.project.base_source(source.path)
    nodes = ast.walk(base.tree) if base and base.tree else ()
    return any(isinstance(node, ast.Name) and node.id == name for node in nodes)
