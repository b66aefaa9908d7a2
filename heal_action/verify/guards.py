"""What no repair may do, whoever proposed it and however green it makes the tests. These read the diff itself."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterator

from heal_action.errors import UnreadableError
from heal_action.execute.session import Session
from heal_action.verify.trial import Candidate
from heal_action.workspace import globs
from heal_action.workspace.generated import is_generated
from heal_action.workspace.project import is_test
from heal_action.workspace.source import Source

_EXCUSES = {
    "a skip": r"\b(?:mark\.(?:skip|skipif|xfail)|pytest\.(?:skip|xfail|importorskip)|SkipTest|skipTest)\b"
    r"|\bunittest\.(?:skip\w*|expectedFailure)|@(?:skip\w*|expectedFailure)\b",
    "a `noqa`": r"#.*(?i:\bnoqa\b|\bnosec\b|pylint: *disable|ruff: *(?:disable|ignore)|fmt: *(?:off|skip))",
    "a `type: ignore`": r"#.*(?:type: *ignore|mypy: *(?:ignore|disable)|pyright: *ignore)",
    "a handler that swallows errors": r"\bsuppress\(|\bexcept\b[^\n]*:\s*(?:pass|continue|\.\.\.)\s*$",
}
_CHECKER_SETTINGS = re.compile(
    r"(^|/)(\.?ruff\.toml|\.?mypy\.ini|pytest\.ini|tox\.ini|\.flake8|\.?pylintrc|heal\.toml|\.coveragerc"
    r"|\.pre-commit-config\.yaml|\.github/workflows/.*)$"
)


def objection(session: Session, candidate: Candidate) -> str | None:
    try:
        return next(_objections(session, candidate), None)
    except UnreadableError as error:
        return str(error)


def _objections(session: Session, candidate: Candidate) -> Iterator[str]:
    if not candidate.repair.action and all(
        new.data == candidate.sources[path].data for path, new in candidate.result.items()
    ):
        yield "it changes nothing"
    for path, before in candidate.sources.items():
        yield from _place_objections(session, candidate, before)
        after = candidate.result[path]
        if is_test(path) and not candidate.mechanical:
            yield f"{path} is a test, which gets only mechanical repairs"
        # A syntax repair can complete a handler that the author wrote.
        if before.is_python and candidate.family != "syntax":
            yield from (f"it adds {excuse}" for excuse in _excuses(after) - _excuses(before))


def _place_objections(session: Session, candidate: Candidate, source: Source) -> Iterator[str]:
    settings, project, path = session.settings, session.project, source.path
    real = project.relative((project.root / path).resolve())
    if real is None or project.relative(path) != path:
        yield f"{path} is outside the project"
        return
    script = settings.scripts.get(candidate.finding.command.script) if candidate.finding.command else None
    for name in {path, real}:
        if globs.matches(name, settings.forbidden_paths) or project.excludes(name):
            yield f"the settings forbid edits to {name}"
        for allowed in (settings.allowed_paths, script.allowed_paths if script else ()):
            if allowed and not globs.matches(name, allowed):
                yield f"{name} is not among the `allowed-paths`"
        if _CHECKER_SETTINGS.search(name):
            yield f"{name} configures a checker"
    if is_generated(source, settings):
        yield f"{path} is generated, so the place to fix is its generator or template"
    # The mode is asked too, because root may write anything.
    if not os.access(project.root / path, os.W_OK) or not (project.root / path).stat().st_mode & stat.S_IWUSR:
        yield f"{path} is read-only; make it writable and run heal again"


def _excuses(source: Source) -> Counter[str]:
    return Counter({name: len(re.findall(pattern, source.text, re.MULTILINE)) for name, pattern in _EXCUSES.items()})
