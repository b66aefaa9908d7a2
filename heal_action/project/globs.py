"""Path patterns, as the settings write them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the file or a folder above it. `*` crosses folders; a bare name matches at any depth."""
    for pattern in patterns:
        if any(fnmatchcase(path, form) or fnmatchcase(path, f"{form}/*") for form in _forms(pattern)):
            return True
    return False


def _forms(pattern: str) -> set[str]:
    stem = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
    if stem == ".":
        return {"*"}
    return {stem.lstrip("/"), stem.replace("**/", "").lstrip("/")} | (set() if "/" in stem else {f"*/{stem}"})


def inside(folder: str, pattern: str) -> list[str]:
    """The patterns that match the same files, for paths that start at `folder`, which ends in a slash."""
    if matches(folder.rstrip("/"), [pattern]):
        return ["."]
    forms = _forms(pattern)
    cuts = [(form, at) for form in forms for at in range(1, len(form) + 1) if fnmatchcase(folder, form[:at])]
    # A star that ends the folder's share may go on matching.
    return sorted({f"/{rest}" for form, at in cuts if (rest := form[at - (form[at - 1] == "*") :])})
