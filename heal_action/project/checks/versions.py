"""Finds the release of a tool that a project pins."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from heal_action.project.checks.files import Files
from heal_action.project.checks.steps import Step

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_LISTS = ("pyproject.toml", "*requirements*.txt", "requirements/*.txt", "setup.cfg")
_RELEASE = r"(\d[\w.!+]*+)(?!\*)"


def version_of(files: Files, package: str, step: Step, installed: Iterable[str]) -> str:
    """The step's own requirements decide, then what its job installed, then the nearest lock file or pin."""
    name = re.sub(r"[-_]", "[-_]", package)
    pin = rf"""(?:^|["'])\s*{name}(?:\[.*?\])?\s*(?:\(?===?\s*|= ["']=*){_RELEASE}"""
    locked = rf'^name = "{name}"\nversion = "{_RELEASE}"'
    for pattern, text in _places(files, step, installed, pin, locked):
        if found := re.search(pattern, text, re.M | re.I):
            return found[1]
    return ""


def _places(files: Files, step: Step, installed: Iterable[str], pin: str, locked: str) -> Iterator[tuple[str, str]]:
    for requirement in (*step.requirements, *(() if step.isolated else installed)):
        listed = re.fullmatch(r"-[rc]\s*(.+)", requirement)
        yield pin, files.text(step.path(listed[1])) if listed else requirement
    folder = step.folder
    while not step.isolated:
        yield from ((locked, files.text(path)) for path in files.find(folder, *_LOCKS))
        yield from ((pin, files.text(path)) for path in files.find(folder, *_LISTS))
        if folder == ".":
            break
        folder = posixpath.dirname(folder) or "."
