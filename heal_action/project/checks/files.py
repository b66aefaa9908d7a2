"""The readers' only view of the repository, so that all that a plan depends on is known."""

import posixpath
from collections.abc import Callable
from glob import glob
from pathlib import Path
from typing import Any

from heal_action.project.config_files import read_text
from heal_action.project.files import digest


class Files:
    """Paths are relative to `top`. Nothing outside it is read."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.fingerprints: dict[str, str] = {}
        self._parsed: dict[tuple[str, object], Any] = {}

    def find(self, folder: str, *patterns: str) -> list[str]:
        """The files that match; or the folders, for a pattern that ends in a slash."""
        return [path for pattern in patterns for path in self._note(f"find:{folder}\0{pattern}").splitlines()]

    def text(self, path: str) -> str:
        """Empty if there is no such file. Raises `MalformedError`."""
        return read_text(self.top / path).replace("\r\n", "\n") if self._note(f"read:{path}") else ""

    def parsed(self, path: str, parse: Callable[[str, str], Any]) -> Any:
        if (path, parse) not in self._parsed:
            text = self.text(path)
            self._parsed[path, parse] = parse(text, path) if text else {}
        return self._parsed[path, parse]

    def still_have(self, fingerprints: dict[str, str]) -> bool:
        return all(self._note(key) == value for key, value in fingerprints.items())

    def _note(self, key: str) -> str:
        if key not in self.fingerprints:
            try:
                self.fingerprints[key] = self._fingerprint(*key.split(":", 1))
            except (OSError, ValueError):
                self.fingerprints[key] = ""
        return self.fingerprints[key]

    def _fingerprint(self, action: str, subject: str) -> str:
        name, _, pattern = subject.partition("\0")
        path = self.top / name
        if not path.resolve().is_relative_to(self.top.resolve()):
            return ""
        if action == "read":
            return digest(path.read_bytes()) if path.is_file() else ""
        found = [each for each in glob(pattern, root_dir=path) if pattern.endswith("/") or (path / each).is_file()]
        return "\n".join(sorted(posixpath.normpath(f"{name}/{each}") for each in found))
