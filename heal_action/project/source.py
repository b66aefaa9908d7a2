"""A file's text, tied to its bytes so that an edit changes nothing outside its span."""

import ast
import re
import threading
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from heal_action.core.errors import UnreadableError
from heal_action.core.records import Edit

MAX_FILE_BYTES = 2 * 1024 * 1024
PYTHON_SUFFIXES = (".py", ".pyi")

# `str.splitlines` also breaks at form feeds and U+2028, where Python and ruff do not.
_OTHER_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_BARE_LINE_FEED = re.compile(r"(?<!\r)\n")
_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
_WORDS_ONLY = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
_BOM = b"\xef\xbb\xbf"
# Neither the warning filters nor, before 3.11.9, the parser's depth counter are safe across threads.
_PARSING = threading.Lock()


Located = ast.expr | ast.stmt | ast.arg | ast.keyword | ast.alias | ast.excepthandler | ast.pattern
"""Any syntax-tree node that has a position."""


def split_lines(text: str) -> list[str]:
    """Lines with their endings, numbered as Python numbers them."""
    return _LINE.findall(text) if any(map(text.__contains__, _OTHER_BREAKS)) else text.splitlines(keepends=True)


def words_in(data: bytes) -> list[bytes]:
    """Its runs of letters, digits and underscores. For whole files this is far quicker than a regular expression."""
    return data.translate(_WORDS_ONLY).split()


