"""The project's own ruff rules; for the files that they do not reach, only those that find bugs."""

import re
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from heal_action.core.kinds import Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import programs, ruff_tool
from heal_action.diagnose.checkers import Check, Invocation, SampleFault, Tool
from heal_action.diagnose.declared import Checker
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session, own_tool
from heal_action.project.source import Source

# Format strings that must raise, an assertion on a tuple, `is` with a literal, and an `except` that hides the rest.
BUGS = ("F501", "F502", "F503", "F505", "F506", "F507", "F508", "F509", "F521", "F524", "F525", "F631", "F632", "F707")
_PYTHON_2_NAMES = frozenset(
    {"unicode", "basestring", "long", "xrange", "unichr", "raw_input", "file", "cmp", "reduce", "buffer", "execfile"}
    | {"reload", "intern", "StandardError", "WindowsError"}
)


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    checked: set[Source] = set()

    def check(program: Program, covered: Sequence[Source]) -> list[Finding]:
        covered = ruff_tool.included(program, covered)
        found = list(_by_the_projects_rules(program, covered))
        checked.update(covered)
        return found

    found = programs.on_files(session, CHECKER, sources, check) if session.settings.wants("lint") else []
    if rest := [source for source in sources if source not in checked and not session.project.excludes(source.path)]:
        found += _bugs(session, rest)
    return _without_python_2_names(sources, iter(found))


def _by_the_projects_rules(program: Program, sources: Sequence[Source]) -> Iterator[Finding]:
    options, configuration = program.check.options, ruff_tool.configuration(program.session.project) or ""
    # An undefined name is a bug whatever the style, unless the project names these rules.
    decided = re.search(r"""["']F8(2\d?)?["']""", configuration) or re.search(r"\bF8(2\d?)?\b", " ".join(options))
    extra = [] if decided else [f"--extend-select={','.join(ruff_tool.UNDEFINED_NAMES)}"]
    only_fixable = "--fix-only" in options or "--diff" in options
    for finding in ruff_tool.check(program.session, sources, extra, program=program):
        if extra and finding.is_bad_name and program.session.project.excludes(finding.path):
            continue
        if finding.fix_is_safe or finding.is_bad_name or not only_fixable:
            yield finding


def _bugs(session: Session, sources: Sequence[Source]) -> list[Finding]:
    """With heal's own ruff, which reads none of the project's settings, since they may be for another version."""
    settings = ruff_tool.project_settings(session.project)
    # The newest target knows every built-in name and all syntax; syntax errors are left to the compiler.
    options = ["--isolated", "--target-version=py314", f"--select={','.join((*ruff_tool.UNDEFINED_NAMES, *BUGS))}"]
    if names := settings.get("builtins"):
        options.append(f"--config=builtins={msgspec.json.encode(names).decode()}")
    found = [each for each in ruff_tool.check(session, sources, options) if each.kind is not Kind.SYNTAX_ERROR]
    session.ran("bug rules")
    return [each for each in found if not ruff_tool.is_ignored(settings, each)]


def _without_python_2_names(sources: Sequence[Source], findings: Iterator[Finding]) -> Iterator[Finding]:
    """A name that is undefined under a version test is meant for another Python."""
    by_path = {source.path: source for source in sources}
    for finding in findings:
        if finding.kind is Kind.UNDEFINED_NAME and finding.name in _PYTHON_2_NAMES:
            from heal_action.analysis.guarded import version_guarded

            if version_guarded(by_path[finding.path], finding.line):
                continue
        yield finding


def _read_command(session: Session, invocation: Invocation) -> Iterator[Finding]:
    arguments = ruff_tool.without_output_options(invocation.arguments)
    if arguments[:1] != ["check"]:
        return
    broken = set()
    for item in ruff_tool.answer(session, [*invocation.program, "check", *ruff_tool.READ_ONLY, *arguments[1:]]):
        if not (path := session.project.relative(item["filename"])):
            continue
        source = session.project.source(path)
        finding = ruff_tool.finding(source, item)
        if finding.kind is not Kind.SYNTAX_ERROR or source.tree:
            # A notebook's positions are within a cell.
            yield finding if source.is_python else replace(finding, fix=())
        elif path not in broken:
            broken.add(path)
            yield replace(finding, severity=Severity.CRITICAL, family="syntax")


def _find(session: Session) -> str | None:
    """heal's default rules are run with heal's own ruff."""
    return (None if TOOL.is_set_up(session.project) else own_tool("ruff")) or session.find_tool("ruff")


CHECKER = Checker(
    "ruff-check",
    lambda project: ruff_tool.configuration(project) is not None,
    ruff_tool.DROPPED,
    required_version=ruff_tool.required_version,
)
TOOL = Tool(
    name="ruff",
    is_set_up=CHECKER.is_set_up,
    checker=CHECKER,
    read_command=_read_command,
    sample=SampleFault(
        "a lint error", "lint", "F632", 'print(input() is "yes")\n', {"ruff.toml": "lint.select = ['F']"}
    ),
    find=_find,
    bundled=True,
    has_defaults=True,
)
CHECK = Check("ruff", ("names", "lint"), _run, tool=TOOL)
