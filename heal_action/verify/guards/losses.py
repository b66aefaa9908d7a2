"""Code that goes missing: a definition that is dropped or emptied, or statements that nothing takes the place of."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from heal_action.analysis.syntax_tree import Function, identifier, named_functions
from heal_action.core.records import Trait
from heal_action.verify.guards.revision import Revision

SIMILAR = 0.7
MAX_LINES_DROPPED = 4
_REMARK = r"#.*|(pass|\.\.\.)( *#.*)?|(\"{3}|'{3}).*\3"
_DEFINITION = re.compile(r"^[ \t]*(?:async |export )*(?:def|class|function) +(\w+) *[(:\[{]", re.MULTILINE)
_ELISION = re.compile(
    r"(?:#|//|/\*|<!--)[ \t]*[(\[]?(?:\.\.\.|…)"
    r"|(?:#|//|/\*|<!--).*\b(?:(?:rest|remainder) of (?:the |your )?(?:\w+ )?(?:code|file|function|class|method|module)"
    r"|(?:existing|remaining|previous|original|other) (?:code|methods|functions|implementation|imports)\b"
    r"|same as before|(?:remains?|stays?) (?:the same|unchanged)|omitted for brevity|code (?:goes here|unchanged))",
    re.IGNORECASE,
)
_MISSPELT_STUB = re.compile(r"raise N\w*mpl\w*\b", re.IGNORECASE)
_DOTS = re.compile(r"^[ \t]*(?:\.\.\.|…)[ \t]*\r?$", re.MULTILINE)


def objections(revision: Revision) -> Iterator[str]:
    if revision.keeps_meaning:
        return
    if _elides(revision) and not revision.restores:
        yield "it leaves a placeholder where code should be"
    if lost := _lost_definitions(revision):
        yield f"it loses the definition of `{lost[0]}`"
    if revision.trees:
        old, new = (dict(named_functions(tree)) for tree in revision.trees)
        for name in old.keys() & new.keys():
            if _is_empty(new[name]) and not _was_a_stub(old[name]) and not _explained(revision):
                yield f"it empties `{name}`"
            elif _is_by_model(revision) and (unused := _used(old[name]) & _unused(new[name])) and not revision.restores:
                yield f"it drops every use of `{min(unused)}` in `{name}`"
    if not revision.candidate.mechanical and (line := _dropped_line(revision)) and not revision.restores:
        yield f"it drops code, from `{line[:80]}` on, and puts none in its place"


def _elides(revision: Revision) -> bool:
    # A block that has no body gets `...` from a syntax repair.
    patterns = (_ELISION, _DOTS) if Trait.SYNTAX not in revision.candidate.traits else ()
    return any(len(pattern.findall(revision.added)) > len(pattern.findall(revision.removed)) for pattern in patterns)


def _dropped_line(revision: Revision) -> str:
    """The first of some lines that give way to a comment, whatever it says; or, from a model, of many that just go."""
    if not revision.before.is_python or not revision.after.exists:
        return ""
    removed, added = _lines(revision.removed), _lines(revision.added)
    remarks = {line for line in added if re.fullmatch(_REMARK, line)} - set(removed)
    if not remarks and not _is_by_model(revision):
        return ""
    had, has = _code(removed), _code(added)
    for old, new in revision.texts:
        lost = [line for line in _code(_lines(old)) if not get_close_matches(line, has, 1, SIMILAR)]
        fresh = [line for line in _code(_lines(new)) if not get_close_matches(line, had, 1, SIMILAR)]
        comments = remarks.intersection(_lines(new))
        shortfall = len(lost) - len(fresh)
        # A comment that explains new code stands before it.
        explains_nothing = comments and (not fresh or _lines(new)[-1] in comments)
        stands_for_code = (comments and shortfall > 1) or (explains_nothing and (shortfall > 0 or len(lost) > 2))
        if stands_for_code or (_is_by_model(revision) and shortfall > MAX_LINES_DROPPED):
            return lost[0]
    return ""


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _code(lines: list[str]) -> list[str]:
    return [line for line in lines if not re.fullmatch(_REMARK, line)]


def _is_by_model(revision: Revision) -> bool:
    """A refactoring is meant to shorten the code."""
    return revision.candidate.family == "model" and Trait.REFACTORING not in revision.candidate.traits


def _used(function: Function) -> set[str]:
    """The parameters that its body reads."""
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} - {"self", "cls"}
    return parameters & {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}


def _unused(function: Function) -> set[str]:
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} - _used(function)


def _lost_definitions(revision: Revision) -> list[str]:
    old, new = (Counter(_DEFINITION.findall(text)) for text in (revision.removed, revision.added))
    lost = [name for name in old - new if not _may_go(revision, name)]
    # As many new names as old ones is a rename.
    return lost if len(lost) > len(new - old) else []


def _may_go(revision: Revision, name: str) -> bool:
    candidate = revision.candidate
    if not candidate.finding.failure and revision.finding_mentions(name):
        is_still_defined = name in _DEFINITION.findall(revision.after.text)
        return candidate.mechanical or Trait.CLEANUP in candidate.traits or is_still_defined
    if Trait.REFACTORING in candidate.traits and name.startswith("_") and not name.endswith("__"):
        return not re.search(rf"\b{name}\b", revision.after.text)
    # Taking back the part of a change that broke it.
    base = revision.session.project.base_source(revision.path) if Trait.REVERT in candidate.traits else None
    return bool(base and name not in _DEFINITION.findall(base.text) and revision.restores)


def _explained(revision: Revision) -> bool:
    """A checker may find that all a function does is of no use."""
    return not revision.candidate.finding.failure and Trait.CLEANUP in revision.candidate.traits


def _is_empty(function: Function) -> bool:
    return all(map(_does_nothing, function.body))


def _was_a_stub(function: Function) -> bool:
    """Also one whose only typo is in the name of its `NotImplementedError`."""
    return all(_does_nothing(node) or _MISSPELT_STUB.match(ast.unparse(node)) for node in function.body)


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Raise(ast.Call(error) | error) if error:
            return identifier(error) == "NotImplementedError"
    return False
