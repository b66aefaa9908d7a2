"""mypy, on the files as they stand or as the base commit had them."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import linter_support
from heal_action.diagnose.checkers import Check, Invocation, SampleFault, Tool
from heal_action.execute.session import Session, own_tool
from heal_action.project import config_files, globs
from heal_action.project.files import digest
from heal_action.project.project import Project
from heal_action.project.source import Source

FATAL_STATUS = 2
MAX_CALLERS = 50
MAX_SHADOWS = 100
_UNRESOLVED_IMPORTS = ("import", "import-not-found", "import-untyped")
_KINDS = {
    "name-defined": Kind.UNDEFINED_NAME,
    "attr-defined": Kind.MISSING_ATTRIBUTE,
    "redundant-cast": Kind.REDUNDANT_CAST,
    **dict.fromkeys(_UNRESOLVED_IMPORTS, Kind.UNRESOLVED_IMPORT),
}
_PLACE = r"^(.+?):(\d+)(?::\d+)*:"
_NAME_CLASH = re.compile("Duplicate module|found twice under different module names")
# The project's settings could otherwise make mypy install packages.
_FLAGS = ("--output=json", "--follow-imports=silent", "--no-pretty", "--no-install-types", "--interactive")


def configuration(project: Project) -> dict[str, Any] | None:
    """The project's global mypy options; None if it does not set mypy up."""
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        if name == "pyproject.toml":
            if (table := project.tool_table("mypy")) is not None:
                return table
        elif text := linter_support.configuration(project, {name: r"^\s*\[mypy]"}):
            return config_files.parse_ini(text, name).get("mypy")
    return None


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    project, options = session.project, configuration(session.project) or {}
    is_baseline = _is_baseline(project, sources)
    callers = [] if is_baseline else _callers(project, sources)
    wanted = [source for source in (*sources, *callers) if _is_included(source, options)]
    if not wanted:
        return
    for option in ("plugins", "python_executable"):
        if session.settings.no_run and options.get(option):
            raise ToolError(f"mypy's `{option}` can run project code, so with --no-run types were not checked.")
    versions = {source.path: source for source in wanted}
    if is_baseline:  # A finding in one file may come of a change to another.
        versions.update((source.path, source) for source in map(project.baseline_source, project.checked) if source)
        # One syntax error would hide all the old findings.
        versions = {path: source for path, source in versions.items() if source.tree}
    if paths := [source.path for source in wanted if source.path in versions]:
        flags = [
            *_FLAGS,
            *_environment_flags(session, options),
            *_cache_flags(session, versions, is_baseline=is_baseline),
        ]
        yield from _findings(session, flags, paths)


def _is_baseline(project: Project, sources: Sequence[Source]) -> bool:
    """Whether these are the base commit's files. Callers are the same in both, but come alone only for the base."""
    has_old_version = any(source.data != project.source(source.path).data for source in sources)
    return has_old_version or {source.path for source in sources}.isdisjoint(project.checked)


def _is_included(source: Source, options: Mapping[str, Any]) -> bool:
    """mypy applies neither `files` nor `exclude` to the files that it is given."""

    def listed(key: str) -> list[str]:
        value = options.get(key, [])
        return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value

    exclude = options.get("exclude", [])
    patterns = filter(None, map(str.strip, [exclude] if isinstance(exclude, str) else exclude))
    try:
        excluded = any(re.search(pattern, source.path) for pattern in patterns)
    except re.error:
        excluded = False
    modules = [f"**/{name.replace('.', '/')}" for name in (*listed("packages"), *listed("modules"))]
    files = [name.replace("$MYPY_CONFIG_FILE_DIR", ".") for name in listed("files")]
    wanted = [*files, *modules, *(f"{module}.py" for module in modules)]
    return not excluded and (not wanted or globs.matches(source.path, wanted))


def _callers(project: Project, sources: Sequence[Source]) -> list[Source]:
    """The other files that name a function whose signature the change altered."""
    given = {source.path for source in sources}
    names: set[str] = set()
    for source in () if project.scope.everything else sources:
        if (old := project.baseline_source(source.path)) and old.data != source.data:
            names.update(name for name, _ in _signatures(old) - _signatures(source))
    users = (user for name in sorted(names)[:MAX_CALLERS] for user in project.mentioning(name))
    found = {user.path: user for user in users if user.path not in given and not project.excludes(user.path)}
    return [source for source in list(found.values())[:MAX_CALLERS] if source.tree]


def _signatures(source: Source) -> set[tuple[str, str]]:
    """By the name that a caller would write."""
    found = set()
    for owner in (source.tree, *source.tree.body) if source.tree else ():
        for node in owner.body if isinstance(owner, ast.Module | ast.ClassDef) else ():
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                name = getattr(owner, "name", "") if node.name == "__init__" else node.name
                found.add((name, f"{type(node)}{ast.dump(node.args)}{node.returns and ast.dump(node.returns)}"))
    return found


def _find(session: Session) -> str | None:
    """The project's mypy, unless it is too old to print JSON."""
    with suppress(ToolError):  # A Python that does not start is reported elsewhere.
        release = re.findall(r"\d+", session.interpreter.packages().get("mypy", ""))[:2]
        if release and tuple(map(int, release)) < (1, 11):
            return own_tool("mypy")
    return session.find_tool("mypy")


def _environment_flags(session: Session, options: Mapping[str, Any]) -> list[str]:
    interpreter = session.interpreter
    if not interpreter.found or _find(session) == interpreter.tool("mypy"):
        return []
    # 3.10 is the oldest that mypy takes, and it stops at a setting that is older.
    configured = tuple(map(int, re.findall(r"\d+", str(options.get("python_version", "")))))
    major, minor, *_ = max(configured or interpreter.version, (3, 10))
    return [f"--python-executable={interpreter.executable}", f"--python-version={major}.{minor}"]


