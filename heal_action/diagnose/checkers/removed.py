"""Uses of names that the project's Python has removed from its standard library."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose.checkers import Check
from heal_action.diagnose.removals import python
from heal_action.execute.session import Session
from heal_action.project.source import Source, words_in

_NAMES = frozenset(
    name
    for name in (*(rule.name for rule in (*python.PYTHON_3, *python.PYTHON_2)), *python.ADVICE)
    # ruff finds undefined built-ins, and `pkg_resources` is a dependency.
    if not name.startswith(("builtins.", "pkg_resources"))
)
_ENDINGS = frozenset(".".join(name.split(".")[-2:]) for name in _NAMES)
_LAST_WORDS = frozenset(name.rpartition(".")[2].encode() for name in _NAMES)
_DOTTED = [(ending.partition(".")[2].encode(), ending) for ending in _ENDINGS if "." in ending]
_MODULES = frozenset(name.partition(".")[0] for name in _NAMES)
_FROM_IMPORT = re.compile(r"from +([\w.]+) +import +(\([^)]*|.*)")


def _may_use_removed_name(text: str) -> bool:
    """A quick test of the text, so that most files need not be parsed."""
    if not (words := _LAST_WORDS.intersection(words_in(text.encode()))):
        return False
    if any(re.search(rf"{ending}\b", text) for member, ending in _DOTTED if member in words):
        return True
    if not _MODULES.isdisjoint(re.findall(r"import (\w+) as ", text)):
        return True
    imported = {word for line in re.findall(r"(?m)^[ \t]*import ([\w., ]+)", text) for word in re.findall(r"\w+", line)}
    for module, names in _FROM_IMPORT.findall(text):
        imported.add(module.partition(".")[0])
        imported.update(f"{module.rpartition('.')[2]}.{name}" for name in re.findall(r"\w+", names))
    return not imported.isdisjoint(_ENDINGS)


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    if candidates := [
        source for source in sources if source.path.endswith(".py") and _may_use_removed_name(source.text)
    ]:
        from heal_action.diagnose.removals.static import findings

        yield from findings(session, candidates, _NAMES)


CHECK = Check("removed", ("drift",), _run)