def parse(text: str) -> ast.Module | None:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(_NEWLINE.sub("\n", text) if "\r" in text else text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


class Source:
    """One version of a file. `text` keeps the file's own newlines and leaves out its BOM."""

    def __init__(self, path: str, content: bytes | None, mode: int | None = None) -> None:
        self.path = path
        self.content = content
        """None for a file that does not exist, which otherwise reads as empty."""
        self.data = data = content or b""
        self.mode = mode
        """Its permissions, with which it is created if it was deleted or renamed."""
        if len(data) > MAX_FILE_BYTES:
            raise UnreadableError(too_large(path))
        self._bom = _BOM if data.startswith(_BOM) else b""
        body = data[len(self._bom) :]
        declared = _CODING.match(body) if self.is_python and not self._bom else None
        self._encoding = declared[1].decode() if declared else "utf-8"
        # A damaged data file must still be replaceable, whatever its bytes.
        self._errors = "strict" if self.is_python else "surrogateescape"
        self.text = self._decode(body)

    def _decode(self, body: bytes) -> str:
        if self.is_python and b"\0" in body:
            raise UnreadableError(f"{self.path} holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
        try:
            text = body.decode(self._encoding, self._errors)
            if text.encode(self._encoding, self._errors) == body:
                return text
        except (UnicodeError, LookupError):
            pass
        raise UnreadableError(
            f"{self.path} is not valid {self._encoding}. Save it as UTF-8, or name its encoding in a coding line."
        )

    @property
    def exists(self) -> bool:
        return self.content is not None

    @property
    def is_python(self) -> bool:
        return self.path.endswith(PYTHON_SUFFIXES) or bool(re.match(rb"#![^\n]*python", self.data))

    @cached_property
    def tree(self) -> ast.Module | None:
        """None when heal's own Python cannot parse it."""
        # Of two threads that ask at once, both must get the same nodes.
        tree: ast.Module | None = vars(self).setdefault("tree", parse(self.text))
        return tree

    def transient_tree(self) -> ast.Module | None:
        """For a pass over many files: `tree` if it is at hand, and else one that is not kept."""
        return self.tree if "tree" in vars(self) else parse(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def newline(self) -> str:
        first = _NEWLINE.search(self.text)
        return first[0] if first else "\n"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *map(re.Match.end, _NEWLINE.finditer(self.text))]

    def line(self, number: int) -> str:
        """A line without its ending; empty outside the file."""
        return self.lines[number - 1].rstrip("\r\n") if 0 < number <= len(self.lines) else ""

    def offset(self, line: int, column: int = 0) -> int:
        if line > len(self._line_starts):
            return len(self.text)
        return min(self._line_starts[max(line, 1) - 1] + column, len(self.text))

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def start(self, node: Located) -> int:
        return self._tree_offset(node.lineno, node.col_offset)

    def end(self, node: Located) -> int:
        return self._tree_offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _tree_offset(self, line: int, utf8_column: int) -> int:
        return self.offset(line, len(self.line(line).encode()[:utf8_column].decode(errors="ignore")))

    def segment(self, node: Located) -> str:
        return self.text[self.start(node) : self.end(node)]

    def replace(self, node: Located, text: str) -> Edit:
        return Edit(self.path, self.start(node), self.end(node), text)

    def insert(self, offset: int, text: str) -> Edit:
        return Edit(self.path, offset, offset, text)

    def replace_lines(self, first: int, last: int, text: str) -> Edit:
        return Edit(self.path, self.offset(first), self.offset(last + 1), text)

    def overwrite(self, data: bytes) -> Edit:
        """Creates the file if it does not exist."""
        return Edit(self.path, 0, len(self.text), "", "write", data)

    def delete(self) -> Edit:
        return Edit(self.path, 0, len(self.text), "", "delete")

    def rename(self, path: str) -> Edit:
        """Other edits to this file go with it."""
        return Edit(self.path, 0, 0, path, "rename")

    def edited(self, edits: Iterable[Edit]) -> "Source":
        """The file with its share of `edits` made. Raises `UnreadableError` if they overlap or cannot be encoded."""
        mine = list(dict.fromkeys(edit for edit in edits if edit.path == self.path))
        whole = [edit for edit in mine if edit.operation != "replace"]
        if not self.exists and [edit.operation for edit in mine] not in ([], ["write"]):
            raise UnreadableError(f"{self.path} does not exist")
        match whole:
            case []:
                return Source(self.path, self._replaced(mine) if self.exists else None, self.mode)
            case [Edit(operation="rename") as rename]:
                return Source(rename.text, self._replaced([edit for edit in mine if edit != rename]), self.mode)
            case [edit] if len(mine) == 1:
                return Source(self.path, edit.data if edit.operation == "write" else None, self.mode)
        raise UnreadableError(f"the edits to {self.path} overlap or lie outside it")

    def _replaced(self, edits: Iterable[Edit]) -> bytes:
        pieces, done = [], 0
        # The sort is stable, so insertions at one place keep their order.
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            if not done <= edit.start <= edit.end <= len(self.text):
                raise UnreadableError(f"the edits to {self.path} overlap or lie outside it")
            pieces += [self.text[done : edit.start], _BARE_LINE_FEED.sub(self.newline, edit.text)]
            done = edit.end
        try:
            body = "".join([*pieces, self.text[done:]]).encode(self._encoding, self._errors)
        except UnicodeError:
            raise UnreadableError(f"the new text cannot be written in {self._encoding}, as {self.path} is") from None
        return self._bom + body


def apply_edits(sources: Mapping[str, Source], edits: Iterable[Edit]) -> dict[str, Source]:
    """The new version of each file that `edits` name; `sources` holds the present ones. Raises `UnreadableError`."""
    by_path: dict[str, list[Edit]] = {}
    for edit in edits:
        by_path.setdefault(edit.path, []).append(edit)
    result: dict[str, Source] = {}
    for path, own in by_path.items():
        new = sources[path].edited(own)
        if new.path != path and (sources[new.path].exists or new.path in by_path or new.path in result):
            raise UnreadableError(f"{path} cannot be renamed, because {new.path} exists")
        result |= {path: Source(path, None), new.path: new}
    return result


def too_large(path: str) -> str:
    return f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB. Add it to `exclude` to silence this."


def read_start(path: str | Path) -> bytes:
    """As much of a file as heal would analyse; empty if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_FILE_BYTES)
    except OSError:
        return b""
