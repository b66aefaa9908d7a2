"""Dead and repeated statements, for which ruff has no rule."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.analysis.syntax_tree import indentation
from heal_action.core.records import Edit, Finding, Severity
from heal_action.diagnose.complexity import is_elif
from heal_action.project.source import Source

UNREACHABLE = "unreachable"
REPEATED_ENDING = "repeated-ending"
_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_MATTERS_EVEN_IF_UNREACHABLE = (ast.Yield, ast.YieldFrom, ast.Global, ast.Nonlocal)


def findings(source: Source, tree: ast.Module) -> Iterator[Finding]:
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            block = getattr(node, field, [])
            pending += block
            yield from _unreachable(source, block)
            for statement in block:
                if isinstance(statement, ast.If) and not is_elif(node, statement):
                    yield from _repeated_ending(source, statement)


def _unreachable(source: Source, block: Sequence[ast.stmt]) -> Iterator[Finding]:
    at = next((at for at, statement in enumerate(block) if isinstance(statement, _JUMPS)), len(block))
    if not (dead := block[at + 1 :]) or dead[0].lineno == block[at].end_lineno:
        return
    if not any(isinstance(node, _MATTERS_EVEN_IF_UNREACHABLE) for statement in dead for node in ast.walk(statement)):
        edit = source.replace_lines((block[at].end_lineno or 0) + 1, dead[-1].end_lineno or 0, "")
        word = type(block[at]).__name__.lower()
        yield _finding(source, UNREACHABLE, f"It follows a `{word}`, so it can never run.", dead[0].lineno, [edit])


def _repeated_ending(source: Source, statement: ast.If) -> Iterator[Finding]:
    branches, clause = [statement.body], statement
    while clause.orelse and is_elif(clause, following := clause.orelse[0]) and isinstance(following, ast.If):
        clause = following
        branches.append(clause.body)
    branches.append(clause.orelse)
    if min(map(len, branches)) < 2:
        return
    endings = [branch[-1] for branch in branches]
    text = source.segment(endings[0])
    alone = all(source.line(ending.lineno).strip() == text == source.segment(ending) for ending in endings)
    # A comment above it would be left behind, and a `return` in each branch reads better than one after them.
    commented = any(source.line(ending.lineno - 1).lstrip().startswith("#") for ending in endings)
    if alone and not commented and not isinstance(endings[0], _JUMPS):
        indent = indentation(source, statement)
        texts = [*[""] * (len(endings) - 1), f"{indent}{text}\n"]
        edits = [source.replace_lines(end.lineno, end.lineno, new) for end, new in zip(endings, texts, strict=True)]
        message = f"All {len(branches)} branches end with it, so it can be written once."
        yield _finding(source, REPEATED_ENDING, message, endings[0].lineno, edits)


def _finding(source: Source, code: str, message: str, line: int, edits: Sequence[Edit]) -> Finding:
    return Finding("refactor", code, message, Severity.LOW, "refactor", source.path, line, fix=tuple(edits))
