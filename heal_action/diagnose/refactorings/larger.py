"""Functions that only a model could improve: those to split, and those with many one-letter variables."""

import ast
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import Function, named_functions
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import engines
from heal_action.diagnose.complexity import complexity
from heal_action.project.project import Project
from heal_action.project.source import Source

TOO_COMPLEX = "too-complex"
TERSE_NAMES = "terse-names"
MAX_COMPLEXITY = 20
MAX_TERSE_NAMES = 3
_CONVENTIONAL = frozenset("_ijkxyzen")


def findings(project: Project, source: Source, tree: ast.Module) -> Iterator[Finding]:
    for name, function in functions(tree).items():
        if engines.in_scope(project, source.path, function.lineno, function.end_lineno or 0):
            names = (node for node in ast.walk(function) if isinstance(node, ast.Name) and len(node.id) == 1)
            terse = sorted({node.id for node in names if isinstance(node.ctx, ast.Store)} - _CONVENTIONAL)
            if (score := complexity(function)) > MAX_COMPLEXITY:
                code, message = TOO_COMPLEX, f"`{name}` has a complexity of {score}."
            elif len(terse) > MAX_TERSE_NAMES:
                code, message = TERSE_NAMES, f"`{name}` has variables named {', '.join(terse)}."
            else:
                continue
            # With its score in the name, a function that has become simpler counts as another finding.
            label = f"{name} {score}"
            yield Finding("refactor", code, message, Severity.LOW, "refactor", source.path, function.lineno, name=label)


def functions(tree: ast.Module) -> dict[str, Function]:
    """Functions and methods by their dotted names, without nested functions."""
    found = dict(named_functions(tree))
    return {name: function for name, function in found.items() if name.rpartition(".")[0] not in found}
