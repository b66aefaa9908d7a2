"""The words that the project, its libraries and the standard library use: evidence for what is a typo."""

import os
import re
import sys
import sysconfig
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from heal_action.analysis.codebase import codebase_of
from heal_action.analysis.spelling import forms, words
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.execute.session import Session
from heal_action.project.source import words_in

MAX_LIBRARY_BYTES = 150 * 1024 * 1024
MAX_SCANS_WITHOUT_INDEX = 8
_IMPORTED = lazy_regex(rb"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_DECLARED = lazy_regex(r"^ *(?:(?:async )?def |class )?(\w+)(?:[(:\[]| =)", re.MULTILINE)
_LETTERS_ONLY = b"".join(bytes([code]).lower() if bytes([code]).isalpha() else b" " for code in range(256))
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


@cache
def _prose() -> bytes:
    """Programmers' English: the standard library's own modules and its reference topics."""
    library = Path(sysconfig.get_path("stdlib"))
    text = b" ".join(path.read_bytes() for path in (*library.glob("*.py"), *library.glob("pydoc_data/*.py")))
    return text.translate(_LETTERS_ONLY)


@cache
def _word_counts() -> Counter[bytes]:
    return Counter(chain.from_iterable(map(bytes.split, _prose().split(b" " * 16))))  # In pieces, to spare memory.


@cache
def is_common_word(word: str) -> bool:
    # A word that occurs once may itself be a typo.
    if is_common_word.cache_info().misses > MAX_SCANS_WITHOUT_INDEX:
        return _word_counts()[word.encode()] > 1
    prose, needle = _prose(), f" {word} ".encode()
    return (first := prose.find(needle)) >= 0 and prose.find(needle, first + len(needle) - 1) >= 0


class Vocabulary:
    def __init__(self, session: Session) -> None:
        self._session, self._codebase = session, codebase_of(session.project)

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
        return self._count(re.compile(rb"(?<=\.)\w+|\b\w+(?==[^=])").findall)

    def is_real_word(self, word: str, apart_from: str) -> bool:
        """Whether a part of the name `apart_from` is English, or in use elsewhere in the project."""
        stems = {word} if word.endswith("ss") else {word, word.removesuffix("s"), f"{word}s"}
        is_english = any(map(is_common_word, stems))
        return is_english or any(word in words(name) for name in self._identifiers_with(word) - {apart_from})

    @cached_property
    def _listing(self) -> tuple[bytes, bytes]:
        """The identifiers, a line each, and the same in lower case. Searching one text is far quicker."""
        listing = "\n".join(["", *self.identifiers, ""]).encode()
        return listing, listing.lower()

    def _identifiers_with(self, word: str) -> set[str]:
        listing, lowered = self._listing
        places = (hit.start() for hit in re.finditer(re.escape(word.encode()), lowered))
        return {listing[listing.rfind(b"\n", 0, at) + 1 : listing.find(b"\n", at)].decode() for at in places}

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
