"""A call of the debugger that the change left in."""

import ast
import re
from collections.abc import Iterator, Sequence

from heal_action.core.kinds import Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.source import Source

CODE = "debugger-call"
_CALL = re.compile(r"""breakpoint\(\)|(?:i?pdb|pudb|pytest|__import__\(["'](?:i?pdb|pudb)["']\))\.set_trace\(\)""")
_DELIBERATE = re.compile(r"debug|pdb|trace|break", re.IGNORECASE)


def calls(source: Source) -> Iterator[ast.Expr]:
    """Not those that a function, a condition or a comment shows to be deliberate."""
    may_call = "breakpoint()" in source.text or ".set_trace()" in source.text
    if not may_call or not source.tree or re.search(r"(def|import|as) breakpoint\b", source.text):
        return
    from heal_action.analysis.syntax_tree import enclosing

    for node in ast.walk(source.tree):
        if isinstance(node, ast.Expr) and _CALL.fullmatch(source.segment(node)):
            headers = (source.line(outer.lineno) for outer in enclosing(source, node.lineno) if hasattr(outer, "body"))
            if not any(map(_DELIBERATE.search, headers)) and "noqa" not in source.line(node.lineno):
                yield node


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    for source in sources:
        for node in calls(source):
            message = f"`{source.segment(node)}` stops the program in the debugger"
            yield Finding(
                CODE, CODE, message, Severity.HIGH, "names", source.path, node.lineno, kind=Kind.DEBUGGER_CALL
            )


CHECK = Check(CODE, ("names",), _run)
