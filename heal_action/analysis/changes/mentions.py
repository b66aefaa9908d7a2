"""Finds where documents and docstrings still name, as code, something that the change renamed."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.changes.records import NameChange, Replaced
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.definitions import providers
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import is_docstring
from heal_action.core.evidence import Confidence
from heal_action.project.project import is_test
from heal_action.project.source import Source

_HISTORY = re.compile(r"(?i)change|history|news|release|whatsnew|upgrad|migrat|deprecat")


def stale_mentions(codebase: Codebase, change: NameChange) -> Iterator[tuple[Source, int]]:
    """Each with its offset. A name of one word could be about anything."""
    if not isinstance(change, Replaced) or change.confidence is Confidence.GUESS or len(words(change.name)) < 2:
        return
    if (
        not (change.is_global or change.owner)
        or change.name == change.new_name
        or any(providers(codebase, change.name))
    ):
        return
    project, mention = codebase.project, re.compile(rf"`~?(?:\w*\.)*({re.escape(change.name)})(?:\([^`\n]*\))?`")
    documents = (path for path in project.files if path.endswith((".md", ".rst")) and not _HISTORY.search(path))
    holding = (path for path in documents if change.name.encode() in codebase.bytes_on_disk(path))
    sources = [*filter(None, map(project.readable, holding)), *codebase.mentioning([change.name])]
    for source in (source for source in sources if not is_test(source.path) and not project.excludes(source.path)):
        for start, end in _prose(source):
            # Text that names both is about the rename.
            found = [] if change.new_name in source.text[start:end] else mention.finditer(source.text, start, end)
            yield from ((source, each.start(1)) for each in found)


def _prose(source: Source) -> Iterator[tuple[int, int]]:
    """The docstrings of a module, or the paragraphs of a document."""
    if source.is_python:
        docstrings = filter(is_docstring, scopes_of(source).all(ast.Expr))
        return ((source.start(node), source.end(node)) for node in docstrings)
    return (paragraph.span() for paragraph in re.finditer(r"(?:.*\S.*\n?)+", source.text))
