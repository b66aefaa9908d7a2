"""Reads `.pre-commit-config.yaml`."""

import re
from collections.abc import Iterator
from typing import Any

from heal_action.project.checks.files import Files
from heal_action.project.checks.records import FileFilter, Hook, Origin
from heal_action.project.checks.shell import words_of
from heal_action.project.checks.steps import Step, strings
from heal_action.project.config_files import MalformedError, lookup, parse_yaml

_PYTHON = ["python", "pyi"]
_NOTEBOOKS = [*_PYTHON, "jupyter"]
_LOCK = {"pass_filenames": "false"}
_MANIFESTS: dict[str, dict[str, Any]] = {
    "ruff": {"entry": "ruff check --force-exclude", "types_or": _NOTEBOOKS},
    "ruff-check": {"entry": "ruff check --force-exclude", "types_or": _NOTEBOOKS},
    "ruff-format": {"entry": "ruff format --force-exclude", "types_or": _NOTEBOOKS},
    "black": {"entry": "black", "types_or": _PYTHON},
    "black-jupyter": {"entry": "black", "types_or": _NOTEBOOKS},
    "isort": {"entry": "isort", "args": ["--filter-files"], "types_or": _PYTHON},
    "flake8": {"entry": "flake8", "types": ["python"]},
    "pylint": {"entry": "pylint", "types": ["python"]},
    "mypy": {"entry": "mypy", "args": ["--ignore-missing-imports", "--scripts-are-modules"], "types_or": _PYTHON},
    "pyright": {"entry": "pyright", "types_or": _PYTHON},
    "basedpyright": {"entry": "basedpyright", "types_or": _PYTHON},
    "ty": {"entry": "ty check", **_LOCK},
    "pyrefly-check": {"entry": "pyrefly check", "types_or": _PYTHON},
    "uv-lock": {"entry": "uv lock", **_LOCK},
    "poetry-lock": {"entry": "poetry lock", **_LOCK},
    "poetry-check": {"entry": "poetry check", **_LOCK},
    "pip-compile": {"entry": "pip-compile", **_LOCK},
    "cog": {"entry": "cog", **_LOCK},
}
"""What the remote hooks with these ids define, and the project's file may override."""
_HEAL = re.compile(r"\bheal(_action)? (fix|ci|run)\b|^heal(-static|-push)? ")


def hooks(files: Files, path: str, start: Step) -> Iterator[tuple[Hook, Step]]:
    """Each hook, and its command."""
    document = files.parsed(path, parse_yaml)
    for repo in lookup(document, ["repos"], list):
        url = lookup(repo, ["repo"], str)
        for written in lookup(repo, ["hooks"], list):
            name = lookup(written, ["id"], str)
            if not name:
                continue
            hook = (_MANIFESTS.get(name, {}) if url != "local" else {}) | written
            entry = lookup(hook, ["entry"], str) or name
            if entry == "pip-compile" and "uv-pre-commit" in url:
                entry = "uv pip compile"
            named = strings(hook.get("stages") or document.get("default_stages"))
            stages = tuple(f"pre-{stage}" if stage in ("commit", "push", "merge-commit") else stage for stage in named)
            record = Hook(name, url, start.folder, stages, _filter(document, hook), bool(_HEAL.search(f"{entry} ")))
            requirements = strings(hook.get("additional_dependencies"))
            if url != "local" and (release := _release(files.text(path), lookup(repo, ["rev"], str))):
                requirements.append(f"{entry.split()[0].replace('pip-compile', 'pip-tools')}=={release}")
            language = lookup(hook, ["language"], str) or ("system" if url == "local" else "python")
            step = start.but(
                origin=Origin(path, f"hook {name}"),
                words=(*words_of(entry), *strings(hook.get("args"))),
                requirements=tuple(requirements),
                isolated=language == "python",
                hook=name,
                filter=None if str(hook.get("pass_filenames")).lower() in ("false", "no") else record.filter,
                fails_on_change=True,
            )
            is_run = not stages or {"pre-commit", "pre-push"}.intersection(stages)
            step = step.unless(record.is_heal, "is heal itself")
            yield record, step.unless(not is_run, f"runs only at the stage {', '.join(stages)}")


def _filter(document: Any, hook: dict[str, Any]) -> FileFilter:
    files, exclude = (
        tuple(filter(None, (lookup(table, [key], str) for table in (document, hook)))) for key in ("files", "exclude")
    )
    for pattern in (*files, *exclude):
        try:
            re.compile(pattern)
        except re.error as error:
            raise MalformedError(f"`{pattern}` is a bad regular expression: {error}.") from None
    types = [name for name in strings(hook.get("types")) if name not in ("file", "text")]
    return FileFilter(files, exclude, tuple(types or strings(hook.get("types_or"))))


def _release(text: str, rev: str) -> str:
    """A commit id has its tag in a comment beside it."""
    if re.fullmatch(r"[0-9a-f]{12,}", rev):
        comment = re.search(rf"{rev}['\"]?[ \t]*#[ \t]*(?:frozen:)?[ \t]*(\S+)", text)
        rev = comment[1] if comment else ""
    return rev.removeprefix("v") if re.fullmatch(r"v?\d+\.\d[\w.]*", rev) else ""
