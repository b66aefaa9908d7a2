"""What the author wrote about the code at a guess: a docstring, a comment, a changelog, a commit message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.project.project import Project
from heal_action.search.mutant import Guess, parts, quoted
from heal_action.search.outline import is_docstring, lines_of, outline
from heal_action.search.suspect_change import Change

COMMENT_REACH = 3
_TIDYING = re.compile(r"refactor|tid(y|ie)|clean|simplif|renam|reformat|reorgani|restructur|no (\w+ )?change", re.I)
_DECIDES = re.compile(r"\b(now|no longer|any ?more|instead|deliberate\w*|intentional\w*|on purpose|as of)\b", re.I)
_DEMANDS = re.compile(r"\b(required?|requires|must|mandatory|no longer|now (takes|expects|raises|needs))\b", re.I)
_COMMON = parts(
    "the and for not def self test tests return none true false else with from this that now are add get set new "
    "init main src util utils core base value values data change changes update updates fix fixes use make work code"
)


class Remark(NamedTuple):
    where: str
    text: str
    is_pointed: bool
    """It is about this very line, or announces a decision. Otherwise it may only describe the function."""

    @property
    def makes_a_demand(self) -> bool:
        """Of callers, so that a crash may be what the author wants."""
        return bool(_DEMANDS.search(self.text))

    def __str__(self) -> str:
        return f"{self.where} says {quoted(self.text)}"


def remarks(project: Project, change: Change, guess: Guess) -> Iterator[Remark]:
    source, old = project.source(guess.path), change.before.get(guess.path)
    file, restores = outline(source), guess.kind == "reversal" and guess.edits[0].start == guess.edits[0].end
    function = (file.function_at(guess.line - 1) if restores else None) or file.function_at(guess.line)
    topic = _stems(" ".join([source.line(guess.line) * (not restores), *(edit.text for edit in guess.edits)]))
    for line in lines_of(function) if function else (guess.line - 1, guess.line):
        statement, code = file.statements.get(line), source.line(line)
        is_comment = "# " in code and abs(line - guess.line) <= COMMENT_REACH
        text = code.rpartition("# ")[2].strip().strip("\"'")
        if (is_comment or (statement and is_docstring(statement))) and text and old and text not in old.text:
            yield Remark(f"{guess.path}:{line}", text, bool(_DECIDES.search(text) or topic & _stems(text)))
    # A commit message names the functions that it touches, whatever it does to them.
    named = _stems(function.name if function else "")
    documents = [(where, text, topic | named) for where, text in change.prose.items()]
    for where, document, subject in (*documents, ("the commit message", change.messages, topic)):
        for text in document.splitlines():
            decides = _DECIDES.search(text) and named & _stems(text)
            if (decides or subject & _stems(text)) and not _TIDYING.search(text):
                yield Remark(where, text.strip(" -*#"), is_pointed=True)


def _stems(text: str) -> set[str]:
    telling = (word for word in parts(text) - _COMMON if len(word) > 2 - word[0].isdigit())
    return {word[:5] if len(word) > 5 else word.removesuffix("s") for word in telling}
