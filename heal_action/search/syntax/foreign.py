"""Text that does not compile and is still no typo: syntax of a newer Python, and a template's placeholders."""

import re

from heal_action.search.syntax.tokens import tokenize

Version = tuple[int, int]

_NEWER = (
    ((3, 10), "a `match` statement", r"^\s*match\s+[^\s=].*:\s*(?:#.*)?$"),
    ((3, 11), "`except*`", r"^\s*except\s*\*"),
    ((3, 12), "type parameters", r"^\s*(?:async\s+)?(?:def|class)\s+\w+\s*\[(?:.*\]\s*[(:]|\s*$)"),
    ((3, 12), "a `type` statement", r"^\s*type\s+\w+\s*(?:\[.*\]\s*)?=[^=]"),
    ((3, 12), "a line break inside an f-string", r"""(?:^|[\s=(\[,])f(["'])(?:(?!\1).)*\{(?:(?!\1)[^}])*$"""),
    ((3, 14), "a template string", r"""(?:^|[=(\[{,:]|\breturn|\byield)\s*(?i:rt|tr?)(?:"[^"]*"|'[^']*')"""),
    ((3, 15), "a lazy import", r"^\s*lazy\s+(?:import|from)\s"),
    ((3, 15), "unpacking in a comprehension", r"[(\[{]\s*\*\*?[\w.]+(?:\([^()]*\)|\[[^][]*\])*\s+(?:async\s+)?for\s"),
)
# Jinja and its relatives; `string.Template` and Mako; ERB; `%` formatting; Autoconf and CMake.
_PLACEHOLDER = re.compile(
    r"\{\{-? *[^\W\d][\w.]*(?: *[|(\[][^{}\n]*)? *-?\}\}|\{%.*?%\}|\$\{[^{}\n]+\}|<%.*?%>|%\(\w+\)[sdr]\b|@[A-Z_]+@"
)


def newer_feature(code: str, version: Version) -> tuple[str, Version] | None:
    """What `code` uses that Python `version` does not have yet, and the version that brought it."""
    if "\n" in code.strip():
        code = " ".join(code.split())
    used = ((name, since) for since, name, pattern in _NEWER if version < since and re.search(pattern, code))
    return next(used, None)


def placeholder(text: str) -> re.Match[str] | None:
    """The first one outside strings and comments."""
    found = list(_PLACEHOLDER.finditer(text))
    tokens = tokenize(text) if found else []
    if any(token.kind == "unclosed" for token in tokens):
        return None  # A lost quote makes strings look like code.
    symbols = {token.start for token in tokens if token.kind == "symbol"}
    return next((match for match in found if match.start() in symbols), None)
