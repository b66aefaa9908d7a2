"""The names that each module has, and where each of them was defined."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from heal_action.analysis.imports import Import, origin
from heal_action.analysis.module_paths import Layout, child
from heal_action.analysis.scopes import scopes_of
from heal_action.core.lazy_regex import lazy_regex
from heal_action.project.source import Source

_DYNAMIC_NAMES = lazy_regex(
    r"\bglobals\(\)|(?<!\*)(?<!% )\b(?:locals|vars)\(\)|sys\.modules\b|\bexec\(|__path__"
    r"|global_enum|_convert_\(|^[\w.]+\(.*\b__name__\b|\bf_globals\b",
    re.MULTILINE,
)


class GlobalName(NamedTuple):
    stem: str
    name: str


class Exports:
    """One version of the project. An import that its layout cannot locate is looked up in `other`, if given."""

    def __init__(self, layout: Layout, read: Callable[[str], Source | None], other: Layout | None = None) -> None:
        self.layout = layout
        self.read = read
        self._other = other

    def locate(self, importer: str, module: str) -> str | None:
        found = self.layout.locate(importer, module)
        return self._other.locate(importer, module) if found is None and self._other else found

    def source(self, stem: str) -> Source | None:
        path = self.layout.file(stem)
        return self.read(path) if path else None

    def _star_closure(self, stem: str) -> Iterator[tuple[str | None, Source | None]]:
        """A module, then those that it imports `*` from. None stands for one that is not the project's."""
        queue: list[str | None] = [stem]
        for module in queue:
            source = None if module is None else self.source(module)
            yield module, source
            if source:
                scopes = scopes_of(source)
                statements = [scopes.parents[star] for star in scopes.bindings().get("*", ())]
                found = [self.locate(source.path, origin(s)) for s in statements if isinstance(s, ast.ImportFrom)]
                queue += [other for other in dict.fromkeys(found) if other not in queue]

    def names(self, stem: str) -> set[str]:
        bound = {name for _, source in self._star_closure(stem) if source for name in scopes_of(source).bindings()}
        return (bound | self.layout.children(stem)) - {"*"}

    def binding_module(self, stem: str, name: str) -> str | None:
        """The module that binds the name which `stem` has: itself, or one behind a `*`."""
        closure = self._star_closure(stem)
        return next((module for module, source in closure if source and name in scopes_of(source).bindings()), None)

    def has(self, stem: str, name: str) -> bool:
        return self.layout.exists(child(stem, name)) or self.binding_module(stem, name) is not None

    def provides(self, stem: str, names: Iterable[str]) -> bool:
        return self.layout.exists(stem) and all(self.has(stem, name) for name in names)

    def lacks(self, stem: str, name: str, *, was_written: bool = False) -> bool:
        """True only where the source leaves no doubt. A stub raises none about a name that `was_written` out."""
        if self.has(stem, name):
            return False
        for module, source in self._star_closure(stem):
            if not source or not source.tree or _DYNAMIC_NAMES.search(source.text):
                return False
            if not was_written and self._stub_has(source, name):
                return False
            if _may_serve(source, name) or (module and self.layout.exists(child(module, name))):
                return False
        return True

    def _stub_has(self, source: Source, name: str) -> bool:
        stub = self.read(f"{source.path}i") if self.layout.has_stub(source.path) else None
        return bool(stub and name in scopes_of(stub).bindings())

    def import_chain(self, stem: str, name: str) -> list[GlobalName]:
        """The modules through which a name comes, from the first that binds it to the one that defines it."""
        found: list[GlobalName] = []
        while (module := self.binding_module(stem, name)) is not None and GlobalName(module, name) not in found:
            found.append(GlobalName(module, name))
            source = self.source(module)
            assert source
            imported = scopes_of(source).imported(scopes_of(source).bindings()[name][-1])
            wanted = imported and Import.of(*imported)
            if not wanted or not wanted.name or (further := self.locate(source.path, wanted.module)) is None:
                break
            stem, name = further, wanted.name
        return found


def _may_serve(source: Source, name: str) -> bool:
    """Whether the module's `__getattr__` may. One that only tests for names which the module lists does not."""
    scopes = scopes_of(source)
    for function in scopes.bindings().get("__getattr__", ()):
        if not isinstance(function, ast.FunctionDef) or re.search(rf"""["']{re.escape(name)}["']""", source.text):
            return True
        branches = (node for node in function.body[:-1] if not isinstance(node, ast.Expr | ast.Import | ast.ImportFrom))
        if not isinstance(function.body[-1], ast.Raise) or not all(
            _tests_for_listed_names(source, node) for node in branches
        ):
            return True
    return False


def _tests_for_listed_names(source: Source, statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name(), [ast.Eq() | ast.In()], [listed]), _, others):
            if isinstance(listed, ast.Name) and (tables := scopes_of(source).bindings().get(listed.id)):
                listed = getattr(scopes_of(source).parents[tables[0]], "value", listed)
            names = getattr(listed, "keys", None) or getattr(listed, "elts", [listed])
            is_listed = all(isinstance(each, ast.Constant) for each in names)
            return is_listed and all(_tests_for_listed_names(source, other) for other in others)
    return False
