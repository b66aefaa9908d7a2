"""What the adapters of type checkers share: one run as CI makes it, less what the base commit had too."""

import os
import posixpath
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.memo import memoize
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import baseline, installations, programs
from heal_action.diagnose.declared import Checker
from heal_action.diagnose.programs import Program
from heal_action.execute.process import Finished
from heal_action.execute.session import Session
from heal_action.project.checks import DeclaredCheck
from heal_action.project.files import digest
from heal_action.project.project import Project, is_test
from heal_action.project.source import PYTHON_SUFFIXES, Source

Run = Callable[[Program, Sequence[str]], list[Finding]]
"""Runs the tool on these targets. What does not fail its run has the severity `LOW`."""
_SETTINGS = (".toml", ".ini", ".cfg", "pyrightconfig.json", "baseline.json", "py.typed")


def check(
    session: Session,
    checker: Checker,
    sources: Sequence[Source],
    run: Run,
    targets: Callable[[Program], list[str] | None] | None = None,
) -> list[Finding]:
    """`targets` replaces the declared ones, and gives None if there is nothing to check."""
    project = session.project
    paths = [path for path in project.touched if not project.excludes(path)] + [source.path for source in sources]

    def applies(declared: DeclaredCheck) -> bool:
        code = (path for path in paths if path.endswith(PYTHON_SUFFIXES))
        has_settings = any(path.endswith(_SETTINGS) for path in paths)
        return has_settings or any(declared.covers(path) or not is_test(path) for path in code)

    def work(program: Program) -> list[Finding]:
        if (chosen := (targets or declared_targets)(program)) is None:
            return []
        try:
            found = _relevant(program, run(program, chosen))
        except ToolError:
            if any(_is_newly_broken(project, source) for source in sources):  # The compiler reports it.
                return []
            raise
        return _introduced(program, run, chosen, found, sources) if found else []

    return programs.each(session, checker, applies, work)


def declared_targets(program: Program) -> list[str] | None:
    """In CI a hook is given every file that its filter lets through."""
    declared, project = program.check, program.session.project
    if not declared.filter:
        return declared.targets(project.root)
    matching = [local for local in map(declared.local, project.python_files) if declared.filter.matches(local)]
    named = [*declared.targets(project.root), *(f"./{local}" if local[0] == "-" else local for local in matching)]
    return named if matching else None


def finding(program: Program, printed: str, line: int, code: str, message: str, *, is_error: bool) -> Finding:
    """For a tool whose messages no repairer reads."""
    is_import = code in ("reportMissingImports", "reportMissingModuleSource", "unresolved-import", "missing-import")
    kind, severity = Kind.UNRESOLVED_IMPORT if is_import else Kind.OTHER, Severity.MEDIUM if is_error else Severity.LOW
    path = program.path_of(printed)
    return Finding(program.checker.name, code, message, severity, "types", path, line, kind=kind, facts=Facts())


def judged(program: Program, done: Finished, findings: Iterable[Finding]) -> list[Finding]:
    """The exit status has the last word: warnings count if they alone failed the run."""
    found = list(findings)
    if done.status not in (0, 1) or (done.status and not found):
        raise program.failure(done)
    if done.status and any(each.blocking for each in found):
        return found
    return [replace(each, severity=Severity.MEDIUM if done.status else Severity.LOW) for each in found]


def date_by_content(path: Path, data: bytes) -> None:
    """mypy trusts its cache if a file's size and mtime (in seconds) match."""
    moment = int(digest(data)[:7], 16)
    os.utime(path, (moment, moment))


def _is_newly_broken(project: Project, source: Source) -> bool:
    old = project.baseline_source(source.path)
    return source.tree is None and (old is None or old.tree is not None)


def _relevant(program: Program, findings: list[Finding]) -> list[Finding]:
    session, declared = program.session, program.check
    found = [each for each in findings if each.blocking and each.path and not session.project.excludes(each.path)]
    has_own_packages = declared.isolated and program.checker.reads == "packages"
    imports = [each for each in found if each.kind in (Kind.UNRESOLVED_IMPORT, Kind.MISSING_STUBS)]
    if imports and not has_own_packages and installations.lacks_requirements(session, declared):
        cause = "Imports could not be resolved, since the check's packages are not installed."
        session.not_checked(program.checker.name, cause, "Install them in the project's environment.")
        return [each for each in found if each not in imports]
    return found


