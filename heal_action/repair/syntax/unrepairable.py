"""Explains syntax errors that are not typos, and those whose repair only the author can choose."""

import re
import sys
from collections.abc import Iterator

from heal_action.core.kinds import SyntaxProblem
from heal_action.execute.session import Session
from heal_action.project.source import Source
from heal_action.repair import Context, Explanation, Finding, Kind, Tier, repairer

OWN_PYTHON = sys.version_info[:2]
_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: |\r?$)|^={7}\r?$", re.MULTILINE)
_ADVICE: dict[SyntaxProblem, str] = {
    "return-outside-function": "Move it into a function; a script stops with `sys.exit()`.",
    "break-outside-loop": "Move it into its loop, or leave the function with `return`.",
    "await-outside-function": "Move it into an `async def`, and start that with `asyncio.run()`.",
    "positional-after-keyword": "Name the argument, or move it before the named ones.",
    "required-after-default": "Give the parameter a default, or move it forward.",
    "duplicate-argument": "Rename or remove one of the two.",
    "unbound-nonlocal": "Assign it in an enclosing function, or use `global`.",
    "late-declaration": "Move the declaration to the top of the function.",
    "bare-except-not-last": "Move the bare `except:` after the others, or name what it catches.",
    "try-without-handler": "Say what the `try` should do when it fails, or remove it.",
}


@repairer("syntax.obstacle", tier=Tier.PRECONDITION)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    source = context.project.readable(finding.path) if finding.family == "syntax" and finding.path else None
    if source and (explanation := obstacle(finding, source, context.session) or ambiguity(finding)):
        yield explanation


def obstacle(finding: Finding, source: Source, session: Session) -> Explanation | None:
    """A reason not to look for typos at all."""
    from heal_action.search.syntax.foreign import newer_feature, placeholder

    if finding.kind is Kind.MERGE_CONFLICT or _MARKER.match(source.line(finding.line)):
        cause = "A merge left conflict markers in the file, and only its author can choose between the sides."
        return Explanation(cause, "Resolve the conflict, remove the markers and run heal again.", final=True)
    if finding.kind is Kind.TOO_DEEPLY_NESTED:
        cause = "The code is nested more deeply than Python can compile."
        return Explanation(cause, "Move the inner parts into variables or functions.", final=True)
    if blank := placeholder(source.text):
        cause = f"The file looks like a template: it has the placeholder `{blank[0]}`."
        return Explanation(cause, "Fill in the placeholder, or add the file to `exclude`.", final=True)
    version = session.interpreter.version
    newer = newer_feature(source.line(finding.line), version)
    feature = newer and f"{newer[0]}, which needs Python {_dotted(newer[1])}"
    if not feature and version < OWN_PYTHON and _compiles_here(source):
        feature = f"syntax that Python {_dotted(OWN_PYTHON)} accepts"
    if feature:
        cause = f"Line {finding.line} has {feature}, but it was checked with Python {_dotted(version)}."
        return Explanation(cause, "Pass the project's interpreter with --python, or use the older syntax.")
    return None


def ambiguity(finding: Finding) -> Explanation | None:
    """For an error that is more often a misunderstanding than a typo."""
    advice = _ADVICE.get(finding.facts.syntax)
    return Explanation("The possible repairs change what the code does in different ways.", advice) if advice else None


def _compiles_here(source: Source) -> bool:
    from heal_action.search.syntax.grammar import Grammar

    return source.tree is not None and Grammar().file_error(source.text) is None


def _dotted(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"
