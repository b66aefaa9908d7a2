"""ruff rules that the project did not select, run with heal's own ruff, unless the project ignores them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from heal_action.core.records import Finding
from heal_action.diagnose import ruff_tool
from heal_action.execute.session import Session
from heal_action.project import config_files, globs
from heal_action.project.project import Project
from heal_action.project.source import Source


def check(
    session: Session, sources: Sequence[Source], codes: Collection[str], options: Sequence[str], engine: str
) -> Iterator[Finding]:
    settings: dict[str, Any] | None = None
    arguments = ["--isolated", f"--select={','.join(codes)}", *options]
    for finding in ruff_tool.check(session, sources, arguments, own=True, engine=engine):
        if finding.code in codes:
            settings = project_settings(session.project) if settings is None else settings
            if not _is_ignored(settings, finding):
                yield finding


def project_settings(project: Project) -> dict[str, Any]:
    """The project's ruff settings, with those under `lint` moved to the top."""
    if not (text := ruff_tool.configuration(project)):
        return {}
    try:
        document = config_files.parse_toml(text)
    except config_files.MalformedError:  # The check with the project's own rules reports it.
        return {}
    table: dict[str, Any] = document.get("tool", {}).get("ruff", document)
    return {**table, **table.get("lint", {})}


def _is_ignored(settings: dict[str, Any], finding: Finding) -> bool:
    ignored = [*settings.get("ignore", ()), *settings.get("extend-ignore", ())]
    for key in ("per-file-ignores", "extend-per-file-ignores"):
        for pattern, selectors in settings.get(key, {}).items():
            ignored += selectors if globs.matches(finding.path, [pattern]) else ()
    excluded = [*settings.get("exclude", ()), *settings.get("extend-exclude", ())]
    return globs.matches(finding.path, excluded) or any(_selects(selector, finding.code) for selector in ignored)


def _selects(selector: str, code: str) -> bool:
    """`S` is not the start of `SIM102`, though `PL` is that of `PLR5501`."""
    rest = code.removeprefix(selector)
    return selector == "ALL" or (rest != code and (not rest or rest.isdigit() or selector == "PL"))
