"""The project's own ruff rules; with no set-up, only those that find bugs."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from heal_action.core.kinds import Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import ruff_tool
from heal_action.diagnose.checkers import Check, Invocation, SampleFault, Tool
from heal_action.execute.session import Session, own_tool
from heal_action.project.source import Source

# Format strings that must raise, an assertion on a tuple, `is` with a literal, and an `except` that hides the rest.
BUGS = ("F501", "F502", "F503", "F505", "F506", "F507", "F508", "F509", "F521", "F524", "F525", "F631", "F632", "F707")
_PYTHON_2_NAMES = frozenset(
    {"unicode", "basestring", "long", "xrange", "unichr", "raw_input", "file", "cmp", "reduce", "buffer", "execfile"}
    | {"reload", "intern", "StandardError", "WindowsError"}
)


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    configuration = ruff_tool.configuration(session.project) if session.settings.wants("lint") else None
    if configuration is None:
        rules = ",".join((*ruff_tool.UNDEFINED_NAMES, *BUGS))
        # The newest target knows every built-in name and all syntax; syntax errors are left to the compiler.
        found = ruff_tool.check(
            session, sources, ["--isolated", "--target-version=py314", f"--select={rules}"], own=True
        )
        yield from _without_python_2_names(
            sources, (finding for finding in found if finding.kind is not Kind.SYNTAX_ERROR)
        )
    else:
        # An undefined name is a bug whatever the style, unless the project's settings name these rules.
        decided = re.search(r"""["']F8(2\d?)?["']""", configuration)
        extra = [] if decided else [f"--extend-select={','.join(ruff_tool.UNDEFINED_NAMES)}"]
        yield from _without_python_2_names(sources, ruff_tool.check(session, sources, extra))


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


TOOL = Tool(
    name="ruff",
    is_set_up=lambda project: ruff_tool.configuration(project) is not None,
    read_command=_read_command,
    sample=SampleFault(
        "a lint error", "lint", "F632", 'print(input() is "yes")\n', {"ruff.toml": "lint.select = ['F']"}
    ),
    find=_find,
    bundled=True,
    has_defaults=True,
)
CHECK = Check("ruff", ("names", "lint"), _run, tool=TOOL)
