"""mypy, where the project sets it up."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from heal_action.diagnose.checks import Check
from heal_action.errors import ToolError
from heal_action.execute.session import Session
from heal_action.records import Finding, Severity
from heal_action.workspace import globs
from heal_action.workspace.files import digest
from heal_action.workspace.project import Project
from heal_action.workspace.source import Source

BLOCKED = 2
_UNRESOLVED_IMPORTS = ("import", "import-not-found", "import-untyped")


def configuration(project: Project) -> dict[str, Any] | None:
    """The project's global mypy options; None if it does not set mypy up."""
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        if name == "pyproject.toml":
            if (table := project.tool_table("mypy")) is not None:
                return table
        elif (file := project.root / name).is_file() and "[mypy]" in (text := file.read_text(errors="replace")):
            import configparser

            parser = configparser.RawConfigParser(strict=False)
            try:
                parser.read_string(text.removeprefix("\ufeff"))
                return dict(parser["mypy"])
            except (configparser.Error, KeyError):
                raise ToolError(f"{name} is not a valid INI file, so types were not checked. Correct it.") from None
    return None


def _covered(path: str, options: dict[str, Any]) -> bool:
    """mypy applies neither `files` nor `exclude` to the files that it is given."""

    def listed(key: str) -> list[str]:
        value = options.get(key, [])
        return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value

    exclude = options.get("exclude", [])
    try:
        excluded = any(re.search(each.strip(), path) for each in ([exclude] if isinstance(exclude, str) else exclude))
    except re.error:
        excluded = False
    wanted = [*listed("files"), *(f"**/{name.replace('.', '/')}" for name in listed("packages"))]
    return not excluded and (not wanted or globs.matches(path, wanted))


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    options = configuration(session.project)
    if options is None or not (covered := [source for source in sources if _covered(source.path, options)]):
        return
    if session.settings.no_run and options.get("plugins"):
        raise ToolError("mypy's plugins are project code, so with --no-run types were not checked.")
    if not (mypy := session.find_tool("mypy")):
        raise ToolError("mypy was not found, so types were not checked. Install mypy.")
    argv = [mypy, "--output=json", "--follow-imports=silent", "--no-pretty", *_environment_flags(session, options)]
    yield from _findings(session, [*argv, *_cache_flags(session, covered)], [source.path for source in covered])


def _environment_flags(session: Session, options: dict[str, Any]) -> list[str]:
    interpreter = session.interpreter
    if interpreter.tool("mypy") or not interpreter.found:
        return []
    major, minor = max(interpreter.version, (3, 10))  # The oldest that mypy takes.
    version = [] if "python_version" in options else [f"--python-version={major}.{minor}"]
    return [f"--python-executable={interpreter.executable}", *version]


def _cache_flags(session: Session, sources: Sequence[Source]) -> list[str]:
    """mypy trusts its cache while a file's size and whole second stand, so it reads copies timed by content."""
    project = session.project
    cache = project.state.cache_for(project.root)
    is_debt = any(source is not project.source(source.path) for source in sources)
    versions = {source.path: source for source in sources}
    if is_debt:  # A finding in one file may come of a change to another.
        others = (project.debt_source(path) for path in project.checked if path not in versions)
        versions.update((source.path, source) for source in others if source)
    name = "mypy-base" if is_debt else "mypy"
    flags = [f"--cache-dir={cache / name}"]
    if len(versions) <= 100 or is_debt:
        for path, source in versions.items():
            flags += ["--shadow-file", path, str(_shadow(cache / f"{name}-shadows", source))]
    return flags


def _shadow(folder: Path, source: Source) -> Path:
    folder.mkdir(exist_ok=True)
    copy = folder / digest(os.fsencode(source.path))[:16]
    copy.write_bytes(source.data)
    moment = int(digest(source.data)[:7], 16)
    os.utime(copy, (moment, moment))
    return copy


def _findings(session: Session, argv: list[str], paths: list[str]) -> Iterator[Finding]:
    listing = session.project.state.cache_for(session.project.root) / "mypy-arguments"
    listing.write_text("\n".join([*argv[1:], "--", *paths]), encoding="utf-8")
    done = session.run_tool([argv[0], f"@{listing}"], engine="mypy")
    if done.status == BLOCKED and "Duplicate module" in done.output and len(paths) > 1:
        for half in (paths[: len(paths) // 2], paths[len(paths) // 2 :]):
            yield from _findings(session, argv, half)
    elif done.status not in (0, 1):
        if "syntax" not in done.output.lower():  # The compiler reports those.
            raise ToolError(f"mypy failed, so types were not checked: {' '.join(done.output.split())[:400]}")
    else:
        items = (msgspec.json.decode(line) for line in done.stdout.splitlines() if line.startswith(b"{"))
        for item in items:
            if item["severity"] == "error" and (path := session.project.relative(item["file"])) in paths:
                yield from _finding(session, path or "", item)


def _finding(session: Session, path: str, item: dict[str, Any]) -> Iterator[Finding]:
    code, message = item["code"] or "mypy", "\n".join(filter(None, [item["message"], item["hint"]]))
    if code in _UNRESOLVED_IMPORTS and not session.interpreter.found:
        return
    quoted = re.findall(r'"([\w.]+)"', item["message"])
    name = quoted[1 if code == "attr-defined" and len(quoted) > 1 else 0] if quoted else ""
    yield Finding("mypy", code, message, Severity.MEDIUM, "types", path, max(item["line"], 1), name=name)


CHECK = Check("mypy", ("types",), _run, per_file=False)
