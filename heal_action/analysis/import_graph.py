"""Which files can reach which, by their imports.

Files are scanned, not parsed: that is quick, works on broken code, and errs only towards too many edges.
"""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from heal_action.core.memo import memoize
from heal_action.execute.session import Session
from heal_action.project.files import write_atomically
from heal_action.project.project import Project, is_test
from heal_action.project.source import MAX_FILE_BYTES

ANYTHING = "*"
"""Stands for imports that cannot be read off the source."""

_FROM = re.compile(r"from[ \t]+([\w.]+)[ \t]*import\b[ \t]*(\([^)]*\)|.*)")
_IMPORT = re.compile(r"(?:^|[;:>])[ \t]*import[ \t]+([\w., \t]+)", re.MULTILINE)
_DOTTED_STRING = re.compile(r"""['"]([A-Za-z_]\w*(?:\.\w+)+)(?::\w+)?['"]""")
_DYNAMIC = re.compile(r"import_module|__import__|runpy|spec_from_file|walk_packages|iter_modules|importorskip")
_SPAWNS = re.compile(r"subprocess|os\.system|pytester|exec\(")

Entries = dict[str, tuple[int, int, str]]
"""By path: the file's time and size, and the modules that it names, joined by spaces."""


def scan(path: str, text: str) -> set[str]:
    """The dotted names of the modules that a file may import."""
    text = re.sub(r"\\\r?\n", " ", text)
    named = set(_DOTTED_STRING.findall(text))
    for module, names in _FROM.findall(text):
        if level := len(module) - len(module.lstrip(".")):
            module = ".".join([*path.split("/")[:-level], *filter(None, [module[level:]])])
        members = re.findall(r"\w+", re.sub(r"#.*", "", names))
        named.update([module], (f"{module}.{member}".lstrip(".") for member in members))
    for names in _IMPORT.findall(text):
        named.update(part.split()[0] for part in names.split(",") if part.strip())
    if _DYNAMIC.search(text) or (is_test(path) and _SPAWNS.search(text)):
        named.add(ANYTHING)
    # Importing a module runs the packages above it.
    return {name[: dot.start()] for name in named for dot in re.finditer(r"\.|$", name)} - {""}


def module_names(path: str) -> list[str]:
    """Every name under which the file might be imported, longest first; the import roots are not known."""
    parts = path.rpartition(".")[0].removesuffix("/__init__").split("/")
    return [".".join(parts[start:]) for start in range(len(parts))]


class _Index(msgspec.Struct):
    """The cache. Building `importers` is the costly part, and most edits leave it as it was."""

    entries: Entries = {}
    importers: dict[str, list[int]] = {}
    """By module name: positions in `entries`."""


class ImportGraph:
    def __init__(self, project: Project, store: Path) -> None:
        self._project = project
        index = self._load(store)
        self._paths = list(index.entries)
        self._importers = index.importers

    def _load(self, store: Path) -> _Index:
        index = _Index()
        with suppress(OSError, msgspec.DecodeError):
            index = msgspec.msgpack.decode(store.read_bytes(), type=_Index)
        entries = dict(self._fresh(index.entries))
        if entries == index.entries:
            return index
        if _names(entries) != _names(index.entries):
            index.importers = defaultdict(list)
            for position, (_, _, names) in enumerate(entries.values()):
                for name in names.split():
                    index.importers[name].append(position)
        index.entries = entries
        with suppress(OSError, UnicodeError):
            write_atomically(store, msgspec.msgpack.encode(index), durable=False)
        return index

    def _fresh(self, cached: Entries) -> Iterator[tuple[str, tuple[int, int, str]]]:
        root = str(self._project.root)
        for path in sorted(self._project.python_files):
            try:
                status = os.stat(f"{root}/{path}")
                entry = cached.get(path)
                if not entry or entry[0] != status.st_mtime_ns or entry[1] != status.st_size:
                    with open(f"{root}/{path}", errors="replace", encoding="utf-8") as file:
                        named = scan(path, file.read(MAX_FILE_BYTES))
                    entry = (status.st_mtime_ns, status.st_size, " ".join(sorted(named)))
            except OSError:
                continue
            yield path, entry

    def importers(self, path: str) -> set[str]:
        """The files that may name it in an import of their own."""
        return {self._paths[position] for name in module_names(path) for position in self._importers.get(name, ())}

    def reaching(self, paths: Iterable[str]) -> set[str]:
        """`paths`, and every Python file whose import may run one of them."""
        found = set(paths)
        names = {ANYTHING} if any(not is_test(path) for path in found) else set()
        followed: set[str] = set()
        fresh = found
        while fresh:
            names.update(name for path in fresh for name in module_names(path))
            positions = {position for name in names - followed for position in self._importers.get(name, ())}
            positions.update(position for path in fresh for position in self._implicit_importers(path))
            followed |= names
            fresh = {self._paths[position] for position in positions} - found
            found |= fresh
        return found

    def _implicit_importers(self, path: str) -> range:
        """A `conftest.py` or a package's `__init__.py` runs before any file in its folder, imported or not."""
        if not path.endswith(("conftest.py", "/__init__.py")):
            return range(0)
        prefix = path[: path.rfind("/") + 1]
        return range(bisect_left(self._paths, prefix), bisect_left(self._paths, f"{prefix}\U0010ffff"))


def _names(entries: Entries) -> list[tuple[str, str]]:
    return [(path, entry[2]) for path, entry in entries.items()]


@memoize
def import_graph(session: Session) -> ImportGraph:
    return ImportGraph(session.project, session.state.cache_for(session.project.root) / "imports-1.msgpack")
