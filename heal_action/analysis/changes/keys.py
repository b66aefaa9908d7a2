"""Finds the names that live in strings, and that the change replaced: keys, options, URL names and settings."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from heal_action.analysis.changes.alignment import same_places
from heal_action.analysis.changes.change_set import ChangeSet
from heal_action.analysis.changes.records import Renamed
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.core.evidence import Basis, Evidence
from heal_action.core.memo import memoize
from heal_action.project.project import is_test
from heal_action.project.source import Source

_QUOTED = re.compile(r"""['"](?:.*['"])?""")


class KeyKind(StrEnum):
    KEY = "key"
    OPTION = "option"
    URL_NAME = "URL name"
    SETTING = "setting"


class KeyRenamed(NamedTuple):
    kind: KeyKind
    old: str
    new: str
    source: Source
    holder: ast.AST
    """The dictionary or the call that defines it, in the new version."""
    evidence: Evidence


@memoize
def renamed_keys(changes: ChangeSet) -> list[KeyRenamed]:
    files = [
        (old, new) for old, new in changes.edited_files if _loses_text(old, new) and _strings(old) != _strings(new)
    ]
    found = [key for old, new in files if not is_test(new.path) for key in _in_file(old, new)]
    swaps = [swap for old, new in files for swap in _swapped_strings(old, new)] if found else []
    followed = Evidence(Basis.UPDATED_USE)
    found = [key._replace(evidence=followed) if swaps.count((key.old, key.new)) > 1 else key for key in found]
    for source in (source for source in changes.files if "settings" in source.path):
        for lost in (lost for lost in changes.lost_in(source) if lost.is_global and lost.name.isupper()):
            if isinstance(change := changes.classify(lost), Renamed):
                holder = change.new_nodes[0]
                found.append(KeyRenamed(KeyKind.SETTING, lost.name, change.new_name, source, holder, change.evidence))
    return found


@memoize
def _loses_text(old: Source, new: Source) -> bool:
    """Whether what stands in quotes differs between the lines that are gone and the new ones."""
    before, now = Counter(old.lines), Counter(new.lines)
    was, has = (_QUOTED.findall("".join(lines.elements())) for lines in (before - now, now - before))
    return bool(was) and was != has


@memoize
def _strings(source: Source) -> list[str]:
    return list(filter(None, map(_string, scopes_of(source).all(ast.Constant))))


def _swapped_strings(old: Source, new: Source) -> Iterator[tuple[str, str]]:
    texts = ((_string(was), _string(now)) for was, now in same_places(old, new))
    return ((was.rpartition(":")[2], now.rpartition(":")[2]) for was, now in texts if was != now)


def _string(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _in_file(old: Source, new: Source) -> Iterator[KeyRenamed]:
    for was, now in same_places(old, new):
        (kind, before), (other_kind, after) = _defined_by(was), _defined_by(now)
        for name in before.keys() - after.keys() if kind is other_kind else ():
            heirs = [other for other in after.keys() - before.keys() if _dump(after[other]) == _dump(before[name])]
            is_trivial = all(isinstance(part, ast.Constant | ast.List | ast.Dict) for part in before[name])
            evidence = Evidence(Basis.RESEMBLANCE if is_trivial else Basis.SAME_DEFINITION)
            if len(heirs) == 1 and name and heirs[0] and not _is_still_defined(new, now, kind, name):
                yield KeyRenamed(kind, name, heirs[0], new, now, evidence)


def _dump(nodes: list[ast.AST]) -> list[str]:
    return list(map(ast.dump, nodes))


def _defined_by(node: ast.AST) -> tuple[KeyKind, dict[str, list[ast.AST]]]:
    """Each name with what it stands for."""
    if isinstance(node, ast.Dict):
        return KeyKind.KEY, {_string(key): [value] for key, value in zip(node.keys, node.values, strict=True)}
    if isinstance(node, ast.Call):
        named = {keyword.arg: keyword for keyword in node.keywords}
        if identifier(node.func) in ("path", "re_path", "url") and "name" in named:
            return KeyKind.URL_NAME, {_string(named["name"].value): list(node.args[1:2])}
        if identifier(node.func) == "add_argument" and node.args:
            flags = sorted(map(_string, node.args), key=lambda flag: not flag.startswith("--"))
            name = _string(named.pop("dest").value) if "dest" in named else flags[0].lstrip("-").replace("-", "_")
            return KeyKind.OPTION, {name: [keyword for word, keyword in named.items() if word != "help"]}
    return KeyKind.KEY, {}


def _is_still_defined(source: Source, holder: ast.AST, kind: KeyKind, name: str) -> bool:
    """Such as in another branch, or by a store to the dictionary."""
    scopes = scopes_of(source)
    for node in ast.walk(scopes.home(holder) if kind is KeyKind.KEY else scopes.tree):
        is_stored = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and _string(node.slice) == name
        other, names = _defined_by(node)
        if (other is kind and name in names) or is_stored or (isinstance(node, ast.keyword) and node.arg == name):
            return True
    return False
