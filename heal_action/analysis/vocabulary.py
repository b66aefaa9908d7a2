"""The words that the project, its libraries and the standard library use: evidence for what is a typo."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from heal_action.analysis.codebase import codebase_of
from heal_action.analysis.english import English
from heal_action.analysis.spelling import forms, words
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.execute.session import Session
from heal_action.project.source import words_in

MAX_LIBRARY_BYTES = 150 * 1024 * 1024
_IMPORTED = lazy_regex(rb"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_DECLARED = lazy_regex(r"^ *(?:(?:async )?def |class )?(\w+)(?:[(:\[]| =)", re.MULTILINE)
_ALWAYS_PRESENT = {"builtins", "typing", "types", "io", "collections", "re", "pathlib", "datetime"}
"""Their objects turn up in code that never imports them."""


@cache
def stub_files(module: str) -> list[Path]:
    """A standard module's public interface as mypy ships it, which covers those written in C too."""
    spec = find_spec("mypy")
    if not spec or not spec.origin:
        return []
    folder, stem = Path(spec.origin).with_name("typeshed") / "stdlib", module.replace(".", "/")
    paths = [folder / f"{stem}.pyi", folder / f"_{stem}.pyi", *sorted((folder / stem).rglob("*.pyi"))]
    return [path for path in paths if path.is_file()]


@cache
def standard_stub(module: str) -> str:
    """With the stubs of its submodules."""
    return "\n".join(path.read_text(encoding="utf-8") for path in stub_files(module))


class Vocabulary:
    def __init__(self, session: Session) -> None:
        self._session, self._codebase = session, codebase_of(session.project)
        self._english = English(session.state.cache_for(session.project.root))

    def _texts(self) -> Iterator[bytes]:
        return map(self._codebase.bytes_on_disk, self._codebase.project.python_files)

    def _count(self, find: Callable[[bytes], list[bytes]]) -> Counter[str]:
        counts = Counter(chain.from_iterable(map(find, self._texts())))
        return Counter({word.decode(errors="replace"): count for word, count in counts.items()})

    @cached_property
    def identifiers(self) -> Counter[str]:
        """Every word of the project's Python files, comments included."""
        return self._count(words_in)

    @cached_property
    def members(self) -> Counter[str]:
        """The words that follow a dot, or stand as a keyword argument or a parameter with a default."""
        return self._count(re.compile(rb"(?<=\.)\w+|\b\w++(?==[^=])").findall)

    def is_real_word(self, word: str, apart_from: str) -> bool:
        """Whether a part of the name `apart_from` is English, or in use elsewhere in the project."""
        stems = {word} if word.endswith("ss") else {word, word.removesuffix("s"), f"{word}s"}
        is_english = any(stem in self._english for stem in stems)
        return is_english or any(name != apart_from and word in words(name) for name in self._identifiers_with(word))

    @cached_property
    def _listing(self) -> tuple[bytes, bytes]:
        """The identifiers, a line each, and the same in lower case. Searching one text is far quicker."""
        listing = "\n".join(["", *self.identifiers, ""]).encode()
        return listing, listing.lower()

    def _identifiers_with(self, word: str) -> Iterator[str]:
        (listing, lowered), needle, end = self._listing, word.encode(), 0
        while (at := lowered.find(needle, end + 1)) >= 0 and (end := listing.find(b"\n", at)) >= 0:
            yield listing[listing.rfind(b"\n", 0, at) + 1 : end].decode()

    def looks_misspelt(self, name: str, beside: str) -> bool:
        """Whether `name` differs from `beside` by a word that does not exist."""
        known = {form for word in words(beside) for form in forms(word)}
        return any(not self.is_real_word(word, name) for word in set(words(name)) - known)

    @cached_property
    def _imported(self) -> set[str]:
        return {name.decode() for text in self._texts() for name in _IMPORTED.findall(text)}

    @cached_property
    def libraries(self) -> set[str]:
        """The top-level modules that the project imports from outside itself and the standard library."""
        return self._imported - sys.stdlib_module_names - self._codebase.now.layout.top_names

    @cached_property
    def standard_text(self) -> str:
        """The interface of the standard modules that the project imports, or whose objects it may meet."""
        return "\n".join(map(standard_stub, sorted(self._imported & sys.stdlib_module_names | _ALWAYS_PRESENT)))

    @cached_property
    def standard_members(self) -> set[str]:
        return set(_DECLARED.findall(self.standard_text))

    @memoize
    def is_external(self, name: str) -> bool:
        """Whether an object from outside the project may have a member of this name."""
        return name in self.standard_members or self._in_libraries(name, self._session.interpreter.import_path)

    def _in_libraries(self, name: str, import_path: Sequence[Path]) -> bool:
        needle = re.escape(name.encode())
        defines = re.compile(rb"(?:def |\.|^ +)%b(?:\(| *[:=])|\0%b\0" % (needle, needle), re.MULTILINE)
        left = MAX_LIBRARY_BYTES
        for path in (file for library in sorted(self.libraries) for file in _files(library, import_path)):
            try:
                if (left := left - os.path.getsize(path)) < 0:
                    return True
                data = Path(path).read_bytes()
            except OSError:
                continue
            if name.encode() in data and defines.search(data):
                return True
        return False


def _files(library: str, import_path: Sequence[Path]) -> Iterator[str]:
    for entry in import_path:
        yield from map(str, entry.glob(f"{library}.*"))
        for top in (entry / library, entry / f"_{library}"):
            for folder, folders, names in os.walk(top):
                folders[:] = [name for name in folders if name not in ("tests", "__pycache__", "_vendor")]
                yield from (f"{folder}/{name}" for name in names if name.endswith((".py", ".pyi", ".so", ".pyd")))


@memoize
def vocabulary_of(session: Session) -> Vocabulary:
    return Vocabulary(session)
