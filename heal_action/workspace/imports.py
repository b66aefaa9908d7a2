"""Which files can reach which, by their imports.

Files are scanned, not parsed: that is quick, works on broken code, and errs only towards too many edges.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from heal_action.workspace.files import write_atomically
from heal_action.workspace.project import Project, is_test
from heal_action.workspace.source import MAX_FILE_BYTES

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


class ImportGraph:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._entries = self._load()
        self._importers: dict[str, list[str]] = defaultdict(list)
        for path, (_, _, names) in self._entries.items():
            for name in names.split():
                self._importers[name].append(path)

    def _load(self) -> Entries:
        project = self._project
        store = project.state.cache_for(project.root) / "imports-1.msgpack"
        cached: Entries = {}
        with suppress(OSError, msgspec.DecodeError):
            cached = msgspec.msgpack.decode(store.read_bytes(), type=Entries)
        entries = dict(self._fresh(cached))
        if entries != cached:
            with suppress(OSError, UnicodeError):
                write_atomically(store, msgspec.msgpack.encode(entries), durable=False)
        return entries

    def _fresh(self, cached: Entries) -> Iterator[tuple[str, tuple[int, int, str]]]:
        root = str(self._project.root)
        for path in self._project.python_files:
            try:
                status = os.stat(f"{root}/{path}")
                entry = cached.get(path)
                if not entry or entry[:2] != (status.st_mtime_ns, status.st_size):
                    with open(f"{root}/{path}", errors="replace", encoding="utf-8") as file:
                        named = scan(path, file.read(MAX_FILE_BYTES))
                    entry = (status.st_mtime_ns, status.st_size, " ".join(sorted(named)))
            except OSError:
                continue
            yield path, entry

    def reaching(self, paths: Iterable[str]) -> set[str]:
        """`paths`, and every Python file whose import may run one of them."""
        found = set(paths)
        queue = list(found)
        if any(not is_test(path) for path in found):
            queue += self._importers[ANYTHING]
            found.update(queue)
        while queue:
            fresh = set(self._dependants(queue.pop())) - found
            found |= fresh
            queue += fresh
        return found

    def _dependants(self, path: str) -> Iterator[str]:
        for name in module_names(path):
            yield from self._importers.get(name, ())
        folder, _, file = path.rpartition("/")
        if file == "conftest.py" or (file == "__init__.py" and folder):
            prefix = f"{folder}/" if folder else ""
            yield from (other for other in self._entries if other.startswith(prefix))
