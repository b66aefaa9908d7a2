"""mypy."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from heal_action.core.kinds import Facts, Kind
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import linter_support, type_checkers
from heal_action.diagnose.checkers import Check, Invocation, SampleFault, Tool
from heal_action.diagnose.declared import Checker, is_implied, option_values
from heal_action.diagnose.installations import NotCheckedError
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session
from heal_action.project import config_files
from heal_action.project.files import digest
from heal_action.project.source import Source

FATAL_STATUS = 2
MAX_IMPORTERS = 50
MAX_SHADOWS = 100
_FILES = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_UNRESOLVED_IMPORTS = ("import", "import-not-found", "import-untyped")
_KINDS = {
    "name-defined": Kind.UNDEFINED_NAME,
    "attr-defined": Kind.MISSING_ATTRIBUTE,
    "redundant-cast": Kind.REDUNDANT_CAST,
    **dict.fromkeys(_UNRESOLVED_IMPORTS, Kind.UNRESOLVED_IMPORT),
}
_PLACE = r"^(.+?\.pyi?|.+?(?=:\d))(?::(\d+))?(?::\d+)*:"
_NAME_CLASH = lazy_regex("Duplicate module|found twice under different module names")
# The project's settings could otherwise make mypy install packages.
_FLAGS = ("--no-pretty", "--show-error-codes", "--no-color-output", "--no-install-types", "--interactive")
_DROPPED = r"--(install-types|non-interactive|pretty|output|cache-dir|junit-xml|[\w-]+-report)|-O"


def configuration(folder: Path, names: Sequence[str] = _FILES) -> dict[str, Any] | None:
    """The global mypy options of the first of these files that has any."""
    for name in names:
        if name.endswith(".toml"):
            if isinstance(
                table := config_files.lookup(config_files.read_toml(folder / name), ["tool"], dict).get("mypy"), dict
            ):
                return table
        elif text := linter_support.configuration(folder, {name: r"^\s*\[mypy]"}):
            return config_files.parse_ini(text, name).get("mypy")
    return None


def _settings(program: Program) -> Mapping[str, Any]:
    return configuration(program.folder, option_values(program.check, "--config-file", "--config") or _FILES) or {}


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    return type_checkers.check(session, CHECKER, sources, partial(_findings, sources), partial(_targets, sources))


def _targets(sources: Sequence[Source], program: Program) -> list[str] | None:
    """Where neither a command nor the settings name any, the files in scope and those that may import them."""
    settings, project = _settings(program), program.session.project
    if not is_implied(program.check) or any(map(settings.get, ("files", "packages", "modules"))):
        return type_checkers.declared_targets(program)
    paths = [source.path for source in sources]
    changed = [] if project.scope.everything else map(PurePosixPath, project.touched)
    modules = {path.parent.name if path.stem == "__init__" else path.stem for path in changed if path.suffix == ".py"}
    users = (user for name in sorted(modules - {""})[:MAX_IMPORTERS] for user in project.mentioning(name))
    others = [user for user in dict.fromkeys(users) if user.path not in paths and not project.excludes(user.path)]
    paths += [user.path for user in others[:MAX_IMPORTERS] if user.tree]
    return [f"./{path}" for path in paths if not _is_excluded(path, settings)] or None


def _is_excluded(path: str, settings: Mapping[str, Any]) -> bool:
    """mypy does not apply `exclude` to the files that it is given."""
    exclude = settings.get("exclude", [])
    patterns = filter(None, map(str.strip, [exclude] if isinstance(exclude, str) else exclude))
    try:
        return any(re.search(pattern, path) for pattern in patterns)
    except re.error:
        return False


def _environment_flags(program: Program, settings: Mapping[str, Any]) -> list[str]:
    interpreter, installation = program.session.interpreter, program.installation
    if program.check.isolated:
        return [] if installation.is_the_hooks else ["--no-site-packages"]
    if not interpreter.found or installation.path == interpreter.tool("mypy"):
        return []
    # 3.10 is the oldest that mypy takes, and it stops at a setting that is older.
    configured = [*option_values(program.check, "--python-version"), str(settings.get("python_version", ""))][0]
    major, minor, *_ = max(tuple(map(int, re.findall(r"\d+", configured))) or interpreter.version, (3, 10))
    return [f"--python-executable={interpreter.executable}", f"--python-version={major}.{minor}"]


def _cache_flags(program: Program, sources: Sequence[Source]) -> list[str]:
    """A cache for each way of running it. Files in scope are read from copies that are dated by their content."""
    project = program.session.project
    key = digest(repr((program.argv, program.check.folder)).encode(errors="replace"))[:8]
    cache = program.session.state.cache_for(project.root) / f"mypy-{key}"
    flags = [f"--cache-dir={cache}"]
    for source in sources if program.root == project.root else ():
        if len(sources) <= MAX_SHADOWS or source is not project.original(source.path):
            shadow = _shadow(cache.with_name("mypy-shadows"), source)
            flags += ["--shadow-file", f"./{program.check.local(source.path)}", str(shadow)]
    return flags


def _shadow(folder: Path, source: Source) -> Path:
    folder.mkdir(exist_ok=True)
    copy = folder / digest(os.fsencode(source.path))[:16]
    # mypy replays the cached errors of a module with the same name and bytes under that one's path.
    copy.write_bytes(source.data + f"\n# {copy.name}\n".encode())
    type_checkers.date_by_content(copy, source.data)
    return copy


def _findings(sources: Sequence[Source], program: Program, targets: Sequence[str]) -> list[Finding]:
    session, check, settings = program.session, program.check, _settings(program)
    for option in ("plugins", "python_executable"):
        if session.settings.no_run and (settings.get(option) or option_values(check, "--python-executable")):
            raise NotCheckedError(f"mypy's `{option}` can run project code.", "Run heal without --no-run.")
    is_partial = is_implied(check) and bool(targets)
    flags = [*_FLAGS, *_environment_flags(program, settings), *_cache_flags(program, sources)]
    listing = session.state.cache_for(session.project.root) / "mypy-arguments"
    listing.write_text("\n".join([*flags, *["--follow-imports=silent"] * is_partial, *targets]), encoding="utf-8")
    done = program.run([*program.argv, f"@{listing}"])
    if done.status == FATAL_STATUS and is_partial and _NAME_CLASH.search(done.output) and len(targets) > 1:
        halves = targets[: len(targets) // 2], targets[len(targets) // 2 :]
        return [finding for half in halves for finding in _findings(sources, program, half)]
    found = type_checkers.judged(program, done, _read(done.output, program.path_of))
    installs_stubs = "--install-types" in check.options  # CI would have them.
    return [finding for finding in found if not (installs_stubs and finding.kind is Kind.MISSING_STUBS)]


def _read(output: str, path_of: Callable[[str], str | None]) -> Iterator[Finding]:
    notes = defaultdict(list)
    for listed, line, note in re.findall(rf"(?m){_PLACE} note: (.*?)\r?$", output):
        notes[listed, line].append(note)
    for listed, line, headline, code in re.findall(rf"(?m){_PLACE} error: (.*?)(?:  \[([\w-]+)])?\r?$", output):
        message, name = "\n".join([headline, *notes[listed, line]]), _quoted_name(code, headline)
        (kind, facts), path = _classify(code, message), path_of(listed) or ""
        yield Finding(
            "mypy",
            code or "mypy",
            message,
            Severity.MEDIUM,
            "types",
            path,
            int(line or 1),
            name=name,
            kind=kind,
            facts=facts,
        )


def _read_command(session: Session, invocation: Invocation) -> Iterator[Finding]:
    return (finding for finding in _read(invocation.output, session.project.relative) if finding.path)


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


CHECKER = Checker("mypy", lambda project: configuration(project.root) is not None, _DROPPED, reads="packages")
TOOL = Tool(
    name="mypy",
    is_set_up=CHECKER.is_set_up,
    checker=CHECKER,
    read_command=_read_command,
    sample=SampleFault("a type error", "types", "assignment", 'size: int = "large"\n', {"mypy.ini": "[mypy]\n"}),
    bundled=True,
)
CHECK = Check("mypy", ("types",), _run, subtracts_baseline=False, per_file=False, tool=TOOL)
