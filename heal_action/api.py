"""Implements the two public functions of `heal_action`. Separate, so that importing the package stays fast."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.settings import Mode, Scope, Settings
from heal_action.engine import run
from heal_action.engine.scripts import heal_script, home_of
from heal_action.output import files, finish
from heal_action.project import settings_file


def execute_and_heal(filepath: str | os.PathLike[str], max_retries: int) -> bool:
    if max_retries < 0:
        raise ValueError("max_retries must be 0 or more")
    script = _existing(filepath)
    with _built_in_errors():
        root = home_of(script)
        settings = replace(_settings(root), max_attempts=max_retries, mode=Mode.SCRIPT)
        result = heal_script([script], settings, root)
        finish.store(result, settings)
    return result.report.green


def fix(paths: Sequence[str | os.PathLike[str]], dry_run: bool) -> dict[str, Any]:
    scope = Scope(tuple(map(_existing, paths)))
    with _built_in_errors():
        root = settings_file.find_root(Path.cwd())
        settings = _settings(root)
        settings = replace(settings, dry_run=dry_run or settings.dry_run, format="json")
        result = run.heal(scope, settings, root)
        finish.store(result, settings)
    return msgspec.json.decode(files.as_json(result.report), type=dict[str, Any])


def _settings(root: Path) -> Settings:
    return replace(settings_file.load(settings_file.locate(root)), model=os.environ.get("HEAL_MODEL", ""))


def _existing(path: str | os.PathLike[str]) -> str:
    if not os.path.exists(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.path.abspath(path)


@contextmanager
def _built_in_errors() -> Iterator[None]:
    """Keeps heal's own exception classes out of the public API."""
    try:
        yield
    except HealError as error:
        raise ValueError(str(error)) from None
