"""Corrects the spelling of a special method, such as `_init_`, which Python silently ignores."""

import ast
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import FAR, distance
from heal_action.analysis.syntax_tree import parameters
from heal_action.core.memo import memoize
from heal_action.edits.definitions import rename_nodes
from heal_action.repair import Basis, Context, Evidence, Finding, Repair, Tier, repairer
from heal_action.repair.support.names import typos
from heal_action.repair.support.names.queries import changed_code, vocabulary

_COMMON = (
    *("init", "post_init", "repr", "str", "eq", "hash", "len", "iter", "next", "call", "bool", "contains"),
    *("enter", "exit", "aenter", "aexit", "getitem", "setitem", "delitem", "getattr", "setattr", "lt", "add"),
)
_EXISTING = {"__aiter__", "__anext__"}.union(*map(dir, (int, float, dict, list, type, property)))


@repairer("names.misspelt-special", tier=Tier.FALLBACK)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.failure and finding.failure.exception in ("TypeError", "AttributeError", "AssertionError"):
        yield from _typos(context)


@memoize
def _typos(context: Context) -> list[Repair]:
    found = []
    for source, changed in changed_code(context):
        scopes = scopes_of(source)
        for method in (function for function in scopes.all(ast.FunctionDef) if function.lineno in changed):
            owner, meant = scopes.home(method), _meant(method)
            is_called = meant and vocabulary(context).members[method.name]
            if meant and isinstance(owner, ast.ClassDef) and meant not in scopes.bindings(owner) and not is_called:
                reason = f"Nothing calls `{method.name}`, and `{owner.name}` has no `{meant}`."
                edits = rename_nodes(source, [method], method.name, meant)
                evidence = Evidence(Basis.MISSPELLING, caveat="no error names it")
                found.append(typos.respelled(method.name, meant, reason, evidence, edits))
    return found


def _meant(method: ast.FunctionDef) -> str | None:
    typed, word = method.name, method.name.strip("_")
    if typed == "__int__":
        is_conversion = any(isinstance(node, ast.Return) and node.value for node in ast.walk(method))
        return None if is_conversion and len(parameters(method)) == 1 else "__init__"
    if typed in _EXISTING or not (typed.startswith("_") and typed.endswith("_")):
        return None
    if word in _COMMON:
        return None if typed == f"__{word}__" else f"__{word}__"
    near = [special for special in _COMMON if len(special) > 3 and (distance(word, special) or FAR) < FAR]
    return f"__{near[0]}__" if len(near) == 1 else None
