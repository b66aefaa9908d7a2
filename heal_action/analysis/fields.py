"""Classes that declare fields or members by name: their generated initialisers, and the uses of a field's name."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.inference import Class, Instance, Symbols, class_of
from heal_action.analysis.references import Form, Reference
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import decorators, dotted_name, identifier, last_name
from heal_action.project.source import Source

_POSITIONAL = {"dataclass", "define", "frozen", "mutable", "s", "attrs", "NamedTuple", "Struct"}
_KEYWORD_ONLY = {"BaseModel", "TypedDict", "SQLModel"}
_ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "TextChoices", "IntegerChoices"}
_MODELS = {"Model", "DeclarativeBase"}
_FIELD_CALLS = {"field", "Field", "ib", "attrib"}
_COPIES = {"replace", "evolve"}
_TAKE_FIELD_NAMES = {"order_by", "values", "values_list", "only", "defer", "select_related", "prefetch_related"}
_TAKE_NO_LOOKUPS = {"annotate", "aggregate", "alias", "extra", "raw", "bulk_create", "bulk_update", "iterator"}


def markers(symbols: Symbols, owner: Class) -> set[str]:
    """The decorators and bases of a class and its ancestors."""
    nodes = [ancestor.node for ancestor in symbols.mro(owner) if ancestor]
    return {name for node in nodes for name in (*decorators(node), *map(last_name, node.bases))}


def has_fields(symbols: Symbols, owner: Class) -> bool:
    return not markers(symbols, owner).isdisjoint(_POSITIONAL | _KEYWORD_ONLY | _ENUMS | _MODELS)


def generated_initialiser(symbols: Symbols, owner: Class) -> ast.FunctionDef | None:
    """As near as the class bodies tell, which is enough to compare two versions."""
    marks, classes = markers(symbols, owner), [each for each in reversed(symbols.mro(owner)) if each]
    if marks.isdisjoint(_POSITIONAL | _KEYWORD_ONLY) or {"__init__", "__new__"} & symbols.member_names(owner):
        return None
    heads = " ".join(ast.unparse(head) for each in classes for head in (*each.node.decorator_list, *each.node.keywords))
    if re.search(r"\b(init|total)=False", heads):
        return None
    fields = {name: default for each in classes for name, default in _fields(each)}
    is_named = "kw_only=True" in heads or not marks.isdisjoint(_KEYWORD_ONLY)
    listed = [name if name == "*" or not default else f"{name}={default}" for name, default in fields.items()]
    # pydantic ignores what it does not know, and its validators may fill in what is missing.
    listed = [re.sub(r"^\w+$", r"\g<0>=...", each) for each in listed] if _has_validators(classes) else listed
    listed = ["self", *["*"] * bool(is_named and listed), *listed, *["**extra"] * ("BaseModel" in marks)]
    try:
        function = ast.parse(f"def __init__({', '.join(listed)}): ...").body[0]
    except SyntaxError:
        return None
    assert isinstance(function, ast.FunctionDef)
    return ast.copy_location(function, owner.node)


def _has_validators(classes: list[Class]) -> bool:
    return any(re.search(r"validator|alias|\.default\b", each.source.segment(each.node)) for each in classes)


def _fields(owner: Class) -> Iterator[tuple[str, str]]:
    """Each with the text of its default, or none."""
    for node in owner.node.body:
        value = getattr(node, "value", None)
        is_declared = isinstance(value, ast.Call) and last_name(value) in _FIELD_CALLS
        if not isinstance(node, ast.AnnAssign) and not (isinstance(node, ast.Assign) and is_declared):
            continue
        name = identifier(node.target if isinstance(node, ast.AnnAssign) else node.targets[0])
        kind = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
        text = ast.unparse(value) if value else "..." if "NotRequired" in kind else ""
        if "KW_ONLY" in kind:
            yield "*", ""
        elif name and "ClassVar" not in kind and "init=False" not in text:
            has_default = re.search(r"default|factory|^[\w.]+\((?!\.\.\.|\)|\w+=)", text)
            yield name, ("..." if has_default else "") if is_declared else text


def field_references(symbols: Symbols, source: Source, name: str) -> Iterator[Reference]:
    """Keywords, keys, patterns and queries that name a field of one of the project's classes."""
    scopes = scopes_of(source)
    found: list[tuple[ast.keyword | ast.expr | ast.pattern, int, Class | None]] = []
    for keyword in scopes.all(ast.keyword):
        if (keyword.arg or "").partition("__")[0] == name and isinstance(call := scopes.parents[keyword], ast.Call):
            made = _made_by(symbols, source, call) if keyword.arg == name else None
            found.append((keyword, source.start(keyword), made or _queried_by(symbols, source, call)))
    for text in scopes.all(ast.Constant):
        if isinstance(text.value, str) and text.value.removeprefix("-").partition("__")[0] == name:
            at = source.text.find(name, source.start(text), source.end(text))
            found += [(text, at, _keyed_by(symbols, source, text))] * (at >= 0)
    for pattern in (pattern for pattern in scopes.all(ast.MatchClass) if name in pattern.kwd_attrs):
        before = source.text[: source.start(pattern.kwd_patterns[pattern.kwd_attrs.index(name)])]
        found.append((pattern, before.rindex(name), class_of(symbols.resolve(source, pattern.cls))))
    for factory in scopes.all(ast.ClassDef):
        for node in scopes.bindings(factory).get(name, ()) if factory.name.endswith("Factory") else ():
            found += (
                [(node, source.start(node), _model_of(symbols, source, factory))] if isinstance(node, ast.Name) else []
            )
    for where, start, owner in found:
        if owner and (isinstance(where, ast.pattern) or has_fields(symbols, owner)):
            yield Reference(source, where, Form.FIELD, name, start, owner)