def _cache_flags(session: Session, versions: Mapping[str, Source], *, is_baseline: bool) -> list[str]:
    """mypy trusts its cache if a file's size and mtime (in seconds) match, so it gets copies dated by their hash."""
    cache = session.state.cache_for(session.project.root) / ("mypy-base" if is_baseline else "mypy")
    flags = [f"--cache-dir={cache}"]
    for path, source in versions.items():
        is_unedited = source is session.project.source(path) and source is session.project.original(path)
        if len(versions) <= MAX_SHADOWS or not is_unedited:
            flags += ["--shadow-file", f"./{path}", str(_shadow(cache.with_name(f"{cache.name}-shadows"), source))]
    return flags


def _shadow(folder: Path, source: Source) -> Path:
    folder.mkdir(exist_ok=True)
    copy = folder / digest(os.fsencode(source.path))[:16]
    # mypy replays the cached errors of a module with the same name and bytes under that one's path.
    copy.write_bytes(source.data + f"\n# {copy.name}\n".encode())
    moment = int(digest(source.data)[:7], 16)
    os.utime(copy, (moment, moment))
    return copy


def _findings(session: Session, flags: list[str], paths: list[str]) -> Iterator[Finding]:
    listing = session.state.cache_for(session.project.root) / "mypy-arguments"
    listing.write_text("\n".join([*flags, *(f"./{path}" for path in paths)]), encoding="utf-8")
    done = session.run_tool([*TOOL.command(session), f"@{listing}"], engine="mypy")
    if done.status == FATAL_STATUS and _NAME_CLASH.search(done.output) and len(paths) > 1:
        for half in (paths[: len(paths) // 2], paths[len(paths) // 2 :]):
            yield from _findings(session, flags, half)
    elif done.status not in (0, 1):
        if all(session.project.source(path).tree for path in paths):  # The compiler reports the others.
            raise ToolError(f"mypy failed, so types were not checked: {_error_text(done.output)}")
    else:
        items = (msgspec.json.decode(line) for line in done.stdout.splitlines() if line.startswith(b"{"))
        for item in items:
            if item["severity"] == "error" and (path := session.project.relative(item["file"])) in paths:
                yield from _finding(session, path or "", item)


def _error_text(output: str) -> str:
    error = re.search(r'"file": "(.*?)".*"message": "(.*?)", "hint"', output)
    return " ".join((f"{error[1]}: {error[2]}" if error else output).split())[:400]


def _finding(session: Session, path: str, item: dict[str, Any]) -> Iterator[Finding]:
    code, message = item["code"] or "mypy", "\n".join(filter(None, [item["message"], item["hint"]]))
    if code in _UNRESOLVED_IMPORTS and not session.interpreter.found:
        return
    kind, facts = _classify(code, message)
    line, name = max(item["line"], 1), _quoted_name(code, item["message"])
    yield Finding("mypy", code, message, Severity.MEDIUM, "types", path, line, name=name, kind=kind, facts=facts)


def _read_command(session: Session, invocation: Invocation) -> Iterator[Finding]:
    notes = defaultdict(list)
    for listed, line, note in re.findall(rf"(?m){_PLACE} note: (.*)", invocation.output):
        notes[listed, line].append(note)
    for listed, line, message, code in re.findall(
        rf"(?m){_PLACE} error: (.*?)(?:  \[([\w-]+)])?\r?$", invocation.output
    ):
        if path := session.project.relative(listed):
            kind, facts = _classify(code, "\n".join([message, *notes[listed, line]]))
            yield Finding(
                "mypy", code or "mypy", message, Severity.MEDIUM, "types", path, int(line), kind=kind, facts=facts
            )


def _quoted_name(code: str, message: str) -> str:
    quoted = re.search(r'attribute "(\w+)"' if code == "attr-defined" else r'"([\w.]+)"', message)
    return quoted[1] if quoted else ""


def _classify(code: str, message: str) -> tuple[Kind, Facts]:
    """`message` has mypy's notes on further lines."""
    headline = message.partition("\n")[0]
    name = _quoted_name(code, headline)
    if unused := re.fullmatch(r'Unused "type: ignore(?:\[(.*?)])?" comment', headline):
        return Kind.UNUSED_IGNORE, Facts(codes=tuple(re.findall(r"[\w-]+", unused[1] or "")))
    if default := re.search(
        r'default for \w+ "(\w+)" \(default has type "None"|\(expression has type "None"', headline
    ):
        return Kind.IMPLICIT_OPTIONAL, Facts(name=default[1] or "")
    if "missing a return type annotation" in headline:
        return Kind.MISSING_RETURN_TYPE, Facts()
    if headline.startswith("Library stubs not installed"):
        hint = re.search(r'pip install ([\w.-]+)"', message)
        return Kind.MISSING_STUBS, Facts(name=name, package=hint[1] if hint else "")
    suggestions = re.findall(r'"(\w+)"', headline.partition("; maybe ")[2].partition("?")[0])
    return _KINDS.get(code, Kind.OTHER), Facts(name=name, suggestions=tuple(suggestions))


TOOL = Tool(
    name="mypy",
    is_set_up=lambda project: configuration(project) is not None,
    read_command=_read_command,
    sample=SampleFault("a type error", "types", "assignment", 'size: int = "large"\n', {"mypy.ini": "[mypy]\n"}),
    find=_find,
    bundled=True,
)
CHECK = Check("mypy", ("types",), _run, per_file=False, tool=TOOL)
