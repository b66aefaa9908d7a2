"""Adds to a YAML file's text, and leaves every other byte as it was."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from heal_action.core.errors import HealError
from heal_action.project.config_files import MalformedError, parse_yaml


class LayoutError(Exception):
    """The edit would change something else too, as through an anchor."""


class Document:
    def __init__(self, file: Path, default: str = "") -> None:
        try:
            text = file.read_bytes().decode() if file.exists() else ""
        except UnicodeError:
            raise HealError(f"{file.name} is not UTF-8. Save it as UTF-8.") from None
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.text = text + self._newline * (text[-1:] not in ("", "\n"))
        if not parse_yaml(self.text, file.name):
            self.text += default.replace("\n", self._newline)

    @property
    def data(self) -> Any:
        """A copy in which aliases share nothing."""
        return json.loads(json.dumps(parse_yaml(self.text), default=str))

    def append(self, keys: Sequence[str], item: str) -> None:
        """Adds `item`, written with its dash, at the end of a list."""
        expected, (key, node) = self.data, self._entry(keys)
        parent = _descend(expected, keys[:-1])
        parent[keys[-1]] = [*(parent[keys[-1]] or []), *parse_yaml(item)]
        text, start, end = self.text, node.start_mark.index, node.end_mark.index
        if not node.value:
            text = text[:start].rstrip(" ") + text[end:]
            at, column = text.index("\n", key.end_mark.index) + 1, key.start_mark.column + 2
        elif not isinstance(node, yaml.SequenceNode):
            raise LayoutError
        elif node.flow_style:
            word, at = item.removeprefix("- ").strip(), node.value[-1].end_mark.index
            self._accept(f"{text[:at]}, {word}{text[at:]}", expected)
            return
        else:
            dashes = (token.start_mark for token in yaml.scan(text) if isinstance(token, yaml.BlockEntryToken))
            column = next(mark.column for mark in dashes if mark.index >= start - 1)
            # The list's end lies past the comments that introduce what follows it.
            lines = text[: text.rfind("\n", 0, end) + 1].splitlines(keepends=True)
            while re.match(rf"\s*$| {{0,{column}}}#", lines[-1]):
                lines.pop()
            at = len("".join(lines))
        self._accept(text[:at] + self._lines(item, column) + text[at:], expected)

    def set(self, keys: Sequence[str], value: str, *, before: str = "") -> None:
        """Replaces a value on its line, or adds the key: before the key `before`, or else first."""
        expected, text = self.data, self.text
        entry = f"{keys[-1]}:{value if value.startswith(chr(10)) else ' ' + value}"
        _descend(expected, keys[:-1]).update(parse_yaml(entry))
        parent = self._entry(keys[:-1])[1]
        if not isinstance(parent, yaml.MappingNode):
            raise LayoutError
        entries = {key.value: (key, node) for key, node in parent.value}
        if keys[-1] in entries:
            node = entries[keys[-1]][1]
            edited = text[: node.start_mark.index] + value + text[node.end_mark.index :]
        elif parent.flow_style:
            at = text.index("{", parent.start_mark.index) + 1
            edited = text[:at] + entry + ", " * bool(entries) + text[at:]
        else:
            mark = entries.get(before, parent.value[0])[0].start_mark
            at = mark.index - mark.column
            edited = text[:at] + self._lines(entry, mark.column) + text[at:]
        self._accept(edited, expected)

    def _entry(self, keys: Sequence[str]) -> tuple[Any, Any]:
        key, node = None, yaml.compose(self.text, yaml.SafeLoader)
        for name in keys:
            pairs = node.value if isinstance(node, yaml.MappingNode) else ()
            if not (found := [pair for pair in pairs if pair[0].value == name]):
                raise LayoutError
            key, node = found[-1]
        return key, node

    def _lines(self, text: str, column: int) -> str:
        return indent(text.rstrip("\n") + "\n", " " * column).replace("\n", self._newline)

    def _accept(self, text: str, expected: Any) -> None:
        try:
            if json.loads(json.dumps(parse_yaml(text), default=str)) != expected:
                raise LayoutError
        except MalformedError:
            raise LayoutError from None
        self.text = text


def _descend(data: Any, keys: Sequence[str]) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    if not isinstance(data, dict):
        raise LayoutError
    return data
