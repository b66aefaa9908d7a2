"""The wrong variable, attribute, key or function. An undefined name is left alone: a lookalike would be nonsense."""

import ast
from collections.abc import Iterable, Iterator

from heal_action.analysis.syntax_tree import Function, identifier, parameters
from heal_action.core.records import Edit
from heal_action.search.lookups import definitions, names_bound, names_read, used_attributes
from heal_action.search.mutant import Mutant, parts
from heal_action.search.mutations.other_call_sites import is_property
from heal_action.search.mutations.site import Site

MAX_ALTERNATIVES = 12
_RELATED = (
    "min max sum|any all|sorted reversed|int float round|list set tuple|str repr|floor ceil|isinstance issubclass"
    "|append extend|add update|keys values items|startswith endswith|strip lstrip rstrip|lower upper title capitalize"
    "|find rfind|index rindex|split rsplit splitlines|partition rpartition|match search fullmatch|pop popleft"
    "|append appendleft|remove discard|get pop setdefault|load loads|dump dumps|encode decode|read readline readlines"
    "|union intersection difference|issubset issuperset|ljust rjust|removeprefix removesuffix|copy deepcopy"
    "|basename dirname|name stem suffix|bisect_left bisect_right|isfile isdir exists|is_file is_dir exists"
)
_GROUPS = [group.split() for group in _RELATED.split("|")]


def _related(name: str) -> list[str]:
    return [other for group in _GROUPS if name in group for other in group if other != name]


