"""Reads a replacement out of an error or deprecation message."""

import re

_NAME = r"""[`'"]*\.?([A-Za-z_][\w.]*\w|[A-Za-z])(?:\((?:\.\.\.)?\))?[`'"]*"""
_FILLER = r"(?:(?:the|builtin|built-in|new|function|method|class|attribute|property|keyword|argument|parameter) )*"
_ENDS = r"(?= instead| by itself| directly| in |\s*[.,;)]?\s*$|[.,;)]\s| (?:function|method|class|module|namespace))"
_PHRASES = (
    r"use|using|call|renamed(?: to| as)?|replaced? (?:it )?(?:by|with)|in favou?r of|moved (?:in)?to|superseded by"
    r"|(?:now|still) (?:available|lives|found) (?:as|in|at|from)|import(?:ed)? (?:\S+ )?from"
)
_HINT = re.compile(rf"\b(?:{_PHRASES}):? {_FILLER}{_NAME}{_ENDS}", re.IGNORECASE | re.MULTILINE)
_NICKNAMES = {"np": "numpy", "pd": "pandas"}


def replacements(message: str) -> list[str]:
    """The names that it recommends, in order. One that needs arguments or more words is not a plain replacement."""
    names = (name.partition(".") for name in _HINT.findall(message))
    return list(dict.fromkeys(_NICKNAMES.get(head, head) + dot + rest if dot else head for head, dot, rest in names))


def mentions(message: str, word: str) -> bool:
    """Whether the word is what the message complains of, not what it recommends."""
    hint = _HINT.search(message)
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", message[: hint.start(1) if hint else None]))


def headline(message: str) -> str:
    return " ".join(message.split())[:200].rstrip(".")
