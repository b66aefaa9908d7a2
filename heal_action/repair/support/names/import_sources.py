"""Where an undefined name could be imported from. Only the best kind of evidence that is found counts."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from heal_action.analysis.callees import bind_to, routine_of
from heal_action.analysis.imports import Import
from heal_action.analysis.inference import External, Module, Symbol
from heal_action.analysis.module_paths import child, leaf, parent, stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.analysis.undefined_names import Undefined, Usage
from heal_action.core.memo import memoize
from heal_action.edits.project_imports import Target, as_written_in, target_of
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair import Context
from heal_action.repair.support.names import library_imports
from heal_action.repair.support.names.library_imports import Offer, confirmed, imported_modules, rated
from heal_action.repair.support.names.queries import codebase, files_mentioning, symbols

MAX_FILES = 200
_BINDINGS = re.compile(
    r"\n(?:[ \t]*+(?:from [\w.]+ +)?import +(?:\([^)]*|(?:.*\\\r?\n)*.*)"
    r"|(?: {0,4}+|\t)(?:(?:async def|def|class) \w+|\w[\w, ]*+(?=[:=])(?:= *\w+ *(?==))*))"
)


@memoize
def offers(context: Context, undefined: Undefined) -> list[Offer]:
    weak: list[Offer] = []
    libraries = (library_imports.standard, library_imports.installed, library_imports.aliased)
    for source in (_own_file, _other_files, _project, *libraries, _abbreviated):
        found = list(source(context, undefined))
        if not all(offer.is_guess for offer in found):
            return found
        weak += [offer for offer in found if offer.imports not in (known.imports for known in weak)]
    return weak


def _imports_of(context: Context, source: Source, name: str) -> Iterator[Target]:
    scopes = scopes_of(source)
    for statement, alias in scopes.imports:
        is_fallback = isinstance(scopes.parents[statement], ast.ExceptHandler)
        if (found := Import.of(statement, alias)).bound == name and not is_fallback:
            yield target_of(symbols(context), source.path, found)


def _own_file(context: Context, undefined: Undefined) -> Iterator[Offer]:
    versions = {"Another part of this file imports it this way.": undefined.source}
    if (earlier := codebase(context).earlier(undefined.source)) and undefined.name in earlier.text:
        versions["The change removed this import, but the name is still in use."] = earlier
    for reason, source in versions.items():
        for target in _imports_of(context, source, undefined.name):
            if offer := _offer(context, undefined, target, reason):
                yield offer._replace(cost=min(offer.cost, 0.5))
                return


@memoize
def _others(context: Context, undefined: Undefined) -> list[Source]:
    """The files that mention the name. Tests count only for other tests."""
    here = undefined.source.path
    found = filter(None, map(context.project.readable, sorted(files_mentioning(context, undefined.name))))
    usable = (source for source in found if source.path != here and (is_test(here) or not is_test(source.path)))
    first = islice(usable, MAX_FILES)
    return [source for source in first if undefined.name in _possibly_global(source)]


@memoize
def _possibly_global(source: Source) -> set[str]:
    """The names that a file may import, or define outside its functions. No other file need be parsed."""
    return set(re.findall(r"\w+", " ".join(_BINDINGS.findall(f"\n{source.text}"))))


def _other_files(context: Context, undefined: Undefined) -> Iterator[Offer]:
    users: dict[Target, list[str]] = {}
    for source in _others(context, undefined):
        for target in set(_imports_of(context, source, undefined.name)):
            users.setdefault(target, []).append(source.path)
    # Several imports of one thing do not compete.
    ways: dict[object, list[tuple[int, Offer]]] = {}
    for target, paths in sorted(users.items(), key=lambda item: (-len(item[1]), str(item[0]))):
        more = f" and {len(paths) - 1} more" * (len(paths) > 1)
        if offer := _offer(context, undefined, target, f"That is how {paths[0]}{more} imports it."):
            name, stem = target.imported.name or "", target.stem
            chain = [] if stem is None else symbols(context).import_chain(stem, name)
            is_plain = not (target.imported.name or target.imported.alias)
            thing = chain[-1] if chain else undefined.name if is_plain else offer.imports
            ways.setdefault(thing, []).append((len(paths), offer))
    counts = Counter({thing: sum(count for count, _ in found) for thing, found in ways.items()})
    for way, count in counts.most_common():
        offer = max((offer for _, offer in ways[way]), key=lambda option: _is_from_imported_module(undefined, option))
        rarity, is_familiar = 1 - count / counts.total(), _is_from_imported_module(undefined, offer)
        yield offer._replace(cost=offer.cost + 0.3 * rarity - 0.2 * is_familiar)


def _is_from_imported_module(undefined: Undefined, offer: Offer) -> bool:
    """Whether the file already takes other names from that module."""
    return bool(offer.imports[0].name) and offer.imports[0].module in imported_modules(undefined)


def _project(context: Context, undefined: Undefined) -> Iterator[Offer]:
    name, here, layout = undefined.name, undefined.source.path, symbols(context).layout
    found: list[tuple[Target, str]] = []
    variables: list[Target] = []  # Any script may have a `rate` of its own.
    for source in _others(context, undefined):
        nodes = scopes_of(source).bindings().get(name, ())
        is_script = leaf(stem_of(source.path)) in ("conftest", "setup", "__main__")
        if nodes and not is_script and all(_is_definition(source, node) for node in nodes):
            found.append((Target(Import("", name), stem_of(source.path)), f"{source.path} defines it."))
            variables += [found[-1][0]] * isinstance(nodes[-1], ast.Name)
    for stem in layout.stems:
        if leaf(stem) == name and (is_test(here) or not is_test(f"{stem}.py")):
            found.append((_module_target(context, stem), f"It is the project's module {layout.file(stem)}."))
    for target, reason in found:
        if offer := _offer(context, undefined, target, reason):
            is_far = layout.top_package(here) not in (None, layout.top_package(f"{target.stem}/")) and not is_test(here)
            is_familiar = _is_from_imported_module(undefined, offer)
            offer = offer._replace(cost=offer.cost + 0.2 * is_far - 0.2 * is_familiar)
            is_unrelated = offer.evidence.caveat and target in variables and not is_familiar
            yield offer._replace(evidence=library_imports.BY_NAME_ALONE) if is_far or is_unrelated else offer


def _abbreviated(context: Context, undefined: Undefined) -> Iterator[Offer]:
    """A short name of the file's own for one of the project's modules, recognised by the attributes that are used."""
    attributes = {usage.attributes[0] if usage.attributes else "" for usage in undefined.usages}
    if "" in attributes or len(attributes) < 2:
        return
    here = undefined.source.path
    for source in islice(codebase(context).mentioning([max(attributes, key=len)]), MAX_FILES):
        stem, bound = stem_of(source.path), scopes_of(source).bindings()
        letters = iter(leaf(stem))
        is_short_for_it = all(letter in letters for letter in undefined.name.strip("_"))
        defines = all(name in bound and _is_definition(source, bound[name][-1]) for name in attributes)
        if is_short_for_it and defines and (is_test(here) or not is_test(source.path)):
            reason = f"{source.path} defines every attribute that is used on `{undefined.name}`."
            if offer := _offer(context, undefined, _module_target(context, stem, undefined.name), reason):
                yield offer


def _module_target(context: Context, stem: str, alias: str | None = None) -> Target:
    if symbols(context).layout.is_package(parent(stem)):
        return Target(Import("", leaf(stem), alias), parent(stem))
    return Target(Import(leaf(stem), None, alias), stem)


def _is_definition(source: Source, node: ast.AST) -> bool:
    """Not an import, a loop's variable, or a value under `if __name__ == "__main__"`."""
    scopes = scopes_of(source)
    statement = scopes.parents[node] if isinstance(node, ast.Name) else node
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        # Each module makes its own logger.
        if "__name__" in source.segment(statement):
            return False
    elif not isinstance(statement, Function | ast.ClassDef):
        return False
    conditions = (outer.test for outer in scopes.ancestors(node) if isinstance(outer, ast.If))
    return not any("__main__" in source.segment(condition) for condition in conditions)


