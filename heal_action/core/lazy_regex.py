"""Compiling the patterns that a healthy commit never uses would take a twentieth of its time."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return value


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, on the first use of a method. The functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Lazy(pattern, flags))
