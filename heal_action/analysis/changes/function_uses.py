"""Finds the uses of a function that changed."""

import ast
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from heal_action.analysis.changes.records import FunctionChanged
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.definitions import is_delegated, providers
from heal_action.analysis.inference import Class, Symbols, class_of
from heal_action.analysis.receivers import family_of, is_mock
from heal_action.analysis.references import Form, Reference
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, decorators, identifier, parameters
from heal_action.analysis.vocabulary import Vocabulary
from heal_action.project.source import Source

MAX_FILES = 200


class Certainty(IntEnum):
    """That a use is of the thing that changed."""

    POSSIBLE = 0
    """The object's class is unknown. It looks like the one that changed, but others have such a member too."""
    BY_NAME = 1
    """The object's class is unknown, but nothing that has such a member would do."""
    RESOLVED = 2


class Use(NamedTuple):
    source: Source
    node: ast.expr
    """The name or attribute."""
    certainty: Certainty = Certainty.RESOLVED
    through_class: bool = False
    """It is a method that is taken from its class, as in `Base.method(self)`."""
    doubt: str = ""
    """Why it may work as it stands."""

    @property
    def call(self) -> ast.Call | None:
        """The call of it, or the `partial` that gives it arguments."""
        parent = scopes_of(self.source).parents[self.node]
        return parent if isinstance(parent, ast.Call) and (parent.func is self.node or self.is_partial) else None

    @property
    def is_partial(self) -> bool:
        parent = scopes_of(self.source).parents[self.node]
        return isinstance(parent, ast.Call) and identifier(parent.func) == "partial" and parent.args[:1] == [self.node]

    @property
    def line(self) -> int:
        return self.node.lineno


def uses_in(symbols: Symbols, source: Source, change: FunctionChanged, definition: ast.AST) -> Iterator[Use]:
    """In one version of a file, given the definition in that version. Those on unknown objects are only possible."""
    scopes, name = scopes_of(source), change.new_function.name
    names = {name, change.called_name}
    names |= {alias.asname for alias in scopes.all(ast.alias) if alias.name in names and alias.asname}
    is_initialiser = name == "__init__"
    for node in (*scopes.all(ast.Name), *scopes.all(ast.Attribute)):
        word, is_called = identifier(node), getattr(scopes.parents[node], "func", None) is node
        may_construct = is_initialiser and is_called and (word == "cls" or word.lstrip("_")[:1].isupper())
        if (word not in names and not may_construct) or not isinstance(getattr(node, "ctx", None), ast.Load):
            continue
        receiver = symbols.resolve(source, node.value) if isinstance(node, ast.Attribute) else None
        if (owner := class_of(receiver)) and word == name:
            if _reaches(symbols, owner, name, definition):
                yield Use(source, node, through_class=isinstance(receiver, Class))
            continue
        meant = symbols.resolve(source, node)
        if isinstance(meant, Class):
            yield from [Use(source, node)] * (is_initialiser and _reaches(symbols, meant, name, definition))
        elif getattr(meant, "node", None) is definition:
            yield Use(source, node)
        elif change.owner and isinstance(node, ast.Attribute) and not receiver and not name.endswith("__"):
            yield Use(source, node, Certainty.POSSIBLE)


def _reaches(symbols: Symbols, owner: Class, name: str, definition: ast.AST) -> bool:
    """Whether looking the name up in a class finds the definition, which is a class for a generated initialiser."""
    if isinstance(definition, ast.ClassDef):
        return owner.node is definition
    for ancestor in symbols.mro(owner):
        if ancestor is None or name in ancestor.members:
            return ancestor is not None and definition in ancestor.members[name]
        if name == "__init__" and (decorators(ancestor.node) - {"final"} or "__new__" in ancestor.members):
            break
    return False


def uses_of(codebase: Codebase, change: FunctionChanged) -> Iterator[Use]:
    names = {change.called_name}
    if change.new_function.name == "__init__" and change.owner:
        names |= {each.node.name for each in family_of(codebase, change.owner).subclasses}
    for _, source in zip(range(MAX_FILES), codebase.editable(names), strict=False):
        if not source.path.endswith(".pyi"):
            yield from uses_in(codebase.now, source, change, change.new.scope)


def weigh(
    codebase: Codebase, vocabulary: Vocabulary, change: FunctionChanged, use: Use, suits: Callable[[Function], bool]
) -> Use | None:
    """For a use on an unknown object: how certain it is, given the methods that it `suits`. None if unlikely."""
    if use.certainty is Certainty.RESOLVED or not change.owner:
        return use
    name, family = change.new_function.name, family_of(codebase, change.owner)
    reference = Reference(use.source, use.node, Form.ATTRIBUTE, name, 0, None)
    if family.excludes(reference) or is_mock(codebase, reference):
        return None
    nodes = [each.node for each in providers(codebase, name) if each.owner or each.node is None]
    has_rival = any(not isinstance(node, Function) or suits(node) for node in nodes)
    is_named = family.is_named_in(reference)
    if not has_rival and not is_delegated(change.new.source, change.new_function, name):
        if not vocabulary.is_external(name):
            is_tied = family.fits(reference)
            return use._replace(certainty=Certainty.RESOLVED if is_tied else Certainty.BY_NAME)
        keywords = {keyword.arg for keyword in use.call.keywords} if use.call else set()
        # A library's method would have to share the name of a parameter too.
        if is_named and keywords & {parameter.arg for parameter in parameters(change.old_function)}:
            return use._replace(certainty=Certainty.BY_NAME)
    return use._replace(doubt=f"if this is the method of `{change.owner.node.name}`") if is_named else None


def is_bound(change: FunctionChanged, function: Function, use: Use) -> bool:
    """Whether Python supplies the first parameter of one version of the function."""
    marks = decorators(function)
    return bool(change.owner) and "staticmethod" not in marks and ("classmethod" in marks or not use.through_class)
