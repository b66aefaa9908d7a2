"""When an import that looks unused is needed all the same. ruff calls every removal safe."""

import ast
import re
import sys

from heal_action.analysis.import_graph import module_names
from heal_action.analysis.syntax_tree import enclosing
from heal_action.project.project import is_test
from heal_action.project.source import Source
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
    if re.search(rf"#\s*type:.*\b{word}\b|>>>.*\b{word}\b", source.text):
        return f"`{name}` is used in a type comment or a doctest."
    stem = re.escape(module_names(source.path)[-1])
    reexported = re.compile(rf"\b{stem}\.{word}\b|\b{stem}\s+import\s+(?:\([^)]*|[^\n]*)(?:\b{word}\b|\*)")
    for other in context.project.mentioning(name):
        if other.path != source.path and reexported.search(other.text):
            return f"{other.path} gets `{name}` from this module."
    origin = alias.name if isinstance(statement, ast.Import) else "." * statement.level + (statement.module or "")
    top = origin.partition(".")[0]
    if top in sys.stdlib_module_names and top not in _STANDARD_SIDE_EFFECTS:
        return None
    may_be_loaded_for_effect = isinstance(statement, ast.Import) or _REGISTERS_BY_NAME.fullmatch(alias.name)
    if may_be_loaded_for_effect and not _was_in_use(context, source, name):
        return f"`{alias.name}` may be imported for what importing it does."
    return None


def _was_in_use(context: Context, source: Source, name: str) -> bool:
    """The change removed its last use, so it was imported for that."""
    base = context.project.base_source(source.path)
    nodes = ast.walk(base.tree) if base and base.tree else ()
    return any(isinstance(node, ast.Name) and node.id == name for node in nodes)
