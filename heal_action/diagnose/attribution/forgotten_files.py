"""Finds the files that a commit needs, and that git does not track. Tests pass with them here, and nowhere else."""

import ast
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from heal_action.core.kinds import Facts, Kind
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.core.records import CommandRun, Finding, Severity
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.project import generated
from heal_action.project.git import Git
from heal_action.project.project import Project
from heal_action.project.source import Source

MAX_IGNORED_FILES = 5000
MAX_CHANGED_FILES = 200
MAX_SUSPECTS = 4
"""For which the tests are run one file at a time."""
_NEVER_COMMITTED = lazy_regex(
    r"(^|/)(\.env[^/]*|\.?venv|\.[tn]ox|__pycache__|\.\w+_cache|node_modules|site-packages|_?build|dist|target|htmlcov"
    r"|[^/]*\.egg-info|_version\.py|[^/]*\.(so|pyd|pyc|mo))(/|$)"
)
_TEST_MODULE = lazy_regex(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "Makefile")


@memoize
def left_out(session: Session) -> set[str]:
    """The files on this machine that the commit lacks, and might need."""
    project = session.project
    if not (project.git and project.git_changes and project.touched):
        return set()
    untracked = set(project.git_changes.untracked).difference(project.touched)
    ignored = _newly_named(session, project.git, _written_lines(project))
    return {path for path in untracked if not _NEVER_COMMITTED.search(path)} | ignored


def findings(session: Session, runner: Runner, runs: Sequence[CommandRun]) -> list[Finding]:
    if not (local := left_out(session)):
        return []
    project, written = session.project, _written_lines(session.project)
    needs = {need.facts.path: need for need in _imports(project, local)}
    for run in (run for run in runs if run.ok and run.command.repeatable and not needs):
        needs |= {need.facts.path: need for need in _by_tests(session, runner, run, local, written)}
    return list(needs.values())


def _finding(needed: str, why: str, path: str = "", line: int = 0, tests: tuple[str, ...] = ()) -> Finding:
    message = f"{needed} is not in the commit, but {why}"
    finding = Finding("git", "untracked-file", message, Severity.HIGH, "environment", path or needed, line)
    return replace(finding, tests=tests, kind=Kind.UNTRACKED_FILE, facts=Facts(path=needed))


def _written_lines(project: Project) -> dict[tuple[str, int], str]:
    staged = set(project.touched)
    paths = [change.new for change in project.changes if change.new in staged and change.new]
    sources = filter(None, map(project.readable, paths[:MAX_CHANGED_FILES]))
    return {
        (source.path, line): source.line(line)
        for source in sources
        if not source.path.endswith((".gitignore", ".md", ".rst"))
        for line in sorted(_new_lines(project, source))
    }


def _new_lines(project: Project, source: Source) -> list[int]:
    old = project.base_source(source.path)
    known = set(old.lines) if old else set()
    return [number for number, line in enumerate(source.lines, 1) if line not in known]


def _word(path: str) -> str:
    """By which code would name the file."""
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if name == "__init__.py" else name.rpartition(".")[0] or name


def _words(text: str) -> set[str]:
    return {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text), *re.findall(r"([\w.-]+)\.\w+", text)}


def _newly_named(session: Session, git: Git, written: dict[tuple[str, int], str]) -> set[str]:
    """The ignored files that the change is the first to name, and that no program writes."""
    project, words = session.project, _words("\n".join(written.values()))
    found = set()
    for path in (path for path in islice(_ignored(project, git), MAX_IGNORED_FILES) if _word(path) in words):
        name, source = posixpath.basename(path), project.readable(path)
        if name in project.text(*_BUILD_FILES) or (source and generated.is_generated(source, session.settings)):
            continue
        if not _was_named(project, git, path):
            found.add(path)
    return found


def _ignored(project: Project, git: Git) -> Iterator[str]:
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for name in git.names(*listing, "--", project.prefix or "."):
        if _NEVER_COMMITTED.search(path := name.removeprefix(project.prefix)):
            continue
        yield from () if path.endswith("/") else [path]
        for folder, folders, files in os.walk(project.root / path):
            is_foreign = "pyvenv.cfg" in files or "conda-meta" in folders or ".git" in (*files, *folders)
            folders[:] = [] if is_foreign else [each for each in folders if not _NEVER_COMMITTED.search(each)]
            inside = os.path.relpath(folder, project.root).replace(os.sep, "/")
            yield from (f"{inside}/{file}" for file in files if not (is_foreign or _NEVER_COMMITTED.search(file)))


