"""Programmers' English: the words that the standard library's own modules and its reference topics use."""

import sys
import sysconfig
from collections import Counter
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from heal_action.project.files import digest, write_atomically

MAX_SCANS_WITHOUT_INDEX = 8
_LETTERS_ONLY = b"".join(bytes([code]).lower() if bytes([code]).isalpha() else b" " for code in range(256))


@cache
def prose() -> bytes:
    library = Path(sysconfig.get_path("stdlib"))
    text = b" ".join(path.read_bytes() for path in (*library.glob("*.py"), *library.glob("pydoc_data/*.py")))
    return text.translate(_LETTERS_ONLY)


class English:
    """A word counts if it occurs twice, since one that occurs once may itself be a typo."""

    def __init__(self, cache_folder: Path) -> None:
        self._index_file = cache_folder / f"words-1-{digest(sys.version.encode())[:12]}"
        self._scanned: dict[str, bool] = {}

    def __contains__(self, word: str) -> bool:
        if word not in self._scanned:
            if len(self._scanned) >= MAX_SCANS_WITHOUT_INDEX:
                return word.encode() in self._index
            text, needle = prose(), f" {word} ".encode()
            self._scanned[word] = (first := text.find(needle)) >= 0 and text.find(needle, first + len(needle) - 1) >= 0
        return self._scanned[word]

    @cached_property
    def _index(self) -> set[bytes]:
        """It costs as much as twenty scans, so it is kept for later runs."""
        with suppress(OSError):
            return set(self._index_file.read_bytes().split())
        counts = Counter(chain.from_iterable(map(bytes.split, prose().split(b" " * 16))))  # In pieces, to spare memory.
        words = {word for word, count in counts.items() if count > 1}
        with suppress(OSError):
            write_atomically(self._index_file, b"\n".join(words))
        return words
