"""Says why a file that does not compile is no matter of a slip, or why its repair is a person's choice."""

import re
import sys
from collections.abc import Iterator

from heal_action.core.records import Explanation, Finding
from heal_action.diagnose.checkers.compiler import MERGE_CONFLICT
from heal_action.diagnose.context import Context
from heal_action.execute.session import Session
from heal_action.project.source import Source
from heal_action.repair import Tier, repairer

OWN_PYTHON = sys.version_info[:2]
_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: |\r?$)|^={7}\r?$", re.MULTILINE)
_NESTING = re.compile(r"too (?:deeply|many) (?:statically )?(?:nested|levels)|too complex")
_NEWER = (
    ((3, 10), "a `match` statement", r"^\s*match\s+[^\s=].*:\s*(?:#.*)?$"),
    ((3, 11), "`except*`", r"^\s*except\s*\*"),
    ((3, 12), "type parameters", r"^\s*(?:async\s+)?(?:def|class)\s+\w+\[(?:[^()]*\]\s*[(:]|\s*$)"),
    ((3, 12), "a `type` statement", r"^\s*type\s+\w+\s*(?:\[.*\]\s*)?=[^=]"),
    ((3, 14), "a template string", r"""(?:^|[=(\[{,]|\breturn)\s*r?t(?:"[^"]*"|'[^']*')"""),
)
_CHOICES = {
    r"'(?:return|yield)' outside function": "Move it into a function; a script stops with `sys.exit()`.",
    r"outside loop|not properly in loop": "Move it into its loop, or leave the function with `return`.",
    r"'await' outside function": "Move it into an `async def`, and start that with `asyncio.run()`.",
    r"positional argument follows": "Name the argument, or move it before the named ones.",
    r"follows (?:default argument|parameter with a default)": "Give the parameter a default, or move it forward.",
    r"duplicate argument|argument repeated": "Rename or remove one of the two.",
    r"no binding for nonlocal|nonlocal declaration not allowed": "Assign it in an enclosing function, or use `global`.",
    r"(?:prior to|before) (?:global|nonlocal) declaration": "Move the declaration to the top of the function.",
    r"default 'except:' must be last": "Move the bare `except:` after the others, or name what it catches.",
    r"expected 'except' or 'finally' block": "Say what the `try` should do when it fails, or remove it.",
}


@repairer("syntax.obstacle", tier=Tier.PRECONDITION)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    source = context.project.readable(finding.path) if finding.family == "syntax" and finding.path else None
    if source and (explanation := obstacle(finding, source, context.session) or choice(finding)):
        yield explanation


def obstacle(finding: Finding, source: Source, session: Session) -> Explanation | None:
    """A reason not to look for slips at all."""
    if finding.code == MERGE_CONFLICT or _MARKER.match(source.line(finding.line)):
        cause = "A merge left conflict markers in the file, and only its author can choose between the sides."
        return Explanation(cause, "Resolve the conflict, remove the markers and run heal again.", final=True)
    if finding.code == "RecursionError" or _NESTING.search(finding.message):
        cause = "The code is nested more deeply than Python can compile."
        return Explanation(cause, "Give the inner parts names of their own.", final=True)
    version = session.interpreter.version
    feature = next(
        (
            f"{name}, which needs Python {_dotted(since)}"
            for since, name, pattern in _NEWER
            if version < since and re.search(pattern, source.line(finding.line))
        ),
        None,
    )
    if not feature and version < OWN_PYTHON and _compiles_here(source):
        feature = f"syntax that Python {_dotted(OWN_PYTHON)} accepts"
    if feature:
        cause = f"Line {finding.line} has {feature}, but it was checked with Python {_dotted(version)}."
        return Explanation(cause, "Name the project's interpreter with --python, or write it the older way.")
    return None


def choice(finding: Finding) -> Explanation | None:
    """For an error that is more often a misunderstanding than a slip."""
    advice = next((advice for pattern, advice in _CHOICES.items() if re.search(pattern, finding.message)), None)
    return (
        Explanation("The code can be made to compile in ways that mean different things.", advice) if advice else None
    )


def _compiles_here(source: Source) -> bool:
    from heal_action.search.syntax.grammar import Grammar

    return source.tree is not None and Grammar().file_complaint(source.text) is None


def _dotted(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"
