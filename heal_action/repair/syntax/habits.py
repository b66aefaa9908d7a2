"""What the project's own code says is natural: its names, phrases and signatures, and the last committed text."""

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from heal_action.repair.syntax.signatures import Signature, defined_signatures, standard_signature
from heal_action.repair.syntax.tokens import words

MAX_CORPUS = 400_000
"""Characters of the project's other code that are read."""
_ALWAYS_DEFINED = frozenset(dir(builtins))
_NAME = re.compile(r"[^\W\d]\w*")
_ORDERS = (2, 3, 4)

Phrase = tuple[str, ...]


class Habits:
    def __init__(self, text: str, committed: str = "", others: Callable[[], Iterable[str]] = tuple) -> None:
        self._text = text
        self._committed = committed
        self._others = others
        self._signatures: dict[tuple[str, str], list[Signature]] = {}

    @cached_property
    def _corpus(self) -> list[str]:
        texts, room = [self._text], MAX_CORPUS
        for other in self._others():
            texts.append(other[:room])
            if (room := room - len(other)) <= 0:
                break
        return texts

    @cached_property
    def _own_words(self) -> list[str]:
        return words(self._text)

    @cached_property
    def _names(self) -> Counter[str]:
        own = self._own_words
        return Counter(word for before, word in zip(["", *own], own, strict=False) if before != ".")

    @cached_property
    def _phrases(self) -> Counter[Phrase]:
        return Counter(_phrases([*self._own_words, *(word for text in self._corpus[1:] for word in words(text))]))

    @cached_property
    def _history(self) -> str:
        return _joined(words(self._committed))

    def is_defined(self, name: str, broken: Sequence[str]) -> bool:
        """Whether the file has the name anywhere but among the broken statement's own words."""
        return name in _ALWAYS_DEFINED or self._names[name] > broken.count(name)

    def was_committed(self, mended: Sequence[str], broken: Sequence[str]) -> bool:
        """A reading that is only a part of the broken text proves nothing by being found."""
        phrase = _joined(mended)
        return len(mended) > 3 and phrase in self._history and phrase not in _joined(broken[:-1])

    def familiarity(self, mended: Sequence[str], broken: Sequence[str]) -> float:
        """How much a reading gains in phrases that the project uses elsewhere, less those that it breaks up."""
        old, new = Counter(_phrases(broken)), Counter(_phrases(mended))
        gained = [phrase for phrase in new - old if self._phrases[phrase] > old[phrase]]
        lost = [phrase for phrase in old - new if self._phrases[phrase] > old[phrase]]
        return min(sum(map(_weight, gained)), 3.5) - min(sum(map(_weight, lost)), 3.5)

    def signatures(self, owner: str, name: str) -> list[Signature]:
        """What `owner.name`, or a bare `name`, may be; nothing if that is not known."""
        if (owner, name) not in self._signatures:
            found = defined_signatures(self._text, name, bool(owner))
            standard = standard_signature(owner, name)
            if not found and (owner or not standard):
                found = [each for text in self._corpus[1:] for each in defined_signatures(text, name, bool(owner))]
            if standard and not (found and owner in ("", "self", "cls")):
                found = [standard] if standard.certain else [*found, standard]
            self._signatures[owner, name] = found
        return self._signatures[owner, name]


def _phrases(sequence: Sequence[str]) -> Iterator[Phrase]:
    for order in _ORDERS:
        yield from zip(*(sequence[skip:] for skip in range(order)), strict=False)


def _weight(phrase: Phrase) -> float:
    """Punctuation and keywords are the same everywhere; names and strings tell."""
    telling = sum(word[-1] in "\"'" or (bool(_NAME.match(word)) and not keyword.iskeyword(word)) for word in phrase)
    return 0.0 if not telling else 0.25 if telling == 1 else 0.6


def _joined(sequence: Sequence[str]) -> str:
    return "\0" + "\0".join(sequence) + "\0"