def _made_by(symbols: Symbols, source: Source, call: ast.Call) -> Class | None:
    called, method = symbols.resolve(source, call.func), identifier(call.func)
    if isinstance(called, Class) and "__init__" not in symbols.member_names(called):
        return _model_of(symbols, called.source, called.node) if called.node.name.endswith("Factory") else called
    if method == "_replace" or (method in _COPIES and call.args):
        copied = symbols.resolve(source, call.args[0] if call.args else getattr(call.func, "value", None))
        return copied.of if isinstance(copied, Instance) else None
    return None


def _queried_by(symbols: Symbols, source: Source, call: ast.Call) -> Class | None:
    """The Django model of `Model.objects.a().b()`."""
    node: ast.expr = call
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr in _TAKE_NO_LOOKUPS:
            return None
        node = node.func.value
    is_query = node is not call and isinstance(node, ast.Attribute) and dotted_name(node).endswith(".objects")
    model = symbols.resolve(source, getattr(node, "value", None)) if is_query else None
    return model if isinstance(model, Class) else None


def _keyed_by(symbols: Symbols, source: Source, text: ast.Constant) -> Class | None:
    parent = scopes_of(source).parents[text]
    if isinstance(parent, ast.Call) and identifier(parent.func) in _TAKE_FIELD_NAMES:
        return _queried_by(symbols, source, parent)
    indexed = symbols.resolve(source, parent.value) if isinstance(parent, ast.Subscript) else None
    if isinstance(indexed, Class):
        return None if markers(symbols, indexed).isdisjoint(_ENUMS) else indexed
    return indexed.of if isinstance(indexed, Instance) and "TypedDict" in markers(symbols, indexed.of) else None


def _model_of(symbols: Symbols, source: Source, factory: ast.ClassDef) -> Class | None:
    """That of a factory_boy factory."""
    for meta in factory.body:
        for node in meta.body if isinstance(meta, ast.ClassDef) else ():
            if isinstance(node, ast.Assign) and identifier(node.targets[0]) == "model":
                return class_of(symbols.resolve(source, node.value))
    return None
