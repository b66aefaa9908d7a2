"""Compiles sources without running them. `ast.parse` alone would pass a stray `return` or `break`."""

import _warnings

_warnings.filters.insert(0, ("ignore", None, Warning, None, 0))


def answer(sources: "list[bytes]") -> "list[tuple[str, str, int, int] | None]":
    """For each source: None, or the error's class, message, line and column."""
    return [error_in(source) for source in sources]


def error_in(source: "str | bytes", flags: int = 0) -> "tuple[str, str, int, int] | None":
    try:
        # A name that no file has, or the message would be worked out from that file's text.
        compile(source, "<heal>", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        return type(error).__name__, error.msg, error.lineno or 1, max((error.offset or 1) - 1, 0)
    except (RecursionError, MemoryError):
        return "RecursionError", "too deeply nested to compile", 1, 0
    except ValueError as error:
        return "SyntaxError", str(error), 1, 0
    return None
