"""Runs ruff without letting it write, and reads its findings. Advice and refactoring use it too."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.memo import memoize
from heal_action.core.records import Edit, Finding, Severity
from heal_action.core.threads import side_by_side
from heal_action.diagnose.linter_support import path_batches
from heal_action.diagnose.programs import Program, is_named
from heal_action.execute.session import Session, own_tool
from heal_action.project import config_files, globs
from heal_action.project.checks import plan_of
from heal_action.project.project import Project
from heal_action.project.source import Source

UNDEFINED_NAMES = ("F821", "F822", "F823")
KINDS = {
    "F401": Kind.UNUSED_IMPORT,
    "F821": Kind.UNDEFINED_NAME,
    "F822": Kind.UNDEFINED_EXPORT,
    "F823": Kind.UNBOUND_LOCAL,
    "invalid-syntax": Kind.SYNTAX_ERROR,
}
READ_ONLY = ("--no-fix", "--no-fix-only", "--no-unsafe-fixes", "--no-cache", "--output-format", "json")
"""With `fix` or `fix-only` in the project's settings, a plain check rewrites files."""
DROPPED = (
    "--(check|diff|(no-)?(fix|fix-only|unsafe-fixes|show-fixes|cache)|statistics|quiet|silent|verbose|watch|output-.*"
    "|show-source|add-noqa|exit-non-zero-on-.*|force-exclude)|-[qsvwno]"
)
_NEVER_SAFE = ("E711", "E712", "E721", "F841")
"""A project can relabel their fixes as safe, but `== False` and `is False` still differ on an array."""


class _CrashError(ToolError):
    pass


def configuration(project: Project) -> str | None:
    """The text of the project's ruff settings; empty if it runs ruff without any, and None if it does not use ruff."""
    top = project.git.top if project.git else project.root
    for folder in (project.root, *project.root.parents):
        for name in (".ruff.toml", "ruff.toml", "pyproject.toml"):
            text = config_files.read_text(folder / name) if (folder / name).is_file() else None
            if text is not None and (name != "pyproject.toml" or re.search(r"^\s*\[tool\.ruff[].]", text, re.M)):
                return text
        if folder == top:
            break
    is_run = plan_of(project).of("ruff-check")
    return "" if is_run else None


def required_version(project: Project) -> str:
    return str(project_settings(project).get("required-version", ""))


def included(program: Program, sources: Sequence[Source]) -> list[Source]:
    """ruff applies `include` only to the files that it finds in a folder."""
    settings = project_settings(program.session.project)
    patterns = [*settings.get("include", ["*"]), *settings.get("extend-include", ())]
    return [each for each in sources if is_named(program.check, each.path) or globs.matches(each.path, patterns)]


def executable(session: Session, *, own: bool = False) -> str:
    if found := (own_tool("ruff") if own else None) or session.find_tool("ruff"):
        return found
    raise ToolError("ruff was not found, so its checks were skipped. Reinstall heal, or install ruff.")


def without_output_options(arguments: Sequence[str]) -> list[str]:
    """The user's arguments, without those that make ruff write files or print differently."""
    return [
        word
        for previous, word in zip(["", *arguments], arguments, strict=False)
        if not (re.fullmatch(DROPPED, word) or previous == "--output-format")
    ]


def check(
    session: Session,
    sources: Sequence[Source],
    options: Sequence[str],
    *,
    program: Program | None = None,
    engine: str = "ruff",
) -> Iterator[Finding]:
    """The findings of `program`, or of heal's own ruff, in files on disk or in other versions of them."""
    start = program.argv if program else [executable(session, own=True), "check"]
    argv, local = [*start, *READ_ONLY, "--force-exclude", *options], program.check.local if program else str
    path_of = program.path_of if program else session.project.relative
    on_disk = {source.path: source for source in sources if _is_readable_on_disk(session.project, source)}
    for batch in path_batches([local(path) for path in on_disk]):
        for item in _check_paths(session, argv, batch, engine, program):
            if source := on_disk.get(path_of(item["filename"]) or ""):
                yield finding(source, item)

    def from_input(source: Source) -> list[Finding]:
        named = [*argv, f"--stdin-filename={local(source.path)}", "-"]
        return [finding(source, item) for item in answer(session, named, source.text.encode(), engine, program)]

    others = [partial(from_input, source) for source in sources if on_disk.get(source.path) is not source]
    yield from (each for found in side_by_side(others, session.jobs) for each in found)


