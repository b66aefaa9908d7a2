"""Path patterns, as the settings write them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the file or a folder above it. `*` crosses folders; a bare name matches at any depth."""
    for pattern in patterns:
        stem = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
        forms = {stem.lstrip("/"), stem.replace("**/", "").lstrip("/")} | (set() if "/" in stem else {f"*/{stem}"})
        if stem == "." or any(fnmatchcase(path, form) or fnmatchcase(path, f"{form}/*") for form in forms):
            return True
    return False