def _nearest(site: Site, name: str, others: Iterable[str]) -> list[tuple[str, float]]:
    """Alternatives to a name, each with a discount for the words that it shares with the name or the target."""
    targets = [node for node in site.nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    assigned = {part for target in targets for part in parts(identifier(target))} - parts(name)
    scored = [
        (other, 0.4 * bool(parts(other) & parts(name)) + 0.5 * bool(parts(other) & assigned))
        for other in dict.fromkeys(others)
        if other != name
    ]
    return sorted(scored, key=lambda pair: -pair[1])[:MAX_ALTERNATIVES]


def _copy_paste_discount(site: Site) -> float:
    """A discount for a statement that computes just what a neighbour does."""
    if not (value := getattr(site.statement, "value", None)) or isinstance(value, ast.Constant):
        return 0
    others = [getattr(other, "value", None) for other in site.scopes.block(site.statement)]
    return 0.8 * any(other and other is not value and site.text(other) == site.text(value) for other in others)


def _repetition_discount(site: Site, node: ast.expr) -> float:
    """Of two equal expressions in one statement, the second is likelier to be wrong."""
    text, start = site.text(node), site.source.start(node)
    return 0.2 * any(site.text(other) == text and site.source.start(other) < start for other in site.find(type(node)))


def variable(site: Site) -> Iterator[Mutant]:
    known = {name for function in site.functions for name in names_bound(function)} | set(site.variables)
    passed = {parameter.arg for function in site.functions for parameter in parameters(function)}
    pasted = _copy_paste_discount(site)
    for node in (node for node in site.find(ast.Name) if node.id in known):
        base = 2.0 - pasted - _repetition_discount(site, node)
        base += 1.5 * (node.id in ("self", "cls")) + 1.2 * isinstance(node.ctx, ast.Store)
        for other, discount in _nearest(site, node.id, reversed(site.variables)):
            unlike = 0.4 * ((other in passed) != (node.id in passed)) + (other in ("self", "cls"))
            edit = site.source.replace(node, other)
            yield site.within(_shown(site, node), base + unlike - discount, edit)


def _shown(site: Site, node: ast.expr) -> ast.expr:
    """Enough around a name to tell which use is meant."""
    parent = site.parent(node)
    return parent if isinstance(parent, ast.expr) and len(site.text(parent)) < 50 else node


def member_or_local(site: Site) -> Iterator[Mutant]:
    """`self.size` for `size`, and the other way round."""
    members = used_attributes(site.source, "self") if "self" in site.variables else set()
    for node in site.nodes:
        if isinstance(node, ast.Name) and node.id in site.variables:
            for member in sorted(members & {node.id, f"_{node.id}", f"__{node.id}"}):
                yield site.replace(node, f"self.{member}", 1.8)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and identifier(node.value) == "self":
            for name in {node.attr.lstrip("_")}.intersection(site.variables):
                yield site.replace(node, name, 2.2)


def module_name(site: Site) -> Iterator[Mutant]:
    """Another function, class or constant of the module, or a related built-in."""
    body = site.scopes.tree.body
    imports = [node for node in body if isinstance(node, ast.ImportFrom) and node.module != "__future__"]
    kinds = [
        [node.name for node in body if isinstance(node, Function)],
        [node.name for node in body if isinstance(node, ast.ClassDef)],
        [name for node in body if isinstance(node, ast.Assign | ast.AnnAssign) for name in names_bound(node)],
        [alias.asname or alias.name for node in imports for alias in node.names if alias.name != "*"],
    ]
    own = {function.name for function in site.functions}
    for node in site.find(ast.Name):
        if node.id in site.variables or not isinstance(node.ctx, ast.Load):
            continue
        for other in _related(node.id):
            yield site.replace(node, other, 2.0)
        peers = [name for kind in kinds if node.id in kind for name in kind if name not in own]
        for other, discount in _nearest(site, node.id, peers):
            yield site.replace(node, other, 3.4 - 2 * discount - 0.6 * (not names_read(site.scopes.tree)[other]))


def attribute(site: Site) -> Iterator[Mutant]:
    pasted = _copy_paste_discount(site)
    for node in site.find(ast.Attribute):
        end = site.source.end(node)
        if site.source.text[end - len(node.attr) : end] != node.attr:
            continue
        peers, repeated = _nearest(site, node.attr, _peers(site, node)), _repetition_discount(site, node)
        if any(failure.name == node.attr or f"'{node.attr}'" in failure.message for failure in site.failures):
            # Any attribute that exists would silence that error.
            peers = [peer for peer in peers if _is_variant(node.attr, peer[0])]
        alternatives = [(other, 2.0) for other in _related(node.attr)]
        alternatives += [(other, 2.9 - pasted - 1.5 * discount) for other, discount in peers]
        for other, cost in alternatives:
            edit = Edit(site.source.path, end - len(node.attr), end, other)
            yield site.within(node, cost + 0.5 * isinstance(node.ctx, ast.Store) - repeated, edit)


def _is_variant(name: str, other: str) -> bool:
    """One has all the words of the other."""
    return parts(name) <= parts(other) or parts(other) <= parts(name)


def _peers(site: Site, node: ast.Attribute) -> list[str]:
    """The owner's other attributes: those that the file uses, and those of any class that has this one."""
    owner = identifier(node.value)
    found = set() if owner in ("self", "cls", "") else set(used_attributes(site.source, owner))
    classes = [node for node in definitions(site.source).values() if isinstance(node, ast.ClassDef)]
    for definition in [site.owner] if site.owner and owner in ("self", "cls") else classes:
        methods, fields = _members(definition)
        if definition is site.owner or node.attr in methods | fields:
            found |= methods if site.is_called(node) else fields
    if (value := site.values.get(site.text(node.value))) and value.module != "builtins":
        found.update(name for name in value.attributes if name[0] != "_" or owner == "self")
    return sorted(name for name in found if not name.endswith("__"))


def _members(owner: ast.ClassDef) -> tuple[set[str], set[str]]:
    functions = [member for member in owner.body if isinstance(member, Function)]
    properties = {function.name for function in functions if is_property(function)}
    assignments = (member for member in owner.body if isinstance(member, ast.Assign | ast.AnnAssign))
    fields = {name for assignment in assignments for name in names_bound(assignment)}
    stores = (node for node in ast.walk(owner) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    fields.update(node.attr for node in stores if identifier(node.value) == "self")
    return {function.name for function in functions} - properties, fields | properties


def key(site: Site) -> Iterator[Mutant]:
    """Another key that the file uses. Keys that only a test names are never tried."""
    mine = [node for node in site.find(ast.Constant) if _is_key(site, node)]
    keys = [node for node in site.scopes.all(ast.Constant) if _is_key(site, node)] if mine else []
    texts = {str(node.value): site.text(node) for node in keys}
    for node in mine:
        # A field is often read into a variable of its own name.
        for name in names_bound(site.statement):
            texts.setdefault(name, site.text(node).replace(str(node.value), name))
        for other, discount in _nearest(site, str(node.value), texts):
            edit = site.source.replace(node, texts[other])
            yield site.within(_shown(site, node), 2.8 - _copy_paste_discount(site) - 1.5 * discount, edit)


def _is_key(site: Site, node: ast.Constant) -> bool:
    parent = site.parent(node)
    fetched = isinstance(parent, ast.Call) and identifier(parent.func) in ("get", "pop") and parent.args[:1] == [node]
    listed = isinstance(parent, ast.Dict) and node in parent.keys
    return isinstance(node.value, str) and (fetched or listed or isinstance(parent, ast.Subscript))


OPERATORS = (variable, member_or_local, module_name, attribute, key)
