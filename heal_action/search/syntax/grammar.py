"""Whether statements parse and files compile, by heal's own parser and, if it is newer, the project's."""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from heal_action.search.syntax.foreign import Version, newer_feature
from heal_action.search.syntax.tokens import Statement

NEWER_SYNTAX = re.compile(
    r"""\b(?:def|class)\s+\w+\s*\[|^type\s+\w|^except\b.*,|\b(?i:r?[ft]r?)["']|^lazy\s|\*.*\sfor\s"""
)
_BEFORE = {"elif": "if 0:0\n", "else": "if 0:0\n", "except": "try:0\n", "finally": "try:0\n"}
_AFTER = {"try": "\nfinally:0", "@": "\ndef f():0"}

SyntaxCheck = Callable[[Sequence[str], bool], Sequence[bool]]
"""Whether the project's Python accepts each text: compiled if the flag is set, else only parsed."""


class ParseError(NamedTuple):
    start: int
    end: int
    message: str


class Grammar:
    """Caches its answers. `work` counts the characters parsed, which bounds the search the same on any machine."""

    def __init__(self, newer_python: SyntaxCheck | None = None, version: Version = sys.version_info[:2]) -> None:
        self.newer_python = newer_python
        self._version = version
        self._errors: dict[str, ParseError | None] = {}
        self.work = 0

    def check_all(self, batch: Iterable[Statement]) -> None:
        """Checks many statements at once, since each question to another Python costs a process."""
        maybe_newer = {}
        for statement in batch:
            if statement.unpaired or statement.code in self._errors:
                continue
            before, program = standalone(statement)
            self.work += len(program) + 40
            error = _parse_error(program, ast.PyCF_ONLY_AST)
            if error:
                error = ParseError(error.start - before, error.end - before, error.message)
                if NEWER_SYNTAX.search(statement.code):
                    maybe_newer[statement.code] = program
            self._errors[statement.code] = error
        if maybe_newer and self.newer_python:
            self.work += 20_000
            verdicts = self.newer_python(list(maybe_newer.values()), False)
            self._errors.update((code, None) for code, fine in zip(maybe_newer, verdicts, strict=True) if fine)

    def error(self, statement: Statement) -> ParseError | None:
        """What is wrong with a statement in itself, at offsets into its code."""
        if statement.unpaired:
            return ParseError(0, len(statement.code), "unpaired")
        if statement.code not in self._errors:
            self.check_all([statement])
        return self._errors[statement.code]

    def is_too_new(self, statement: Statement) -> bool:
        # An open bracket makes the rest of the file part of the statement.
        code = statement.code.partition("\n")[0] if statement.unpaired else statement.code
        return newer_feature(code, self._version) is not None

    def file_error(self, text: str) -> ParseError | None:
        self.work += len(text) // 2
        error = _parse_error(text, 0)
        return None if error and self.newer_python and self.newer_python([text], True)[0] else error


def standalone(statement: Statement) -> tuple[int, str]:
    """The smallest program that holds a statement, and the statement's offset in it."""
    word = statement.word
    before, body = _BEFORE.get(word, ""), ""
    if statement.opens_block:
        body = "\n case 0:0" if word == "match" else "\n  0"
        before = "match 0:\n " if word == "case" else before
    elif word == "case" and re.match(r"case\b\s*[^\s=.:,].*:", statement.code):
        is_variable = _parse_error(statement.code, ast.PyCF_ONLY_AST) is None  # `case` is also a fine name.
        before = "" if is_variable else "match 0:\n "
    return len(before), f"{before}{statement.code}{body}{_AFTER.get(word, '')}\n"


def tree_of(statement: Statement) -> ast.stmt | None:
    try:
        return ast.parse(standalone(statement)[1]).body[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError, IndexError):
        return None


def _parse_error(program: str, flags: int) -> ParseError | None:
    try:
        compile(program, "<heal>", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        start = _offset(program, error.lineno, error.offset)
        return ParseError(start, max(start, _offset(program, error.end_lineno, error.end_offset)), error.msg)
    except (ValueError, RecursionError, MemoryError) as error:
        return ParseError(0, 0, str(error))
    return None


def _offset(program: str, line: int | None, column: int | None) -> int:
    before = program.split("\n", line or 1)[: (line or 1) - 1]
    return sum(map(len, before)) + len(before) + max((column or 1) - 1, 0)
