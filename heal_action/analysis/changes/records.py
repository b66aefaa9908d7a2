"""The kinds of change: to a name, to a function and to a module."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from heal_action.analysis.inference import Class
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.scopes import Bindings, scopes_of
from heal_action.analysis.syntax_tree import Function, is_property, parameters
from heal_action.core.evidence import Basis, Confidence, Evidence
from heal_action.core.memo import memoize
from heal_action.project.source import Source


@dataclass(frozen=True)
class Namespace:
    """A module, class or function in one version of its file."""

    source: Source
    scope: ast.AST

    @cached_property
    def declared(self) -> Bindings:
        """The names that it binds. For a class, those that its initialiser sets on `self` too."""
        scopes = scopes_of(self.source)
        if not isinstance(self.scope, ast.ClassDef):
            return scopes.bindings(self.scope)

        def declares(node: ast.AST) -> bool:
            around = scopes.functions_around(node)
            return not isinstance(node, ast.Attribute) or around[-1].name in ("__init__", "__post_init__")

        members = Class(self.source, self.scope).members
        return {name: nodes for name, nodes in members.items() if any(map(declares, nodes))}

    @property
    def qualified(self) -> tuple[str, ...]:
        return scopes_of(self.source).qualified(self.scope)

    @cached_property
    def outwards(self) -> list["Namespace"]:
        """Itself, and each one around it."""
        scopes = scopes_of(self.source)
        if self.scope is scopes.tree:
            return [self]
        return [self, *namespace_of(self.source, scopes.home(self.scope)).outwards]


@memoize
def namespace_of(source: Source, scope: ast.AST) -> Namespace:
    return Namespace(source, scope)


def module_namespace(source: Source) -> Namespace:
    return namespace_of(source, scopes_of(source).tree)


@dataclass(frozen=True)
class LostName:
    """A name that a namespace no longer binds. The subclasses say what became of it."""

    name: str
    old: Namespace
    new: Namespace | None
    """The same namespace as it stands; None if the file was deleted."""

    @property
    def nodes(self) -> list[ast.AST]:
        """Those that bound it."""
        return self.old.declared[self.name]

    @property
    def key(self) -> tuple[Namespace, str]:
        return self.old, self.name

    @property
    def is_still_read(self) -> bool:
        """By the new version of its function."""
        if not (new := self.new):
            return False
        scopes = scopes_of(new.source)
        return any(new.scope in scopes.visible(use) for use in scopes.reads(None, self.name))

    @property
    def line(self) -> int:
        return int(getattr(self.nodes[0], "lineno", 1))

    @property
    def is_global(self) -> bool:
        return isinstance(self.old.scope, ast.Module)

    @property
    def is_import(self) -> bool:
        return all(isinstance(node, ast.alias) for node in self.nodes)

    @property
    def is_parameter(self) -> bool:
        return isinstance(self.nodes[0], ast.arg)

    @property
    def stem(self) -> str:
        return stem_of((self.new or self.old).source.path)

    @property
    def old_stem(self) -> str:
        return stem_of(self.old.source.path)

    @property
    def owner(self) -> Class | None:
        """The class that lost it."""
        new = self.new
        return Class(new.source, new.scope) if new and isinstance(new.scope, ast.ClassDef) else None


class Removed(LostName):
    """Nothing took its place."""


@dataclass(frozen=True)
class Replaced(LostName):
    """A new definition took its place. This is inferred, so it comes with its evidence."""

    new_name: str
    destination: Namespace
    evidence: Evidence
    reason: str
    is_identical: bool
    """The definition is the same apart from its name."""

    @property
    def confidence(self) -> Confidence:
        return self.evidence.confidence

    @property
    def new_nodes(self) -> list[ast.AST]:
        return self.destination.declared[self.new_name]

    @property
    def new_line(self) -> int:
        return int(getattr(self.new_nodes[0], "lineno", 1))


class Renamed(Replaced):
    """It has a new name in the same namespace."""


class ParameterRenamed(Renamed):
    """Both the old name and the new one are parameters."""


class Moved(Replaced):
    """It is in another module, perhaps under a new name."""


NameChange = Removed | Replaced


@dataclass(frozen=True)
class FunctionChanged:
    """Two versions of a function that are used in different ways. A data class stands for its generated initialiser."""

    old: Namespace
    new: Namespace
    old_function: Function
    new_function: Function

    @property
    def called_name(self) -> str:
        """The name that a call uses: for an initialiser, that of its class."""
        *outer, name = self.new.qualified
        return outer[-1] if name == "__init__" and outer else name

    @property
    def label(self) -> str:
        return ".".join(self.new.qualified[-2:]).removesuffix(".__init__")

    @property
    def owner(self) -> Class | None:
        """The class of a method."""
        scope = self.new.scope
        home = scope if isinstance(scope, ast.ClassDef) else scopes_of(self.new.source).home(scope)
        return Class(self.new.source, home) if isinstance(home, ast.ClassDef) else None


class SignatureChanged(FunctionChanged):
    """Its parameters differ in name, order or kind, or in being required."""

    @property
    def lost(self) -> set[str]:
        """The parameters that only the old version has."""
        return _parameter_names(self.old_function) - _parameter_names(self.new_function)

    @property
    def added(self) -> set[str]:
        return _parameter_names(self.new_function) - _parameter_names(self.old_function)


class AsyncChanged(FunctionChanged):
    """It became a coroutine function, or is no longer one."""

    @property
    def is_async(self) -> bool:
        return isinstance(self.new_function, ast.AsyncFunctionDef)


class PropertyChanged(FunctionChanged):
    """A method became a property, or a property a method."""

    @property
    def is_property(self) -> bool:
        return is_property(self.new_function)


@dataclass(frozen=True)
class ResultChanged(FunctionChanged):
    """It returns more or fewer values, or the same in another order. A single value counts as one."""

    old_size: int
    origins: tuple[int | None, ...]
    """For each value that it now returns, its old position. None for a new one."""


def _parameter_names(function: Function) -> set[str]:
    return {parameter.arg for parameter in parameters(function)}


@dataclass(frozen=True)
class ModuleMoved:
    """A module or a whole package, by its stems."""

    old: str
    new: str
    evidence: Evidence = field(default=Evidence(Basis.SAME_DEFINITION), compare=False)


@dataclass(frozen=True)
class ModuleRemoved:
    path: str
