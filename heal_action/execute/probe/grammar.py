"""Says which texts this Python accepts, for when it is newer than heal's own."""

import _warnings

_ONLY_PARSE = 0x400


def answer(question: "tuple[list[str], bool]") -> "list[bool]":
    """With the flag set they are compiled; without, only parsed, since a lone `return` parses."""
    texts, whole = question
    _warnings.filters.insert(0, ("ignore", None, Warning, None, 0))
    return [_accepts(text, 0 if whole else _ONLY_PARSE) for text in texts]


def _accepts(text: str, flags: int) -> bool:
    try:
        compile(text, "<heal>", "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
