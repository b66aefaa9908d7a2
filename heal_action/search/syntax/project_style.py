"""Evidence from the project's own code: its names, phrases and signatures, and the last committed text."""

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.signatures import Callee, defined_callees, standard_callee
from heal_action.search.syntax.tokens import words

MAX_CORPUS = 400_000
"""Characters of the project's other code that are read."""
_ALWAYS_DEFINED = frozenset(dir(builtins))
_NAME = re.compile(r"[^\W\d]\w*")
_PYTHON_3 = re.compile(r"""\bprint\(|\bf["']|\) ->|\basync def |^#!.*python3""")
_ORDERS = (2, 3, 4)

Phrase = tuple[str, ...]


class Corpus:
    """The project's files that compile. They are read when first needed, and once for all the broken ones."""

    def __init__(self, read: Callable[[], Iterable[str]] = tuple) -> None:
        self._read = read

    @cached_property
    def texts(self) -> list[str]:
        texts, room = [], MAX_CORPUS
        for text in self._read():
            texts.append(text[:room])
            if (room := room - len(text)) <= 0:
                break
        return texts

    @cached_property
    def phrases(self) -> frozenset[Phrase]:
        return frozenset(_phrases([word for text in self.texts for word in words(text)]))


class ProjectStyle:
    def __init__(self, text: str, committed: str = "", corpus: Corpus | None = None) -> None:
        self._text = text
        self._committed = committed
        self._corpus = corpus or Corpus()
        self._callees: dict[tuple[str, str], list[Callee]] = {}

    @cached_property
    def _own_words(self) -> list[str]:
        return words(self._text)

    @cached_property
    def _names(self) -> Counter[str]:
        own = self._own_words
        return Counter(word for before, word in zip(["", *own], own, strict=False) if before != ".")

    @cached_property
    def _phrases(self) -> Counter[Phrase]:
        return Counter(_phrases(self._own_words))

    @cached_property
    def _history(self) -> str:
        return _joined(words(self._committed))

    @cached_property
    def is_python_3(self) -> bool:
        """Whether anything shows that the file is meant for Python 3: its own text, or code that compiles."""
        return bool(_PYTHON_3.search(self._text) or self._committed_compiles() or any(self._corpus.texts))

    def _committed_compiles(self) -> bool:
        return bool(self._committed.strip()) and Grammar().file_error(self._committed) is None

    def is_defined(self, name: str, broken: Sequence[str]) -> bool:
        """Whether the file has the name anywhere but among the broken statement's own words."""
        return name in _ALWAYS_DEFINED or self._names[name] > broken.count(name)

    def was_committed(self, repair: Sequence[str], broken: Sequence[str]) -> bool:
        """Whether the last commit has these tokens in a row, unless they are just a part of the broken text."""
        phrase = _joined(repair)
        return len(repair) > 3 and phrase in self._history and phrase not in _joined(broken[:-1])

    def familiarity(self, repair: Sequence[str], broken: Sequence[str], *, bad_quotes: bool = False) -> float:
        """How much a candidate gains in phrases that the project uses elsewhere, less those that it breaks up.

        With `bad_quotes`, strings and code were swapped in the broken text, so its phrases do not count.
        """
        old, new = Counter(_phrases(broken)), Counter(_phrases(repair))

        def weight(phrases: Iterable[Phrase]) -> float:
            known = (
                phrase for phrase in phrases if self._phrases[phrase] > old[phrase] or phrase in self._corpus.phrases
            )
            return min(sum(map(_weight, known)), 3.5)

        return weight(new - old) - weight(() if bad_quotes else old - new)

    def callees(self, owner: str, name: str) -> list[Callee]:
        """What `owner.name`, or a bare `name`, may be; nothing if that is not known."""
        if (owner, name) not in self._callees:
            found = defined_callees(self._text, name, bool(owner))
            standard = standard_callee(owner, name)
            if not found and (owner or not standard):
                found = [callee for text in self._corpus.texts for callee in defined_callees(text, name, bool(owner))]
            if standard and not (found and owner in ("", "self", "cls")):
                found = [standard] if standard.certain else [*found, standard]
            self._callees[owner, name] = found
        return self._callees[owner, name]


def _phrases(sequence: Sequence[str]) -> Iterator[Phrase]:
    for order in _ORDERS:
        yield from zip(*(sequence[skip:] for skip in range(order)), strict=False)


def _weight(phrase: Phrase) -> float:
    """Punctuation and keywords are the same everywhere; only names and strings are evidence."""
    distinctive = sum(word[-1] in "\"'" or (bool(_NAME.match(word)) and not keyword.iskeyword(word)) for word in phrase)
    return 0.0 if not distinctive else 0.25 if distinctive == 1 else 0.6


def _joined(sequence: Sequence[str]) -> str:
    return "\0" + "\0".join(sequence) + "\0"
