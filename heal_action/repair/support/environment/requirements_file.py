"""Reads a requirements file as pip does, however it was saved."""

import codecs
import re
from collections.abc import Iterator

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_INCLUDE = re.compile(r"(?:-r|--requirement)[ \t=]*(.+)")
_INDEX_OPTION = re.compile(r"(--no-index)$|(-i|-f|--index-url|--extra-index-url|--find-links)[ \t=]*(.+)")


def wide_encoding(data: bytes) -> str:
    """Windows PowerShell writes UTF-16 for `pip freeze > requirements.txt`."""
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), "")


def lines(data: bytes) -> Iterator[str]:
    """Joined where they are continued, and without comments."""
    text = data.decode(wide_encoding(data) or "utf-8-sig", errors="replace")
    uncommented = "\n".join(re.sub(r"(^|\s)#.*", "", line) for line in text.splitlines())
    return filter(None, map(str.strip, uncommented.replace("\\\n", " ").splitlines()))


def included(line: str) -> str:
    found = _INCLUDE.match(line)
    return found[1].strip("'\"").replace("\\", "/") if found else ""


def index_option(line: str) -> list[str]:
    """The words of an option that says where packages come from."""
    found = _INDEX_OPTION.match(line)
    return [word.strip("'\"") for word in found.groups() if word] if found else []


def requirement(line: str) -> str:
    """Without its hashes. One that is only an address goes by its `#egg=` name."""
    if egg := re.search(r"#egg=([\w.-]+)", line):
        return egg[1]
    return "" if line.startswith("-") else re.split(r"\s+--", line)[0]
