"""Keeps this machine's package index out of the project's lock files."""

import re
from collections.abc import Mapping

from heal_action.core.errors import ToolError
from heal_action.project.project import Project

_ADDRESS = re.compile(r"""https?://(?:[^/\s"'@]*@)?([^/\s"']+)|registry = "(?!https?:)([^"]+)""")
_OPTION = re.compile(rb"--(index-url|extra-index-url|find-links|trusted-host) ")
_PYPI = {"pypi.org", "files.pythonhosted.org"}
_INPUTS = re.compile(r"(^|/)(pyproject\.toml|uv\.toml|setup\.(cfg|py)|[^/]*\.in)$")


def _addresses(text: str) -> set[str]:
    return {host or folder for host, folder in _ADDRESS.findall(re.sub(r"(?m)^\s*#.*", "", text))}


def refuse_others(project: Project, writes: Mapping[str, bytes | None]) -> None:
    """Raises `ToolError` if a file would gain an index that neither it nor the project names."""
    for path, content in writes.items():
        old, new = _addresses(_old(project, path).decode(errors="replace")), _addresses(str(content or b"", "latin-1"))
        declared = _addresses(project.text(*filter(_INPUTS.search, project.files)))
        replaces_an_index = old - declared - _PYPI - new
        if others := new - old - (declared - _PYPI) - (set() if replaces_an_index else _PYPI):
            raise ToolError(
                f"This machine takes packages from {min(others)}, which {path} does not name. "
                "Refresh it where the project's own index is in use."
            )


def without_local_options(project: Project, path: str, content: bytes) -> bytes:
    """pip-compile copies the machine's pip configuration into its output."""
    known = _old(project, path) + project.text(*filter(_INPUTS.search, project.files)).encode()
    kept: list[bytes] = []
    dropped = False
    for line in content.splitlines(keepends=True):
        if _OPTION.match(line) and line.split()[-1] not in known:
            dropped = True
        elif line.strip() or not dropped or (kept and _OPTION.match(kept[-1])):
            kept.append(line)
            dropped = False
    return b"".join(kept)


def _old(project: Project, path: str) -> bytes:
    file = project.root / path
    return file.read_bytes() if file.is_file() else b""
