"""What the author wrote about the code at a mutant: a docstring, a comment, a changelog, a commit message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import is_docstring, line_range
from heal_action.project.project import Project
from heal_action.search.lookups import function_at
from heal_action.search.mutant import Mutant, parts, quoted
from heal_action.search.suspect_change import SuspectChange

MAX_COMMENT_DISTANCE = 3
_REFACTORING = re.compile(r"refactor|tid(y|ie)|clean|simplif|renam|reformat|reorgani|restructur|no (\w+ )?change", re.I)
_DECISION = re.compile(r"\b(now|no longer|any ?more|instead|deliberate\w*|intentional\w*|on purpose|as of)\b", re.I)
_REQUIREMENT = re.compile(r"\b(required?|requires|must|mandatory|no longer|now (takes|expects|raises|needs))\b", re.I)
_COMMON = parts(
    "the and for not def self test tests return none true false else with from this that now are add get set new "
    "init main src util utils core base value values data change changes update updates fix fixes use make work code"
)


class AuthorNote(NamedTuple):
    where: str
    text: str
    is_specific: bool
    """It is about this very line, or announces a decision. Otherwise it may only describe the function."""

    @property
    def states_a_requirement(self) -> bool:
        """If so, a caller's crash may be what the author wants."""
        return bool(_REQUIREMENT.search(self.text))

    def __str__(self) -> str:
        return f"{self.where} says {quoted(self.text)}"


def author_notes(project: Project, change: SuspectChange, mutant: Mutant) -> Iterator[AuthorNote]:
    source, old = project.source(mutant.path), change.before.get(mutant.path)
    restores = mutant.kind == "revert" and mutant.edits[0].start == mutant.edits[0].end
    function = (function_at(source, mutant.line - 1) if restores else None) or function_at(source, mutant.line)
    topic = _stems(" ".join([source.line(mutant.line) * (not restores), *(edit.text for edit in mutant.edits)]))
    for line in line_range(function) if function else (mutant.line - 1, mutant.line):
        statement, code = scopes_of(source).statements.get(line), source.line(line)
        is_comment = "# " in code and abs(line - mutant.line) <= MAX_COMMENT_DISTANCE
        text = code.rpartition("# ")[2].strip().strip("\"'")
        if (is_comment or (statement and is_docstring(statement))) and text and old and text not in old.text:
            yield AuthorNote(f"{mutant.path}:{line}", text, bool(_DECISION.search(text) or topic & _stems(text)))
    # A commit message names the functions that it touches, whatever it does to them.
    named = _stems(function.name if function else "")
    documents = [(where, text, topic | named) for where, text in change.prose.items()]
    for where, document, subject in (*documents, ("the commit message", change.messages, topic)):
        for text in document.splitlines():
            decides = _DECISION.search(text) and named & _stems(text)
            if (decides or subject & _stems(text)) and not _REFACTORING.search(text):
                yield AuthorNote(where, text.strip(" -*#"), is_specific=True)


def _stems(text: str) -> set[str]:
    distinctive = (word for word in parts(text) - _COMMON if len(word) > 2 - word[0].isdigit())
    return {word[:5] if len(word) > 5 else word.removesuffix("s") for word in distinctive}