def _introduced(
    program: Program, run: Run, targets: Sequence[str], found: list[Finding], sources: Sequence[Source]
) -> list[Finding]:
    session, project = program.session, program.session.project
    in_scope = {*project.touched, *(source.path for source in sources)}
    versions = {}
    for path in baseline.by_path(found):
        if not project.readable(path):
            found = [each for each in found if each.path != path]
            session.not_checked(program.checker.name, f"It reports errors in {path}, which heal cannot read.")
        elif version := project.baseline_source(path) if path in in_scope else project.source(path):
            versions[path] = version
    if not versions:
        return found
    if project.scope.everything and all(source is project.original(source.path) for source in sources):
        _old_findings(session)[program.argv[0], repr(program.check), tuple(targets)] = found
    key = program.argv[0], repr(program.check), tuple(targets)
    if key not in _old_findings(session):
        try:
            _old_findings(session)[key] = _run_on_base(program, run, targets, in_scope)
        except ToolError as error:
            written = [
                each for each in found if each.path in in_scope and each.line in project.changed_lines(each.path)
            ]
            if len(written) < len(found):
                cause = f"Its errors could not be compared with those before the change. {error}"
                session.not_checked(program.checker.name, cause)
            return written
    old = [each for each in _old_findings(session)[key] if each.path in versions and versions[each.path].tree]
    return baseline.subtract(project, found, old, versions)


@memoize
def _old_findings(session: Session) -> dict[object, list[Finding]]:
    return {}


def _run_on_base(program: Program, run: Run, targets: Sequence[str], in_scope: set[str]) -> list[Finding]:
    import tempfile

    project, local = program.session.project, program.check.local
    moves = {each.old: each.new for each in project.changes if each.moved and each.new in in_scope}
    old_names = {local(new): local(old) for old, new in moves.items() if old and new}
    with tempfile.TemporaryDirectory(prefix="heal-base-", ignore_cleanup_errors=True) as folder:
        on_base = program._replace(root=_copy_base(project, Path(folder).resolve(), in_scope))
        named = [old_names.get(posixpath.normpath(target), target) for target in targets]
        existing = [target for target in named if (on_base.folder / target).exists()]
        old = run(on_base, existing) if existing or not targets else []
    return [replace(each, path=moves.get(each.path) or each.path) for each in old]


def _copy_base(project: Project, copy: Path, in_scope: set[str]) -> Path:
    """The repository's code and settings, with the files in scope as they were. Gives the project's root in it."""
    top = project.git.top if project.git else project.root
    listed = project.git.names("ls-files", "-co", "--exclude-standard", "-z") if project.git else project.files
    names = {name for name in listed if name.endswith((*PYTHON_SUFFIXES, *_SETTINGS))}
    for package in {posixpath.dirname(name) for name in names if name.endswith("__init__.py")}:
        # Ignored modules, such as a generated `_version.py`, are imported too.
        names.update(file.relative_to(top).as_posix() for file in (top / package).glob("*.py"))
    old = _base_files(project, in_scope)
    for name in names | old.keys():
        with suppress(OSError):
            if (data := old[name] if name in old else (top / name).read_bytes()) is not None:
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(data)
                date_by_content(copy / name, data)
    (copy / project.prefix).mkdir(parents=True, exist_ok=True)
    # A plugin, such as Django's, imports the settings, which may read the files beside them.
    folders = {posixpath.dirname(name) for name in names} | {""}
    beside = {name for name in listed if posixpath.dirname(name) in folders} - names - old.keys()
    for name in beside | {folder + name for folder in ("", project.prefix) for name in (".venv", ".env")}:
        with suppress(OSError):
            if (top / name).exists():
                (copy / name).symlink_to(top / name)
    return copy / project.prefix


def _base_files(project: Project, in_scope: set[str]) -> dict[str, bytes | None]:
    """By their paths in the repository; None for a file that was not there."""
    wanted = {path for path in in_scope if path.endswith((*PYTHON_SUFFIXES, *_SETTINGS))}
    files: dict[str, bytes | None] = {path: project.original(path).data for path in wanted if project.readable(path)}
    for change in project.changes if project.git_changes and not project.scope.everything else ():
        if wanted.intersection(change.paths) and project.git_changes:
            old = project.base_source(change.new) if change.new else None
            if old and old.is_python and old.tree is None:  # One syntax error would hide all the old findings.
                continue
            files.update(dict.fromkeys(change.paths))
            if change.old:
                files[change.old] = project.git_changes.base_bytes(change.old)
    return {project.prefix + path: data for path, data in files.items()}
