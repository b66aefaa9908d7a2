"""Whether an object of unknown class can be an instance of a given one, by where it comes from and how it is used."""

import ast
from itertools import islice

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.inference import Class, External, Symbols, assigned
from heal_action.analysis.references import Reference
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import identifier, last_name
from heal_action.core.memo import memoize
from heal_action.project.source import Source

MAX_STEPS = 20
MAX_BINDINGS = 4
MAX_FILES = 200
ITSELF = "itself"
"""The origin of `node` in `node = node.parent`, which leaves the answer to its other bindings."""
_STAND_INS = ("Mock", "MagicMock", "patch", "create_autospec")


class Family:
    """A class, with those above and below it."""

    def __init__(self, codebase: Codebase, owner: Class) -> None:
        self._codebase, self._owner = codebase, owner
        self._now = now = codebase.now
        below = [owner, *self.subclasses]
        self._members = {name for each in below for name in now.member_names(each)}
        self._words = {word for each in below for word in words(each.node.name)}
        self._is_closed = all(None not in now.mro(each) and now.is_plain(each) for each in below)

    @property
    def subclasses(self) -> list[Class]:
        """As they stand, repairs included."""
        sources = islice(self._codebase.mentioning([self._owner.node.name]), MAX_FILES)
        classes = (Class(source, node) for source in sources for node in scopes_of(source).all(ast.ClassDef))
        return [other for other in classes if other != self._owner and self._owner in self._now.mro(other)]

    def excludes(self, use: Reference) -> bool:
        """Its function also asks the object for something that the class lacks, or got it from a library."""
        if not use.receiver:
            return False
        others = _members_used(use.source).get(_place(use.source, use.receiver), set()) - {use.name}
        if self._is_closed and others and others.isdisjoint(self._members):
            return True
        return _origin(self._now, use.source, use.receiver) == "library"

    def fits(self, use: Reference) -> bool:
        """Something besides the member's name ties the object to this class, or at least to the project."""
        if not use.receiver or self.excludes(use):
            return False
        if use.name.startswith("_") or _origin(self._now, use.source, use.receiver) == "project":
            return True
        # heal's own edits are no evidence.
        project, path = self._codebase.project, use.source.path
        authors = project.original(path) if path in project.edited else use.source
        others = _members_used(authors).get((None, use.source.segment(use.receiver)), set()) - {use.name}
        return self.is_named_in(use) or not others.isdisjoint(self._members)

    def is_named_in(self, use: Reference) -> bool:
        """The object is named after the class, as `self._pool` is after `RepositoryPool`."""
        named = words(last_name(use.receiver))
        return any(word == own or (len(word) > 3 and own.startswith(word)) for word in named for own in self._words)


@memoize
def family_of(codebase: Codebase, owner: Class) -> Family:
    return Family(codebase, owner)


def is_mock(codebase: Codebase, use: Reference) -> bool:
    """It takes any member, so nothing fails there."""
    return _origin(codebase.now, use.source, use.receiver) == "mock"


def _place(source: Source, receiver: ast.expr) -> tuple[ast.AST | None, str]:
    return scopes_of(source).home(receiver), source.segment(receiver)


@memoize
def _members_used(source: Source) -> dict[tuple[ast.AST | None, str], set[str]]:
    """By scope and receiver; the scope None stands for the whole file."""
    found: dict[tuple[ast.AST | None, str], set[str]] = {}
    for node in scopes_of(source).all(ast.Attribute):
        if isinstance(node.value, ast.Name | ast.Attribute) and not node.attr.endswith("__"):
            scope, text = _place(source, node.value)
            for key in ((scope, text), (None, text)):
                found.setdefault(key, set()).add(node.attr)
    return found


def _origin(now: Symbols, source: Source, node: ast.AST | None, seen: frozenset[ast.AST] = frozenset()) -> str:
    """Whose code a value starts from: "project", "library" or "mock". Empty if it was passed in, or may be either."""
    scopes = scopes_of(source)
    for _ in range(MAX_STEPS):
        meant = now.resolve(source, node)
        if isinstance(node, ast.Call):
            is_builtin = isinstance(node.func, ast.Name) and not scopes.binder(node, node.func.id)
            if identifier(node.func) in _STAND_INS:
                return "mock"
            node = node.args[0] if is_builtin and node.args else node.func
        elif isinstance(node, ast.Attribute) and identifier(node.value) == "self" and (own := scopes.receiver(node)):
            stores = Class(source, own[1]).members.get(node.attr, [])
            node = assigned(source, stores[0]) if stores and isinstance(stores[0], ast.Attribute) else node.value
        elif isinstance(node, ast.Attribute | ast.Subscript | ast.Await | ast.Starred):
            node = node.value
        elif isinstance(node, ast.Name) and (meant is None or meant == External()):
            targets = [target for target in scopes.lookup(node, node.id) if target not in seen][:MAX_BINDINGS]
            if len(seen) > MAX_STEPS or not targets:
                return ITSELF if len(seen) <= MAX_STEPS and scopes.lookup(node, node.id) else ""
            values = [_source_of(source, target) for target in targets]
            values = [value for value in values if not isinstance(value, ast.Constant)]
            origins = {_origin(now, source, value, seen.union(targets)) for value in values} - {ITSELF}
            return origins.pop() if len(origins) == 1 else ""
        elif isinstance(meant, External):
            return "library" if meant.name and not meant.name.startswith(("builtins.", "copy.", "pickle.")) else ""
        else:
            return "project" if meant else ""
    return ""


def _source_of(source: Source, target: ast.AST) -> ast.expr | None:
    """The expression that an assignment, a loop or a `with` takes a variable from."""
    parents = scopes_of(source).parents
    while isinstance(parents[target], ast.Tuple | ast.List | ast.Starred):
        target = parents[target]
    fields = (getattr(parents[target], field, None) for field in ("value", "iter", "context_expr"))
    return next(filter(None, fields), None)
