"""Finds what still reads a renamed key, option, URL name or setting, in Python and in templates."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.changes.keys import KeyKind, KeyRenamed
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.definitions import providers
from heal_action.analysis.guarded import is_guarded
from heal_action.analysis.inference import External, Module, Routine, assigned
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier, last_name
from heal_action.analysis.vocabulary import Vocabulary
from heal_action.project.source import Source

_TEMPLATES = (".html", ".txt", ".xml", ".jinja", ".jinja2", ".j2")
_TAKE_A_URL_NAME = {"reverse", "reverse_lazy", "redirect", "resolve_url"}
_RENDER = {"render", "render_to_string", "TemplateResponse"}
_TAG = re.compile(r"\{[{%].*?[%}]\}")


class KeyUse(NamedTuple):
    source: Source
    start: int
    is_resolved: bool = True

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]


def key_uses(codebase: Codebase, vocabulary: Vocabulary, key: KeyRenamed) -> Iterator[KeyUse]:
    if key.kind is KeyKind.URL_NAME:
        yield from _url_names(codebase, key)
    elif key.kind is KeyKind.KEY:
        yield from _items(codebase, key)
        yield from _template_variables(codebase, key)
    elif not _is_set_elsewhere(codebase, key):
        yield from _attributes(codebase, vocabulary, key)


def _is_set_elsewhere(codebase: Codebase, key: KeyRenamed) -> bool:
    """Another parser or module of settings may define it."""
    for source, node, owner in providers(codebase, key.old):
        is_option = isinstance(node, ast.Constant | ast.keyword) and _is_declaration(source, node)
        is_setting = isinstance(node, ast.Name) and "settings" in source.path
        if is_option or is_setting or (isinstance(node, ast.Attribute) and not owner):
            return True
    return False


def _is_declaration(source: Source, node: ast.AST) -> bool:
    return last_name(scopes_of(source).parents[node]) in ("add_argument", "set_defaults")


def _strings(codebase: Codebase, word: str) -> Iterator[tuple[Source, ast.Constant, str]]:
    for source in codebase.editable([word]):
        for node in scopes_of(source).all(ast.Constant):
            if isinstance(node.value, str) and word in node.value and word in source.segment(node):
                yield source, node, node.value


def _templates(codebase: Codebase, word: str) -> Iterator[Source]:
    project = codebase.project
    paths = (path for path in project.files if path.endswith(_TEMPLATES) and "templates/" in path)
    holding = (
        path for path in paths if word.encode() in codebase.bytes_on_disk(path) and project.must_follow_changes(path)
    )
    return filter(None, map(project.readable, holding))


def _url_names(codebase: Codebase, key: KeyRenamed) -> Iterator[KeyUse]:
    names = scopes_of(key.source).bindings().get("app_name", ())
    namespace = getattr(assigned(key.source, names[0]), "value", "") if names else ""
    full, strings = f"{namespace}:{key.old}".removeprefix(":"), list(_strings(codebase, key.old))
    parents = ((scopes_of(source).parents[node], text) for source, node, text in strings)
    if not namespace and any(getattr(parent, "arg", "") == "name" and text == full for parent, text in parents):
        return
    for source, node, text in strings:
        call = scopes_of(source).parents[node]
        if text == full and last_name(call) in _TAKE_A_URL_NAME and getattr(call, "args", [])[:1] == [node]:
            yield KeyUse(source, source.text.rindex(key.old, 0, source.end(node)))
    for template in _templates(codebase, full):
        found = re.finditer(rf"""\{{% *url +["']{re.escape(full)}()["']""", template.text)
        yield from (KeyUse(template, each.start(1) - len(key.old)) for each in found)


def _attributes(codebase: Codebase, vocabulary: Vocabulary, key: KeyRenamed) -> Iterator[KeyUse]:
    for source in codebase.editable([key.old]):
        for node in scopes_of(source).all(ast.Attribute):
            if node.attr != key.old or is_guarded(source, node):
                continue
            start, meant = source.end(node) - len(key.old), codebase.now.resolve(source, node.value)
            if key.kind is KeyKind.SETTING:
                is_stale = meant == External("django.conf.settings") and not vocabulary.is_external(key.old)
                yield from [KeyUse(source, start)] * is_stale
            elif source is key.source and last_name(_value_of(source, node.value)) == "parse_args":
                yield KeyUse(source, start)
            elif meant is None and identifier(node.value) in ("args", "options", "opts") and source is key.source:
                yield KeyUse(source, start, is_resolved=False)


def _value_of(source: Source, node: ast.expr) -> ast.expr | None:
    """Through a variable that is assigned once."""
    bindings = scopes_of(source).lookup(node, node.id) if isinstance(node, ast.Name) else []
    value = assigned(source, bindings[0]) if len(bindings) == 1 else None
    return value.value if isinstance(value := value or node, ast.Await) else value


def _holders(key: KeyRenamed) -> list[ast.AST]:
    """The dictionary, and the reads of the variable that it is assigned to."""
    scopes = scopes_of(key.source)
    statement = scopes.parents[key.holder]
    target = getattr(statement, "targets", [getattr(statement, "target", None)])[0]
    is_variable = isinstance(target, ast.Name) and assigned(key.source, target) is key.holder
    return [key.holder, *(scopes.reads(scopes.home(key.holder), identifier(target)) if is_variable else ())]


def _items(codebase: Codebase, key: KeyRenamed) -> Iterator[KeyUse]:
    scopes, holders = scopes_of(key.source), _holders(key)
    home = scopes.home(key.holder)
    returns = [node for node in scopes.all(ast.Return) if scopes.home(node) is home]
    is_result = bool(returns) and all(node.value in holders for node in returns)
    variable = identifier(getattr(scopes.parents[key.holder], "targets", [None])[0]) if home is scopes.tree else ""

    def is_the_dictionary(source: Source, node: ast.expr) -> bool:
        value = _value_of(source, node)
        if value in holders:
            return True
        if isinstance(value, ast.Call):
            called = codebase.now.resolve(source, value.func)
            return is_result and isinstance(called, Routine) and called.node is home
        owner = (
            codebase.now.resolve(source, node.value)
            if isinstance(node, ast.Attribute)
            else Module(stem_of(source.path))
        )
        chain = codebase.now.import_chain(owner.stem, identifier(node)) if isinstance(owner, Module) else []
        return chain[-1:] == [(stem_of(key.source.path), variable)]

    reads = []
    for source, node, text in _strings(codebase, key.old):
        item = scopes_of(source).parents[node]
        if text == key.old and isinstance(item, ast.Subscript) and is_the_dictionary(source, item.value):
            if isinstance(item.ctx, ast.Store):
                return
            reads += [KeyUse(source, source.text.index(text, source.start(node)))] * (
                not _is_tested_first(source, item)
            )
    yield from reads


def _is_tested_first(source: Source, item: ast.Subscript) -> bool:
    scopes, key = scopes_of(source), ast.dump(item.slice)
    tests = (node for node in ast.walk(scopes.home(item)) if isinstance(node, ast.Compare))
    around = (node for node in scopes.ancestors(item) if isinstance(node, ast.Try | ast.With))
    return any(ast.dump(test.left) == key for test in tests) or any(
        "KeyError" in source.segment(node) for node in around
    )


def _template_variables(codebase: Codebase, key: KeyRenamed) -> Iterator[KeyUse]:
    """Of the template that the dictionary is rendered with, if nothing else supplies the name."""
    parents = scopes_of(key.source).parents
    takers = [
        parents[parents[node]] if isinstance(parents[node], ast.keyword) else parents[node] for node in _holders(key)
    ]
    calls = (call for call in takers if isinstance(call, ast.Call) and last_name(call) in _RENDER)
    names = tuple(f"/{node.value!s}" for call in calls for node in call.args if isinstance(node, ast.Constant))
    for template in _templates(codebase, key.old) if names else ():
        name = re.escape(key.old)
        is_bound = re.search(rf"\bfor [\w, ]*\b{name}\b[\w, ]* in |\b{name}=|\bas {name}\b", template.text)
        renders = [node for _, node, _ in _strings(codebase, template.path.rpartition("templates/")[2])]
        if template.path.endswith(names) and not is_bound and len(renders) == 1:
            for tag in _TAG.finditer(template.text):
                code = re.sub(
                    r""""[^"]*"|'[^']*'|^\{% *(block|load)\b.*|^\{% *\w+""", lambda text: " " * len(text[0]), tag[0]
                )
                found = re.finditer(rf"(?<![\w.|]){name}\b", code)
                yield from (KeyUse(template, tag.start() + each.start()) for each in found)
