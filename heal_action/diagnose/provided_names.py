"""Names that a file may use without binding them, though a linter does not know them."""

import re

from heal_action.core.memo import memoize
from heal_action.execute.session import Session
from heal_action.project.source import Source

_MODULE = r"(?:builtins|__builtins?__)"


@memoize
def is_provided(session: Session, name: str) -> bool:
    """Whether it is built into the project's Python, or the project puts it into `builtins`."""
    return name in _built_in(session) or _is_installed(session, name)


@memoize
def _built_in(session: Session) -> list[str]:
    names: list[str] = session.interpreter.ask("builtin_names", None, isolated=True)
    return names


@memoize
def _using_builtins(session: Session) -> list[Source]:
    return list(session.project.mentioning("builtins", "__builtins__"))


def _is_installed(session: Session, name: str) -> bool:
    project = session.project
    if name == "_":
        installs = r"gettext\.install\(|translation\(.*\)\.install\("
        if any(re.search(installs, source.text) for source in project.mentioning("gettext")):
            return True
    mentioning = (source for source in _using_builtins(session) if name in source.text)
    return any(_installs(source, r"\w+") and _installs(source, re.escape(name)) for source in mentioning)


@memoize
def _installs(source: Source, word: str) -> bool:
    """`word` is a pattern, so one search can clear a file for all names."""
    module = "(?:{})".format("|".join([_MODULE, *re.findall(r"import builtins as (\w+)", source.text)]))
    table = rf"(?:{module}(?:\.__dict__)?|vars\({module}\))"
    forms = (
        rf"{module}\.{word} *(?::[^=\n]+)?=(?!=)",
        rf"setattr\(\s*{module},\s*['\"]{word}['\"]",
        rf"{table}\[['\"]{word}['\"]\] *=(?!=)",
        rf"{table}\.(?:update|setdefault)\([^)]*\b{word}\b",
    )
    return bool(re.search(rf"(?m)^[^#\n]*?(?<![\w.])(?:\w+\.)?(?:{'|'.join(forms)})", source.text))
