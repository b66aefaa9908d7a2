"""Reads TOML, INI and YAML. The parsers are imported late, since most runs need at most one.

`read_toml` takes a path, and gives an empty table if there is no such file. `parse_*` takes text, and the file's name
for the error message. Both raise `MalformedError`.
"""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from heal_action.core.errors import HealError

ROOT_MARKERS = ("heal.toml", "pyproject.toml", "setup.py", "setup.cfg")
_WIDE_ENCODINGS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


class MalformedError(HealError):
    """A configuration file cannot be read, decoded or parsed."""


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path, errors="strict"), path.name) if path.is_file() else {}


def parse_toml(text: str, name: str = "The file") -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise _invalid(name, "TOML", error) from None


def parse_ini(text: str, name: str = "The file") -> dict[str, dict[str, str]]:
    """The options by section. Values are as written: `%` is not expanded, and a comment after one is part of it."""
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text.removeprefix("\ufeff"), name)
    except configparser.Error as error:
        raise _invalid(name, "INI", error) from None
    return {section: dict(parser[section]) for section in parser.sections()}


def parse_yaml(text: str, name: str = "The file") -> Any:
    """Every scalar is a string, so that a workflow's `on` is not `True` and Python `3.10` is not `3.1`."""
    import yaml

    loader = yaml.SafeLoader
    only_merge_keys = {"yaml_implicit_resolvers": {"<": loader.yaml_implicit_resolvers["<"]}}
    try:
        return yaml.load(text, type("TextLoader", (loader,), only_merge_keys)) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise _invalid(name, "YAML", error) from None


def lookup(document: Any, keys: Iterable[str], kind: type) -> Any:
    """The value under nested `keys`; an empty `kind` if it is absent or of another type."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, kind) else kind()


def read_text(path: Path, errors: str = "replace") -> str:
    try:
        return decode(path.read_bytes(), errors)
    except UnicodeError:
        raise MalformedError(f"{path.name} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise MalformedError(f"{path.name} cannot be read: {error.strerror}. Check its permissions.") from None


def decode(data: bytes, errors: str = "replace") -> str:
    return data.decode(wide_encoding(data) or "utf-8-sig", errors)


def wide_encoding(data: bytes) -> str:
    """UTF-16 or UTF-32, if a byte order mark says so. Windows PowerShell writes UTF-16 for `>`."""
    return next((encoding for encoding, marks in _WIDE_ENCODINGS.items() if data.startswith(marks)), "")


def _invalid(name: str, language: str, error: Exception) -> MalformedError:
    return MalformedError(f"{name} is not valid {language}: {' '.join(str(error).split())}. Correct it and run again.")
