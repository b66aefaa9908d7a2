"""What an expression stands for: a module, a function, a class or an instance of one."""

import ast
import builtins
import re

from msgspec import Struct

from heal_action.analysis.exports import Exports
from heal_action.analysis.imports import origin
from heal_action.analysis.module_paths import child, folders_above, stem_of
from heal_action.analysis.scopes import Bindings, scopes_of
from heal_action.analysis.syntax_tree import Function, decorators, last_name
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.project.source import Source

MAX_DEPTH = 10
_LITERALS = (ast.JoinedStr, ast.List, ast.Dict, ast.Set, ast.Tuple, ast.ListComp, ast.DictComp, ast.SetComp)
_ADD_NO_MEMBERS = {"object", "ABC", "Generic", "Protocol", "ABCMeta", "dataclass", "total_ordering", "final"}
_ADD_NO_MEMBERS |= {"define", "frozen", "mutable", "s", "attrs", "unique"}  # Of attrs and enum.
_DYNAMIC_MEMBERS = lazy_regex(r"__getattr(ibute)?__|setattr(__)?\(|__dict__|\bvars\(|__class__ *=[^=]")


class Module(Struct, frozen=True):
    stem: str


class Class(Struct, frozen=True):
    source: Source
    node: ast.ClassDef

    @property
    def members(self) -> Bindings:
        """What its own body binds, and what its methods store on `self`."""
        return _members(self.source, self.node)


class Instance(Struct, frozen=True):
    of: Class


class Routine(Struct, frozen=True):
    """A function or a method."""

    source: Source
    node: Function
    bound: bool = False
    """A call supplies its first parameter."""


class External(Struct, frozen=True):
    """A literal, a built-in, or something imported from outside the project."""

    name: str = ""


Symbol = Module | Class | Instance | Routine | External | None


def class_of(symbol: Symbol) -> Class | None:
    return symbol.of if isinstance(symbol, Instance) else symbol if isinstance(symbol, Class) else None


@memoize
def _members(source: Source, owner: ast.ClassDef) -> Bindings:
    scopes = scopes_of(source)
    members = {name: list(nodes) for name, nodes in scopes.bindings(owner).items()}
    for node in scopes.all(ast.Attribute):
        is_set = isinstance(node.ctx, ast.Store) and not isinstance(scopes.parents[node], ast.AugAssign)
        if is_set and isinstance(node.value, ast.Name):
            receiver = scopes.receiver(node)
            if receiver and receiver[1] is owner and receiver[0].arg == node.value.id:
                members.setdefault(node.attr, []).append(node)
    return members


def assigned(source: Source, target: ast.AST) -> ast.expr | None:
    """The value that an assignment gives to the whole of one of its targets."""
    statement = scopes_of(source).parents[target]
    return statement.value if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None


def _is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_placeholder(source: Source, target: ast.AST) -> bool:
    statement = scopes_of(source).parents[target]
    return isinstance(target, ast.Attribute) and isinstance(statement, ast.Assign) and _is_none(statement.value)


def _without_none(annotation: ast.expr | None) -> ast.expr | None:
    if isinstance(annotation, ast.BinOp) and _is_none(annotation.right):
        return annotation.left
    is_optional = isinstance(annotation, ast.Subscript) and last_name(annotation) in ("Optional", "Final")
    return getattr(annotation, "slice", None) if is_optional else annotation


