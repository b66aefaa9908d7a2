"""Reads a library's own advice, such as "`old` was removed, use `new`", from an error or a warning."""

import re

from msgspec import Struct

MAX_QUOTE_LENGTH = 200

_NAME = r"""[`'"]*\.?([A-Za-z_][\w.]*\w|[A-Za-z])(?:\((?:\.\.\.)?\))?[`'"]*"""
_FILLER = r"(?:(?:the|builtin|built-in|new|function|method|class|attribute|property|keyword|argument|parameter) )*"
_ENDS = r"(?= instead| by itself| directly| in |\s*[.,;)]?\s*$|[.,;)]\s| (?:function|method|class|module|namespace))"
_PHRASES = (
    r"use|using|call|renamed(?: to| as)?|replaced? (?:it )?(?:by|with)|in favou?r of|moved (?:in)?to|superseded by"
    r"|(?:now|still) (?:available|lives|found) (?:as|in|at|from)|import(?:ed)? (?:\S+ )?from"
)
_RECOMMENDATION = re.compile(rf"\b(?:{_PHRASES}):? {_FILLER}{_NAME}{_ENDS}", re.IGNORECASE | re.MULTILINE)
_OUTDATED = re.compile(
    r"""\b(\w+)(?=(?:\(\))?[`'"]* (?:\w+ )?"""
    r"(?:is|was|has been|will be) (?:deprecated|removed|renamed|replaced|no longer))"
)
_RENAMED_OPTION = re.compile(r"Invalid frequency: (\w+).*Did you mean (\w+)\?", re.DOTALL)
_WRITTEN_AS_CODE = re.compile(r"""(?<=[`'"])\w+|\b\w+(?=\.\w)""")
_MODULE_ALIASES = {"np": "numpy", "pd": "pandas"}


class Hint(Struct, frozen=True, kw_only=True):
    """What a message says. None of it has been checked against the library."""

    quote: str
    """The message on one line, to show to the user."""
    new_names: tuple[str, ...]
    """The names that it recommends, in order. A replacement that needs arguments or more words is left out."""
    old_names: frozenset[str]
    """The one or two words before each "is deprecated", "was removed" and the like. Match them against the code."""
    subjects: frozenset[str]
    """All the words before its first recommendation. What it complains of is among them."""
    code_words: frozenset[str]
    """The words that it writes as code: quoted, or before a dot."""
    mentions_builtin: bool


def read_hint(message: str) -> Hint:
    recommendations = list(_RECOMMENDATION.finditer(message))
    subjects = frozenset(re.findall(r"\w+", message[: recommendations[0].start(1) if recommendations else None]))
    if option := _RENAMED_OPTION.search(message):
        old_names, new_names = frozenset([option[1]]), [option[2]]
    else:
        old_names = subjects.intersection(_OUTDATED.findall(message)) - {"deprecated", "and"}
        new_names = [_without_alias(found[1]) for found in recommendations]
    return Hint(
        quote=" ".join(message.split())[:MAX_QUOTE_LENGTH].rstrip("."),
        new_names=tuple(dict.fromkeys(new_names)),
        old_names=old_names,
        subjects=subjects,
        code_words=frozenset(_WRITTEN_AS_CODE.findall(message)),
        mentions_builtin=bool(re.search("built-?in", message)),
    )


def _without_alias(name: str) -> str:
    module, dot, rest = name.partition(".")
    return f"{_MODULE_ALIASES.get(module, module)}.{rest}" if dot else name
