"""The source of one release, read without importing it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.execute.releases import Release
from heal_action.project.source import Source, read_start

MAX_FILES = 5000
MAX_DEFINITIONS = 12
"""Of one name. With more, the name says nothing."""
_NOT_THE_LIBRARY = re.compile(r"(^|/)(tests|_?vendor\w*|examples?|locale|conftest\.py)(/|$)")
_DEFINITION = re.compile(rb"(?m)^[ \t]*(?:async )?(?:def|class) (\w+)")
_METHOD = re.compile(rb"(?m)^[ \t]+(?:async )?def (\w+)")


class Definition(NamedTuple):
    source: Source
    node: Function | ast.ClassDef

    @property
    def module(self) -> str:
        return self.source.path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")

    @property
    def owner(self) -> str:
        """The class of a method."""
        home = scopes_of(self.source).home(self.node)
        return home.name if isinstance(home, ast.ClassDef) else ""


class ReleaseSource:
    def __init__(self, release: Release) -> None:
        self.release = release

    @cached_property
    def _files(self) -> dict[str, bytes]:
        paths = [
            each for each in self.release.files if each.endswith((".py", ".pyi")) and not _NOT_THE_LIBRARY.search(each)
        ]
        return {path: read_start(self.release.folder / path) for path in paths[:MAX_FILES]}

    @cached_property
    def defined(self) -> dict[str, list[str]]:
        """The files that have a function or class of each name."""
        found = defaultdict(list)
        for path, data in self._files.items():
            for name in set(_DEFINITION.findall(data)):
                found[name.decode()].append(path)
        return dict(found)

    @cached_property
    def methods(self) -> frozenset[str]:
        return frozenset(name.decode() for data in self._files.values() for name in _METHOD.findall(data))

    @memoize
    def has_member(self, name: str, *, or_string: bool = True) -> bool:
        """Whether any of its objects may: it defines the name, assigns it, or has a string to make it from."""
        word = name.encode()
        assigned, quoted = rb"(?m)(?:^[ \t]+|self\.|cls\.)%b(?::| *=(?!=))" % word, rb"""|["']%b["']""" % word
        given = re.compile(assigned + quoted * or_string)
        return name in self.methods or any(word in data and given.search(data) for data in self._files.values())

    def strings_about(self, word: str) -> list[str]:
        """The strings on one line that quote a word."""
        quoting = re.compile(rb"""(["'])((?:(?!\1).)*[`'"]%b[`'"](?:(?!\1).)*)\1""" % word.encode())
        lines = (line for data in self._files.values() if word.encode() in data for line in data.splitlines())
        found = (quoting.search(line) for line in lines if word.encode() in line and len(line) < 300)
        return [each[2].decode(errors="replace") for each in found if each]

    @memoize
    def definitions(self, name: str, path: str = "") -> list[Definition]:
        """Those in one file, or else in all. Overloads and nested functions are left out."""
        paths = [each for each in self.defined.get(name, ()) if each.endswith(".py") and path in ("", each)]
        sources = filter(None, map(self._source, paths if len(paths) <= MAX_DEFINITIONS else ()))
        return [Definition(source, node) for source in sources for node in _named(source, name)]

    @memoize
    def _source(self, path: str) -> Source | None:
        with suppress(UnreadableError):
            source = Source(path, self._files[path])
            return source if source.tree else None
        return None


def _named(source: Source, name: str) -> Iterator[Function | ast.ClassDef]:
    scopes = scopes_of(source)
    for node in (*scopes.functions, *scopes.all(ast.ClassDef)):
        if node.name == name and not scopes.functions_around(node):
            marks = [ast.unparse(each).rpartition(".")[2] for each in node.decorator_list]
            yield from () if {"overload", "setter", "deleter"}.intersection(marks) else [node]


@memoize
def source_of(release: Release) -> ReleaseSource:
    return ReleaseSource(release)