class Symbols(Exports):
    """Resolves expressions across the project's files. None always means that the source does not tell."""

    def resolve(self, source: Source, node: ast.AST | None, depth: int = 0) -> Symbol:
        if depth > MAX_DEPTH:
            return None
        if isinstance(node, ast.Name):
            return self._of_name(source, node, node.id, depth + 1)
        if isinstance(node, ast.Attribute):
            return self.member(self.resolve(source, node.value, depth + 1), node.attr, depth + 1)
        if isinstance(node, ast.Call):
            return self._of_call(source, node, depth + 1)
        is_literal = isinstance(node, _LITERALS) or (isinstance(node, ast.Constant) and node.value is not None)
        return External() if is_literal else None

    def resolve_dotted(self, importer: str, dotted: str) -> Symbol:
        """What a string such as "package.module.name" or "module:name" stands for."""
        top, *rest = re.split(r"[.:]", dotted)
        stem = self.locate(importer, top)
        found: Symbol = None if stem is None else Module(stem)
        for name in rest:
            if isinstance(found, Module) and self.layout.exists(child(found.stem, name)):
                found = Module(child(found.stem, name))
            else:
                found = self.member(found, name)
        return found

    def member(self, owner: Symbol, name: str, depth: int = 0) -> Symbol:
        if isinstance(owner, External):
            return External(f"{owner.name}.{name}") if owner.name else None
        if isinstance(owner, Module):
            return self._of_export(owner.stem, name, depth)
        start = class_of(owner)
        for ancestor in self.mro(start, depth) if start else ():
            if ancestor is None:
                break
            if nodes := ancestor.members.get(name):
                found = self._of_bindings(ancestor.source, nodes, depth)
                if not isinstance(found, Routine):
                    return found
                return self._as_member(found, owner, depth) if found.node in nodes else None
        return None

    def _as_member(self, method: Routine, owner: Symbol, depth: int) -> Symbol:
        names = decorators(method.node)
        if names & {"property", "cached_property"}:
            return self._returned(method, depth)
        is_bound = "classmethod" in names or (isinstance(owner, Instance) and "staticmethod" not in names)
        return Routine(method.source, method.node, is_bound)

    def mro(self, start: Class, depth: int = 0) -> list[Class | None]:
        """A class and its ancestors. None stands for one that is not the project's, or cannot be told."""
        found: list[Class | None] = [start]
        for base in start.node.bases if depth <= MAX_DEPTH else ():
            meant = self.resolve(start.source, base.value if isinstance(base, ast.Subscript) else base, depth + 1)
            if isinstance(meant, Class) and meant != start:
                above = self.mro(meant, depth + 1)
                found = [*(known for known in found if known is None or known not in above), *above]
            elif last_name(base) not in _ADD_NO_MEMBERS:
                found.append(None)
        return found if depth <= MAX_DEPTH else [start, None]

    def member_names(self, owner: Class) -> set[str]:
        return {name for ancestor in self.mro(owner) if ancestor for name in ancestor.members}

    def is_plain(self, owner: Class) -> bool:
        """Whether the part of a class that the project wrote has only the members that its source shows."""
        return not self.dynamic_signs(owner)

    def dynamic_signs(self, owner: Class) -> list[str]:
        """The decorators, metaclasses and calls by which it may get other members."""
        found: list[str] = []
        for ancestor in filter(None, self.mro(owner)):
            helpers = {*decorators(ancestor.node), *(last_name(keyword.value) for keyword in ancestor.node.keywords)}
            found += sorted(helpers - _ADD_NO_MEMBERS)
            found += (sign[0] for sign in _DYNAMIC_MEMBERS.finditer(ancestor.source.segment(ancestor.node)))
        return found

    def _of_export(self, stem: str, name: str, depth: int) -> Symbol:
        module = self.binding_module(stem, name)
        source = None if module is None else self.source(module)
        nodes = scopes_of(source).bindings()[name] if source else []
        found = self._of_bindings(source, nodes, depth + 1) if source else None
        if found or not self.layout.exists(child(stem, name)):
            return found
        return Module(child(stem, name)) if all(isinstance(node, ast.alias) for node in nodes) else None

    def _of_name(self, source: Source, place: ast.AST, name: str, depth: int) -> Symbol:
        scopes = scopes_of(source)
        if scope := scopes.binder(place, name):
            return self._of_bindings(source, scopes.bindings(scope)[name], depth)
        if "*" in scopes.bindings() and (found := self._of_export(stem_of(source.path), name, depth)):
            return found
        return External(f"builtins.{name}") if hasattr(builtins, name) else None

    def _of_bindings(self, source: Source, nodes: list[ast.AST], depth: int) -> Symbol:
        if depth > MAX_DEPTH or len(nodes) > 4:
            return None
        # `self.cache = None` in an initialiser only stands for the real value.
        real = [node for node in nodes if not _is_placeholder(source, node)] or nodes
        candidates = {self.of_binding(source, node, depth + 1) for node in real}
        return candidates.pop() if len(candidates) == 1 else None

    def of_binding(self, source: Source, node: ast.AST, depth: int = 0) -> Symbol:
        if isinstance(node, ast.ClassDef):
            return Class(source, node)
        if isinstance(node, Function):
            return Routine(source, node)
        if isinstance(node, ast.alias):
            return self._of_import(source, node, depth)
        if isinstance(node, ast.arg):
            return self._of_parameter(source, node, depth)
        statement = scopes_of(source).parents[node]
        declared = statement.annotation if isinstance(statement, ast.AnnAssign) else None
        return self._of_annotation(source, declared, depth) or self.resolve(source, assigned(source, node), depth)

    def _of_import(self, source: Source, alias: ast.alias, depth: int) -> Symbol:
        statement = scopes_of(source).parents[alias]
        if isinstance(statement, ast.ImportFrom):
            stem = self.locate(source.path, origin(statement))
            if stem is None:
                return External(f"{origin(statement)}.{alias.name}")
            is_own_child = source.path == child(stem, "__init__.py") and self.layout.exists(child(stem, alias.name))
            return Module(child(stem, alias.name)) if is_own_child else self._of_export(stem, alias.name, depth)
        dotted = alias.name if alias.asname else alias.name.partition(".")[0]
        stem = self.locate(source.path, dotted)
        return External(dotted) if stem is None else Module(stem)

    def _of_parameter(self, source: Source, node: ast.arg, depth: int) -> Symbol:
        scopes = scopes_of(source)
        function, receiver = scopes.home(node), scopes.receiver(node)
        if receiver and receiver[0] is node and node.arg in ("self", "cls"):
            owner = Class(source, receiver[1])
            return owner if node.arg == "cls" else Instance(owner)
        if not isinstance(function, Function) or node in (function.args.vararg, function.args.kwarg):
            return None
        if node.annotation or not function.name.startswith("test"):
            return self._of_annotation(source, node.annotation, depth)
        conftests = (self.source(child(folder, "conftest")) for folder in folders_above(source.path))
        for home in filter(None, (source, *conftests)):
            for fixture in scopes_of(home).bindings().get(node.arg, ()):
                if isinstance(fixture, Function) and "fixture" in decorators(fixture):
                    return self._returned(Routine(home, fixture), depth, (ast.Return, ast.Yield))
        return None

    def _of_annotation(self, source: Source, node: ast.expr | None, depth: int) -> Symbol:
        node = _without_none(node)
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            meant = self._of_name(source, node, re.sub(r"^Optional\[(\w+)]$| *\| *None$", r"\1", node.value), depth)
        else:
            meant = self.resolve(source, node, depth)
        return Instance(meant) if isinstance(meant, Class) else None

    def _of_call(self, source: Source, call: ast.Call, depth: int) -> Symbol:
        if isinstance(call.func, ast.Name) and call.func.id == "super":
            receiver = scopes_of(source).receiver(call)
            above = self.mro(Class(source, receiver[1]), depth) if receiver else []
            return Instance(above[1]) if receiver and len(receiver[1].bases) == 1 and above[1:] and above[1] else None
        called = self.resolve(source, call.func, depth)
        if isinstance(called, Class):
            return Instance(called)
        is_plain = isinstance(called, Routine) and decorators(called.node) <= {"classmethod", "staticmethod"}
        return self._returned(called, depth) if is_plain and isinstance(called, Routine) else None

    def _returned(self, routine: Routine, depth: int, kinds: tuple[type[ast.Return | ast.Yield], ...] = ()) -> Symbol:
        source, function = routine.source, routine.node
        if isinstance(function, ast.AsyncFunctionDef):
            return None
        if declared := self._of_annotation(source, function.returns, depth):
            return declared
        scopes = scopes_of(source)
        exits = [node for kind in kinds or (ast.Return,) for node in scopes.all(kind) if scopes.home(node) is function]
        return self.resolve(source, exits[0].value, depth + 1) if len(exits) == 1 else None
