"""A statement in the wrong block, and a loop over what it changes."""

import ast
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import identifier
from heal_action.core.kinds import Kind
from heal_action.search.lookups import names_bound, names_read
from heal_action.search.mutant import Mutant, quoted
from heal_action.search.mutations.site import Site

_MUTATING_METHODS = ("remove", "pop", "append", "insert", "add", "discard", "clear", "update", "popitem", "extend")
_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_Block = ast.For | ast.While | ast.If | ast.With


def changed_while_iterated(site: Site) -> Iterator[Mutant]:
    loop = site.statement
    if not isinstance(loop, ast.For) or identifier(getattr(loop.iter, "func", loop)) in ("list", "range", "sorted"):
        return
    iterated = {identifier(node) for node in ast.walk(loop.iter)} - {"", "self"}
    changes = any(
        identifier(node.value) in iterated
        for statement in loop.body
        for node in ast.walk(statement)
        if (isinstance(node, ast.Attribute) and node.attr in _MUTATING_METHODS)
        or (isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load))
    )
    cost = 0.0 if site.fails_with(Kind.CHANGED_DURING_ITERATION) else 0.6 if changes else 3.4
    yield site.replace(loop.iter, f"list({site.text(loop.iter)})", cost, kind="oversight")


def after_a_handler(site: Site) -> Iterator[Mutant]:
    """What follows a `try` uses a value that the handler has not set."""
    statement = site.statement
    if not isinstance(statement, ast.Try) or statement.orelse or statement.finalbody:
        return
    block = site.scopes.block(statement)
    following = block[block.index(statement) + 1 :]
    handlers = [handler for handler in statement.handlers if not isinstance(handler.body[-1], _JUMPS)]
    unset = {name for tried in statement.body for name in names_bound(tried)}
    unset -= set.intersection(*(set(names_bound(handler)) for handler in handlers)) if handlers else unset
    users = []
    for at, later in enumerate(following):
        if unset & set(names_read(later)):
            users.append(at)
            unset |= set(names_bound(later))
    if not users:
        return
    moved, indent = following[: users[-1] + 1], site.indent(statement)
    edit = site.rewrite(moved, f"{indent}else:\n{site.lines(moved, site.indent(statement.body[0]))}")
    summary = f"Run {quoted(site.text(moved[0]))} only when the `try` succeeds"
    yield site.mutant(summary, 0.2, edit, kind="oversight", why="it reads a variable that the handler does not set")


def indented_too_far(site: Site) -> Iterator[Mutant]:
    statement, parent = site.statement, site.parent(site.statement)
    if not isinstance(parent, _Block) or parent.end_lineno != statement.end_lineno:
        return
    if len(site.scopes.block(statement)) > 1:
        ends_the_loop = isinstance(statement, ast.Return) and isinstance(parent, ast.For | ast.While)
        edit = site.rewrite([statement], site.lines([statement], site.indent(parent)))
        summary = f"Move {quoted(site.text(statement))} out of the block at line {parent.lineno}"
        yield site.mutant(summary, 0.5 if ends_the_loop else 2.6, edit)


def indented_too_little(site: Site) -> Iterator[Mutant]:
    statement, block = site.statement, site.scopes.block(site.statement)
    previous = block[max(block.index(statement) - 1, 0)]
    if previous is statement or not isinstance(previous, _Block) or getattr(previous, "orelse", None):
        return
    if not isinstance(previous.body[-1], _JUMPS) and not isinstance(statement, ast.Return):
        edit = site.rewrite([statement], site.lines([statement], site.indent(previous.body[0])))
        needs_it = set(names_bound(previous)) & set(names_read(statement))
        summary = f"Move {quoted(site.text(statement))} into the block at line {previous.lineno}"
        yield site.mutant(summary, 2.2 if needs_it else 3.0, edit)


OPERATORS = (changed_while_iterated, after_a_handler, indented_too_far, indented_too_little)
