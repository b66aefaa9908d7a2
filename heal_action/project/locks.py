"""The versions that a lock file or a file of constraints holds."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from heal_action.project.config_files import MalformedError, decode, lookup, parse_toml
from heal_action.project.dependencies import normalised
from heal_action.project.source import Source

LOCK = re.compile(r"(^|/)((uv|poetry|pdm|Pipfile)\.lock|pylock[^/]*\.toml|[^/]*constraints[^/]*\.txt)$")


def versions(source: Source | None) -> dict[str, set[str]]:
    """By distribution. A lock may have a version for each Python. One that cannot be read has none."""
    found = defaultdict(set)
    with suppress(MalformedError, ValueError):
        for name, version in _entries(source.path, decode(source.data)) if source else ():
            if isinstance(name, str) and isinstance(version, str):
                found[normalised(name)].add(version.removeprefix("=="))
    return dict(found)


def _entries(path: str, text: str) -> list[tuple[Any, Any]]:
    if path.endswith(".txt"):
        return re.findall(r"(?m)^([\w.-]+) *== *([\w.!+]+)", text)
    if path.endswith("Pipfile.lock"):
        groups = (lookup(json.loads(text), (group,), dict) for group in ("default", "develop"))
        return [(name, lookup(entry, ("version",), str) or None) for group in groups for name, entry in group.items()]
    document = parse_toml(text)
    tables = [*lookup(document, ("package",), list), *lookup(document, ("packages",), list)]
    return [(table.get("name"), table.get("version")) for table in tables if isinstance(table, dict)]