def _offer(context: Context, undefined: Undefined, target: Target, reason: str) -> Offer | None:
    if not (target.imported.name or target.imported.alias):
        # `import a.b` is of no help where only `a.c` is used.
        below = tuple(target.imported.module.split(".")[1:])
        if not any(usage.attributes[: len(below)] == below for usage in undefined.usages):
            return None
    if target.stem is None:
        return next(confirmed(context, undefined, [target.imported], reason, trusted=True), None)
    now, imported = symbols(context), target.imported
    top = None if imported.name or imported.alias else now.locate(undefined.source.path, imported.bound)
    stem = top or target.stem
    meant = now.member(Module(stem), imported.name) if imported.name else Module(stem)
    is_gone = now.lacks(target.stem, imported.name) if imported.name else False
    is_this_file = stem_of(undefined.source.path) == target.stem and not now.layout.exists(child(stem, undefined.name))
    if is_gone or is_this_file or not now.layout.exists(target.stem):
        return None
    written = as_written_in(codebase(context), undefined.source, target)
    if not written or not all(_fits(context, meant, usage) for usage in undefined.usages):
        return None
    return rated(undefined, (written,), reason, is_module=isinstance(meant, Module))


def _fits(context: Context, meant: Symbol, usage: Usage) -> bool:
    now = symbols(context)
    if usage.attributes:
        return not (isinstance(meant, Module) and now.lacks(meant.stem, usage.attributes[0]))
    routine = routine_of(now, meant)
    is_plain_data = isinstance(meant, Module) or meant == External()
    return not usage.call or not (is_plain_data or (routine and bind_to(routine, usage.call).surplus))
