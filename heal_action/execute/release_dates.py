"""Asks the package index which release was the newest at a given time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from http.client import HTTPException
from urllib import request

from packaging.specifiers import SpecifierSet
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from heal_action.core.memo import memoize
from heal_action.execute.releases import Release, downloads
from heal_action.execute.session import Session

SECONDS = 15
MAX_BYTES = 50_000_000
DEFAULT_INDEX = "https://pypi.org/simple"


def superseded(session: Session, installed: Release, when: datetime) -> str:
    """The version that was the newest then, if the installed one came out later. Empty if that is not known."""
    if downloads(session).obstacle(installed.name):
        return ""
    earlier = {version for version, uploaded in _uploads(session, installed.name) if uploaded <= when}
    with suppress(ValueError):
        if (newest := max(earlier)) < Version(installed.version):
            return str(newest)
    return ""


@memoize
def _uploads(session: Session, name: str) -> list[tuple[Version, datetime]]:
    if not (index := _index(session)):
        return []
    session.log.doing("diagnose", "dates", f"Asking the index when {name} was released")
    asking = request.Request(f"{index.rstrip('/')}/{name}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"})
    try:
        with request.urlopen(asking, timeout=SECONDS) as response:
            return list(_usable(json.loads(response.read(MAX_BYTES))["files"], session.interpreter.version))
    except (OSError, HTTPException, ValueError, KeyError, TypeError):
        session.log.note("diagnose", "The package index gave no release dates, so heal cannot tell what is new.")
        return []


def _usable(files: list[dict[str, str]], python: tuple[int, int]) -> Iterator[tuple[Version, datetime]]:
    for file in files:
        with suppress(ValueError, KeyError, TypeError):
            name = file["filename"]
            version = parse_wheel_filename(name)[1] if name.endswith(".whl") else parse_sdist_filename(name)[1]
            fits = SpecifierSet(file.get("requires-python") or "").contains("{}.{}.99".format(*python))
            if fits and not (version.is_prerelease or file.get("yanked")):
                yield version, datetime.fromisoformat(file["upload-time"]).astimezone()


@memoize
def _index(session: Session) -> str:
    """The one that the project installs from. Empty if it has none, or if only uv can tell."""
    python, options = session.interpreter, " ".join(downloads(session).index_options)
    variables = python.environment
    off = {"PIP_NO_INDEX", "UV_NO_INDEX", "UV_OFFLINE", "UV_CONFIG_FILE"} & variables.keys() or "--no-index" in options
    uv = session.project.tool_table("uv") or {}
    if off or uv.keys() & {"index", "index-url"} or (session.project.root / "uv.toml").exists():
        return ""
    named = re.findall(r"(?:^| )(?:-i|--index-url) (\S+)", options)
    named += [variables[name] for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL") if name in variables]
    if not named and python.has_module("pip"):
        listing = session.run_tool([python.executable, "-m", "pip", "config", "list"], seconds=SECONDS).output
        named = re.findall(r"(?m)\.index-url='(.+)'$", listing)
    index = next(iter(named), DEFAULT_INDEX)
    return index if index.startswith(("http://", "https://")) else ""