def _was_named(project: Project, git: Git, path: str) -> bool:
    if not (project.git_changes and (base := project.git_changes.base)):
        return False
    name = posixpath.basename(path)
    patterns = [] if name == "__init__.py" else [re.sub(r"[^\w-]", ".", name)]
    if path.endswith(".py"):
        word = re.sub(r"\W", ".", _word(path))
        patterns += [f"(from|import) (.*[ .,])?{word}([ .,]|$)"]
    arguments = (argument for pattern in patterns for argument in ("-e", pattern))
    holders = git.query("grep", "-lIE", *arguments, base, "--").splitlines()
    return any(not holder.endswith("ignore") for holder in holders)


def _imports(project: Project, local: Collection[str]) -> Iterator[Finding]:
    """Those that the commit adds, and those of a module that it takes out of git."""
    if not (modules := {path for path in local if path.endswith(".py")}):
        return
    from heal_action.analysis.guarded import is_guarded
    from heal_action.analysis.module_paths import Layout

    layout = Layout({*project.python_files, *modules})

    def loaded(source: Source | None) -> Iterator[tuple[str, ast.stmt]]:
        for name, statement in _imported_names(source) if source else ():
            stem = layout.locate(source.path, name) if source else None
            while stem:  # Importing a module runs the packages above it.
                if (file := layout.file(stem)) in modules:
                    yield file, statement
                stem = posixpath.dirname(stem) if layout.is_package(posixpath.dirname(stem)) else ""

    staged = [project.readable(path) for path in project.touched if path.endswith(".py")]
    for source in filter(None, staged):
        earlier = {file for file, _ in loaded(project.base_source(source.path))}
        for file, statement in loaded(source):
            if file not in earlier and not is_guarded(source, statement):
                yield _finding(file, f"{source.path} imports it", source.path, statement.lineno)


def _imported_names(source: Source) -> Iterator[tuple[str, ast.stmt]]:
    from heal_action.analysis.imports import origin

    for node in ast.walk(source.tree) if source.tree else ():
        if isinstance(node, ast.Import):
            yield from ((alias.name, node) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
            yield origin(node), node
            yield from ((module + alias.name, node) for alias in node.names)


def _by_tests(
    session: Session, runner: Runner, run: CommandRun, local: set[str], written: dict[tuple[str, int], str]
) -> Iterator[Finding]:
    """A file that the tests used or that the change names is needed if tests fail without it, and did not before."""
    project, words = session.project, _words("\n".join(written.values()))
    local = {path for path in local if not _TEST_MODULE.search(path)}
    users = runner.users(run.command, local)
    suspects = sorted(users if users is not None else (path for path in local if _word(path) in words))
    first = {test for tests in (users or {}).values() for test in tests}
    passed = [*(test for test, outcome in run.outcomes.items() if outcome == "passed"), *sorted(run.unaffected)]
    untracked = set(project.git_changes.untracked if project.git_changes else ())
    tests = [test for test in passed if test.partition("::")[0] not in untracked]
    tests = [test for test in tests if test in first] or tests
    if not suspects or not tests:
        return
    from heal_action.diagnose.attribution.reruns import Reruns

    session.log.doing("diagnose", "untracked", "Running the tests without the files that git does not track")
    reruns = Reruns(session, runner, run)

    def failing(tests: Sequence[str], without: Sequence[str], revision: str = "") -> list[str]:
        with reruns.in_copy(revision, without) as place:
            return place.run(tests, exhaustive=False).failed

    if not (broken := failing(tests, suspects)):
        return
    witness = [test for test in tests if test == broken[0] or test.startswith(f"{broken[0]}::")] or tests[:1]
    base = project.git_changes.base if project.git_changes else ""
    if failing(witness, ()) or (base and failing(witness, suspects, base)):
        return
    needed = [path for path in suspects if failing(witness, [path])] if 1 < len(suspects) <= MAX_SUSPECTS else []
    for path in needed or suspects:
        place = next((place for place, text in written.items() if _word(path) in _words(text)), ("", 0))
        yield _finding(path, "the tests fail without it", *place, tests=(witness[0],))
