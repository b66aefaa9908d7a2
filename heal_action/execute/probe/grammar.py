"""Says which texts this Python accepts, for when it is newer than heal's own."""

from .compiler import error_in

_ONLY_PARSE = 0x400


def answer(question: "tuple[list[str], bool]") -> "list[bool]":
    """With the flag set they are compiled; without, only parsed, since a lone `return` parses."""
    texts, whole = question
    return [not error_in(text, 0 if whole else _ONLY_PARSE) for text in texts]
