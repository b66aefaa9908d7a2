"""Edits that add a requirement or narrow one, and leave every other byte of the file as it was."""

import os
import re
from collections.abc import Callable
from typing import Any

from heal_action.core.errors import UnreadableError
from heal_action.core.records import Edit
from heal_action.project.config_files import lookup, wide_encoding
from heal_action.project.dependencies import MAIN, POETRY_MAIN, PYPROJECT, Declaration, Declarations
from heal_action.project.project import Project
from heal_action.project.source import Source

_DEVELOPMENT_ARRAYS = [
    (*table, name)
    for table in (("dependency-groups",), ("project", "optional-dependencies"))
    for name in ("test", "tests", "testing", "dev")
]
_DEVELOPMENT_TABLES = [("tool", "poetry", "group", name, "dependencies") for name in ("test", "dev")]


def add(project: Project, declared: Declarations, name: str, bound: str = "", *, for_tests: bool = False) -> list[Edit]:
    """Raises `UnreadableError`, with the reason, if there is no file that heal can add it to."""
    document = declared.pyproject
    for_development = [path for path in declared.files if re.search(r"dev|test", path) and for_tests]
    general = [path for path in declared.files if not re.search(r"dev|test|doc|lint", path)]
    for keys in (*_DEVELOPMENT_ARRAYS, *_DEVELOPMENT_TABLES) if for_tests else ():
        if lookup(document, keys, list) or lookup(document, keys, dict):
            return _add_to_pyproject(project, keys, name, bound)
    if not for_development:
        if lookup(document, MAIN, list) or lookup(document, POETRY_MAIN, dict):
            return _add_to_pyproject(project, MAIN if lookup(document, MAIN, list) else POETRY_MAIN, name, bound)
        is_static = "dependencies" not in lookup(document, ("project", "dynamic"), list)
        if not general and lookup(document, ("project",), dict) and is_static:
            return _add_to_pyproject(project, MAIN, name, bound)
    if not (files := for_development or general):
        raise UnreadableError("heal found no `dependencies` in a pyproject.toml, and no requirements file.")
    # A compiled file is made from the `.in` of the same name.
    origin = files[0].removesuffix(".txt") + ".in"
    source = _editable(project, origin if origin in declared.files else files[0])
    separator = source.newline if source.text and not source.text.endswith(("\n", "\r")) else ""
    return [source.insert(len(source.text), f"{separator}{name}{bound}{source.newline}")]


def narrow(project: Project, declaration: Declaration, bound: str) -> list[Edit]:
    """Adds `bound` to the versions that a declaration allows. Raises `UnreadableError`."""
    source = _editable(project, declaration.path)
    if declaration.keys[:2] == ("tool", "poetry"):
        return _rewritten(source, declaration.keys, lambda table: _narrow_poetry(table, declaration.text, bound))
    text, marker = re.findall(r"([^;]*?)(\s*;.*|\s*)$", declaration.text)[0]
    closing = ")" if text.endswith(")") else ""
    narrowed = f"{text.removesuffix(')')}{',' if declaration.requirement.specifier else ''}{bound}{closing}{marker}"
    return _redeclared(source, declaration, narrowed)


def require(project: Project, declaration: Declaration, version: str) -> list[Edit]:
    """Makes `version` the lowest that a declaration allows, in its own style. Raises `UnreadableError`."""
    source = _editable(project, declaration.path)
    if declaration.keys[:2] == ("tool", "poetry"):
        return _rewritten(source, declaration.keys, lambda table: _require_poetry(table, declaration.text, version))
    clauses = declaration.requirement.specifier
    lead = next((each.operator for each in clauses if each.operator in ("==", "~=") and "*" not in each.version), ">=")
    kept = [str(each) for each in clauses if each.operator in ("<", "<=") and each.contains(version, prereleases=True)]
    name, gap, marker = re.findall(r"([\w.-]+(?:\s*\[.*?\])?)( ?)[^;]*?(\s*;.*|\s*)$", declaration.text)[0]
    return _redeclared(source, declaration, f"{name}{gap}{','.join([f'{lead}{gap}{version}', *kept])}{marker}")


def _redeclared(source: Source, declaration: Declaration, text: str) -> list[Edit]:
    if declaration.keys:
        return _rewritten(source, declaration.keys, lambda array: _replace(array, declaration.text, text))
    lead = r"""['"]""" if source.is_python else r"(?:^|\r)[ \t]*"
    end = r"""(?=['"])""" if source.is_python else r"(?=[ \t]*(?:#|\r|$))"
    if found := re.search(rf"{lead}({re.escape(declaration.text)}){end}", source.text, re.MULTILINE):
        return [Edit(source.path, found.start(1), found.end(1), text)]
    raise UnreadableError(f"heal cannot edit the requirement in the form that {source.path} uses.")


def _editable(project: Project, path: str) -> Source:
    source = project.source(path)
    if encoding := wide_encoding(source.data):
        raise UnreadableError(f"{path} is {encoding.upper()}, and heal edits only UTF-8.")
    if "--hash" in source.text:
        raise UnreadableError(f"{path} holds hashes, so it must be compiled again.")
    return source


def _add_to_pyproject(project: Project, keys: tuple[str, ...], name: str, bound: str) -> list[Edit]:
    source = _editable(project, PYPROJECT)
    if keys[:2] == ("tool", "poetry"):
        return _rewritten(source, keys, lambda table: table.add(name, bound or "*"))
    return _rewritten(source, keys[:-1], lambda table: table.setdefault(keys[-1], []).append(name + bound))


def _replace(array: Any, old: str, new: str) -> None:
    array[list(array).index(old)] = new


def _narrow_poetry(table: Any, name: str, bound: str) -> None:
    holder, key = _poetry_version(table, name)
    holder[key] = bound if holder[key] == "*" else f"{holder[key]},{bound}"


def _require_poetry(table: Any, name: str, version: str) -> None:
    holder, key = _poetry_version(table, name)
    style = re.match(r"\^|~=?|==|(?=\d)", holder[key])
    holder[key] = (style[0] if style else ">=") + version


def _poetry_version(table: Any, name: str) -> tuple[Any, str]:
    holder, key = (table[name], "version") if isinstance(table[name], dict) else (table, name)
    if not isinstance(holder.get(key), str) or "|" in holder[key]:
        raise UnreadableError(f"heal cannot edit the requirement in the form that {PYPROJECT} uses.")
    return holder, key


def _rewritten(source: Source, keys: tuple[str, ...], change: Callable[[Any], object]) -> list[Edit]:
    import tomlkit

    before = source.text.replace("\r\n", "\n")
    document = tomlkit.parse(before)
    inner: Any = document
    for key in keys:
        inner = inner[key]
    change(inner)
    after = tomlkit.dumps(document)
    # The smallest edit, so that two changes to one line do not overlap.
    head = len(os.path.commonprefix([before, after]))
    tail = len(os.path.commonprefix([before[head:][::-1], after[head:][::-1]]))
    plain = Source(source.path, before.encode())
    start, end = (source.offset(*plain.position(at)) for at in (head, len(before) - tail))
    return [Edit(source.path, start, end, after[head : len(after) - tail])]
