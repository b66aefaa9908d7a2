"""Finds everything in the project that may define a member of a given name."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.inference import Class
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source

MAX_FILES = 300


class Provider(NamedTuple):
    """Something that may give an object a member."""

    source: Source
    node: ast.AST | None
    """None if the file does not parse, or too many files mention the name."""
    owner: Class | None = None

    @property
    def may_set_anywhere(self) -> bool:
        """Whether it may give the member to any object at all."""
        return not self.owner and (self.node is None or isinstance(self.node, ast.Attribute))


def providers(codebase: Codebase, name: str) -> Iterator[Provider]:
    """Members of classes and modules, stores, and the keywords and strings from which members are often made."""
    as_text = re.compile(rf"""["'\s,-]{re.escape(name).replace("_", "[-_]")}["'\s,]""")
    for count, source in enumerate(codebase.mentioning([name, name.replace("_", "-")])):
        if count >= MAX_FILES or not source.tree:
            yield Provider(source, None)
            continue
        scopes = scopes_of(source)
        for owner in scopes.all(ast.ClassDef):
            yield from (Provider(source, node, Class(source, owner)) for node in scopes.bindings(owner).get(name, ()))
        yield from (Provider(source, node) for node in scopes.bindings().get(name, ()))
        for node in scopes.all(ast.Attribute):
            if node.attr == name and isinstance(node.ctx, ast.Store):
                receiver = scopes.receiver(node)
                is_own = receiver and isinstance(node.value, ast.Name) and node.value.id == receiver[0].arg
                yield Provider(source, node, Class(source, receiver[1]) if receiver and is_own else None)
        yield from (Provider(source, node) for node in scopes.all(ast.keyword) if node.arg == name)
        for constant in scopes.all(ast.Constant):
            is_prose = isinstance(scopes.parents[constant], ast.Expr)
            if isinstance(constant.value, str) and not is_prose and as_text.search(f" {constant.value} "):
                yield Provider(source, constant)


def is_delegated(source: Source, definition: ast.AST, name: str) -> bool:
    """Whether a method passes the call on to another object's method of the same name, which may be anyone's."""
    uses = (node for node in ast.walk(definition) if isinstance(node, ast.Attribute) and node.attr == name)
    own = scopes_of(source).receiver(getattr(definition, "body", [definition])[0])
    return any(not isinstance(use.value, ast.Name) or not own or use.value.id != own[0].arg for use in uses)