def _check_paths(
    session: Session, argv: Sequence[str], paths: Sequence[str], engine: str, program: Program | None
) -> list[Any]:
    """Very deep nesting overflows ruff's stack, so a batch that crashes is halved until that file is alone."""
    try:
        return answer(session, [*argv, "--", *paths], None, engine, program)
    except _CrashError:
        if len(paths) == 1:
            session.not_checked("ruff", f"ruff crashed on {paths[0]}.", "Simplify that file, or exclude it.")
            return []
    halves = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    return [item for half in halves for item in _check_paths(session, argv, half, engine, program)]


def _is_readable_on_disk(project: Project, source: Source) -> bool:
    """ruff reads only UTF-8."""
    return source is project.source(source.path) and (
        source.data.isascii() or source.data.endswith(source.text.encode())
    )


def answer(
    session: Session,
    argv: Sequence[str],
    stdin: bytes | None = None,
    engine: str = "ruff",
    program: Program | None = None,
) -> list[Any]:
    """ruff's JSON output."""
    done = program.run(argv, stdin) if program else session.run_tool(argv, stdin=stdin, engine=engine)
    try:
        return msgspec.json.decode(done.stdout, type=list[dict[str, Any]])
    except msgspec.DecodeError:
        reason = " ".join(done.stderr.decode(errors="replace").split())[:400] or "it printed nothing"
        error = ToolError if done.status in (0, 1, 2) else _CrashError
        raise error(f"ruff failed, so its checks were skipped: {reason}") from None


def finding(source: Source, item: dict[str, Any]) -> Finding:
    def offset(location: dict[str, int]) -> int:
        return source.offset(location["row"], location["column"] - 1)

    code, fix = item["code"] or "invalid-syntax", item.get("fix") or {}
    edits = [
        Edit(source.path, offset(edit["location"]), offset(edit["end_location"]), edit["content"] or "")
        for edit in fix.get("edits", ())
    ]
    undefined = code in UNDEFINED_NAMES
    quoted = re.search(r"`([\w.]+)`", item["message"])
    return Finding(
        "ruff",
        code,
        item["message"],
        Severity.HIGH if undefined else Severity.MEDIUM,
        "names" if undefined else "lint",
        source.path,
        item["location"]["row"],
        item["location"]["column"] - 1,
        quoted[1] if quoted else "",
        tuple(edits),
        fix.get("applicability") == "safe" and code not in _NEVER_SAFE,
        kind=KINDS.get(code, Kind.OTHER),
        facts=Facts(name=quoted[1] if quoted else ""),
    )


def check_extra_rules(
    session: Session, sources: Sequence[Source], codes: Collection[str], options: Sequence[str], engine: str
) -> Iterator[Finding]:
    """Rules that the project did not select, run with heal's own ruff, unless the project ignores them."""
    settings: dict[str, Any] | None = None
    arguments = ["--isolated", f"--select={','.join(codes)}", *options]
    for finding in check(session, sources, arguments, engine=engine):
        if finding.code in codes:
            settings = project_settings(session.project) if settings is None else settings
            if not is_ignored(settings, finding):
                yield finding


@memoize
def project_settings(project: Project) -> dict[str, Any]:
    """The project's ruff settings, with those under `lint` moved to the top."""
    if not (text := configuration(project)):
        return {}
    try:
        document = config_files.parse_toml(text)
    except config_files.MalformedError:  # The check with the project's own rules reports it.
        return {}
    table: dict[str, Any] = document.get("tool", {}).get("ruff", document)
    return {**table, **table.get("lint", {})}


def is_ignored(settings: dict[str, Any], finding: Finding) -> bool:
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
