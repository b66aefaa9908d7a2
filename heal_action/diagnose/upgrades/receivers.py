"""Which uses of a member, on objects of unknown class, mean the library's."""

import ast
import re
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from heal_action.analysis.inference import assigned
from heal_action.analysis.references import qualified_names, qualified_uses
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.core.memo import memoize
from heal_action.diagnose.upgrades.release_source import source_of
from heal_action.diagnose.upgrades.removals import Removal, Use
from heal_action.execute.releases import Release, providing
from heal_action.execute.session import Session
from heal_action.project.source import Source, read_start


def sources(session: Session) -> list[Source]:
    project = session.project
    paths = (path for path in project.python_files if path.endswith(".py") and not project.excludes(path))
    return [source for source in map(project.readable, paths) if source and source.tree]


@memoize
def member_uses(source: Source) -> dict[str, list[ast.Attribute]]:
    """By name. What is taken from a name that `import` binds is a module's, and no member."""
    of_modules = {
        node for use in qualified_uses(source) if use.binding and not use.binding.is_from for _, node in use.links
    }
    found: dict[str, list[ast.Attribute]] = {}
    for node in scopes_of(source).all(ast.Attribute):
        if isinstance(node.ctx, ast.Load) and node not in of_modules:
            found.setdefault(node.attr, []).append(node)
    return found


def uses_of(session: Session, member: str) -> list[Use]:
    found = (source for source in sources(session) if member in source.text)
    return [Use(source, node) for source in found for node in member_uses(source).get(member, ())]


def divided(
    session: Session, removal: Removal, failing: Use, is_affected: Callable[[Use], bool]
) -> tuple[list[Use], list[Use]]:
    """The affected uses that surely mean the same as the `failing` one, and those that only may."""
    uses = [use for use in dict.fromkeys([failing, *uses_of(session, removal.last_name)]) if is_affected(use)]
    if is_only_the_librarys(session, removal):
        return uses, []
    makers = {_maker(failing), removal.owner.rpartition(".")[2]} - {""}
    sure = [use for use in uses if use == failing or _maker(use) in makers]
    return sure, [use for use in uses if use not in sure and not _maker(use)]


def is_only_the_librarys(session: Session, removal: Removal) -> bool:
    """Whether no other object that the project deals with has such a member, so that any use must be broken."""
    member, library = removal.last_name, removal.upgrade.new
    if any(_defines(source, member) for source in sources(session) if member in source.text):
        return False
    others = list(dict.fromkeys([library, *_imported_releases(session)]))
    if removal.keyword:
        own = removal._replace(owner="").apis(session, library)
        others.remove(library)
        if not own or any(api.takes(removal.keyword) for api in own):
            return False
    is_standard = re.search(rf"(?m)^ +(?:def )?{member}[(:]".encode(), _standard_library(session))
    return not (is_standard or any(source_of(each).has_member(member, or_string=each != library) for each in others))


@memoize
def imported_modules(session: Session) -> frozenset[str]:
    """The top-level ones."""
    imports = (each for source in sources(session) for each in scopes_of(source).imports)
    return frozenset(each.loaded.partition(".")[0] for each in imports) - {""}


def _imported_releases(session: Session) -> list[Release]:
    return [release for module in sorted(imported_modules(session)) for release in providing(session, module)]


@memoize
def _standard_library(session: Session) -> bytes:
    """The stubs of the modules that the project imports. They come with mypy, and cover the classes written in C."""
    spec = find_spec("mypy")
    stubs = Path(spec.origin or "").parent / "typeshed" / "stdlib" if spec else Path()
    modules = {"builtins", "typing", "_io", *imported_modules(session) & sys.stdlib_module_names}
    files = (file for name in modules for file in (stubs / f"{name}.pyi", *(stubs / name).rglob("*.pyi")))
    return b"\n".join(map(read_start, files))


def _defines(source: Source, member: str) -> bool:
    """As a member, or as a field that a keyword or a string may make."""
    scopes = scopes_of(source)
    return (
        any(node.attr == member and isinstance(node.ctx, ast.Store) for node in scopes.all(ast.Attribute))
        or any(member in scopes.bindings(scope) for scope in (scopes.tree, *scopes.all(ast.ClassDef)))
        or any(node.arg == member for node in scopes.all(ast.keyword))
    )


def _maker(use: Use) -> str:
    """The last name of the call or the annotation that the receiver comes from: `Session`, `connect`."""
    source, value = use.source, getattr(use.node, "value", None)
    scopes = scopes_of(source)
    if isinstance(value, ast.Name):
        origins = values_of(source, value)
    elif isinstance(value, ast.Attribute) and identifier(value.value) == "self":
        stores = (node for node in scopes.all(ast.Attribute) if isinstance(node.ctx, ast.Store))
        origins = [_origin(source, node) for node in stores if ast.unparse(node) == ast.unparse(value)]
    else:
        origins = [value]
    names = {_made_by(source, origin) for origin in origins}
    return names.pop() if len(names) == 1 else ""


def values_of(source: Source, variable: ast.Name) -> list[ast.AST | None]:
    """What each of its bindings gives it; None where that is not known."""
    return [_origin(source, target) for target in scopes_of(source).lookup(variable, variable.id)]


def _origin(source: Source, target: ast.AST) -> ast.AST | None:
    parent = scopes_of(source).parents[target]
    if isinstance(target, ast.arg):
        return ast.Call(target.annotation, [], []) if target.annotation else None
    return parent.context_expr if isinstance(parent, ast.withitem) else assigned(source, target)


def _made_by(source: Source, value: ast.AST | None) -> str:
    if isinstance(value, ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.JoinedStr):
        return type(value).__name__.lower()
    if not isinstance(value, ast.Call):
        return ""
    # `sqlite3.connect` is not `engine.connect`.
    name = qualified_names(source).get(value.func, "")
    return name if name and not identifier(value.func)[:1].isupper() else identifier(value.func)
