"""A Python file as the parts that can change apart: its functions, and the statements that run on import."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from importlib.util import decode_source
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from heal_action.execute.selection.caching import Function, caching_functions, first_line

MODULE = "<module>"
_WORD = re.compile(r"[^\W\d]\w*")
_PLAIN_DECORATOR = re.compile(r"(\w+\.)?(staticmethod|classmethod|property|setter|overload|override|contextmanager)")
_DESCRIBES_MODULE = re.compile(r"__(version|build|title|author|copyright|license)__")

Role = Literal["function", "method", "import", "text", "binding", "effect"]


class Statement(Struct, frozen=True, array_like=True):
    """What runs on import. For a function that is its header and docstring."""

    role: Role
    """`function` and `method`: only code that names it can notice it. `binding` may be read by any framework."""
    name: str
    """What it binds, if its role is one of the first four."""
    digest: str
    """For an import, what it imports: `module` or `module:name`."""
    words: str


class Body(Struct, frozen=True, array_like=True):
    """A function or method, with all that is nested in it."""

    name: str
    first: int
    last: int
    digest: str
    words: str


class Outline(Struct, frozen=True, array_like=True):
    statements: tuple[Statement, ...] = ()
    bodies: tuple[Body, ...] = ()
    caching: tuple[tuple[int, tuple[int, ...]], ...] = ()
    """The functions whose results may outlive a test, as `caching_functions` gives them."""
    capitals: tuple[str, ...] = ()
    """The words that could name an environment variable."""

    @property
    def words(self) -> str:
        return "".join([*(each.words for each in self.statements), *(each.words for each in self.bodies)])

    def name_at(self, line: int) -> str:
        return next((body.name for body in self.bodies if body.first <= line <= body.last), MODULE)


def outline(data: bytes) -> Outline:
    """A file that cannot be parsed is one statement."""
    try:
        text = decode_source(data)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        reader = _Reader(text.split("\n"))
        statements = tuple(reader.statements(tree.body, None, ""))
        found = Outline(statements, tuple(reader.bodies), tuple(caching_functions(tree)))
    except (SyntaxError, ValueError, RecursionError, LookupError):
        found = Outline((Statement("effect", "", *_summary(data.decode(errors="replace"))),))
    return replace(found, capitals=tuple(dict.fromkeys(filter(str.isupper, found.words.split()))))


def mentions(words: str, name: str) -> bool:
    return f" {name} " in words


def _summary(text: str) -> tuple[str, str]:
    words = " ".join(dict.fromkeys(_WORD.findall(text)))
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest(), f" {words} "


class _Reader:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self.bodies: list[Body] = []

    def _text(self, first: int, last: int | None) -> str:
        return "\n".join(self._lines[first - 1 : last])

    def statements(self, body: Sequence[ast.stmt], owner: ast.ClassDef | None, prefix: str) -> Iterator[Statement]:
        for node in body:
            text = prefix + self._text(first_line(node), node.end_lineno)
            if isinstance(node, Function):
                self.bodies.append(Body(prefix + node.name, first_line(node), node.end_lineno or 0, *_summary(text)))
                yield self._header(node, owner, prefix)
            elif isinstance(node, ast.ClassDef):
                header = self._text(first_line(node), max(first_line(node.body[0]) - 1, node.lineno))
                yield Statement("binding", "", *_summary(prefix + header.rstrip()))
                yield from self.statements(node.body, node, f"{prefix}{node.name}.")
            elif not owner and isinstance(node, ast.Import | ast.ImportFrom) and node.names[0].name != "*":
                yield from _imports(node)
            elif not owner and node is body[0] and _is_text(node):
                yield Statement("text", "__doc__", _summary(text)[0], "")
            elif not owner and (name := _described(node)):
                yield Statement("text", name, _summary(text)[0], "")
            elif not _is_for_type_checkers(node):
                yield Statement("binding" if owner or _only_binds(node) else "effect", "", *_summary(text))

    def _header(self, node: Function, owner: ast.ClassDef | None, prefix: str) -> Statement:
        start = node.body[0]
        last = start.end_lineno if _is_text(start) else max(first_line(start) - 1, node.lineno)
        lines = self._text(first_line(node), last).split("\n")
        digest, _ = _summary(prefix + "\n".join(line for line in lines if line.strip()[:1] not in ("", "#")))
        words = _summary(" ".join(map(ast.unparse, [*node.decorator_list, node.args])))[1]
        is_plain = all(_PLAIN_DECORATOR.fullmatch(ast.unparse(each)) for each in node.decorator_list)
        if not is_plain:
            return Statement("binding", "", digest, words)
        # A base class or a decorator may call a public method that the project never names.
        is_open = owner and (owner.bases or owner.decorator_list) and not node.name.startswith("_")
        return Statement("method" if is_open else "function", prefix + node.name, digest, words)


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[Statement]:
    for alias in node.names:
        source = alias.name
        if isinstance(node, ast.ImportFrom):
            source = f"{'.' * node.level}{node.module or ''}:{alias.name}"
        yield Statement("import", alias.asname or alias.name.partition(".")[0], source, _summary(source)[1])


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _described(node: ast.stmt) -> str:
    """`__version__` and its like. Unlike other constants, no framework looks for these."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Constant()) if _DESCRIBES_MODULE.fullmatch(name):
            return name
    return ""


def _is_for_type_checkers(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test).split(".")[-1] == "TYPE_CHECKING"


def _only_binds(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
    return _is_text(node) or (isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'")
