"""Security, complexity and slow patterns, from one call of ruff. The rules are those with few false alarms."""

import ast
import re
from collections.abc import Iterator

from msgspec.structs import replace

from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import engines, ruff_tool
from heal_action.diagnose.advice import Subject
from heal_action.project.project import Project
from heal_action.project.source import Source

MAX_BRANCHES = 15
PASSWORDS = ("S105", "S106", "S107")
RULES = {
    "security": (
        *PASSWORDS,
        *("S102", "S103", "S113", "S201", "S202", "S301", "S304", "S305", "S306", "S307", "S312", "S321", "S323"),
        *("S501", "S502", "S503", "S505", "S506", "S507", "S602", "S605", "S608", "S609", "S612", "S701"),
    ),
    "complexity": ("C901",),
    "performance": (
        *("PERF101", "PERF102", "PERF402", "C419", "FURB129", "RUF015", "RUF017"),
        *("ASYNC210", "ASYNC221", "ASYNC251"),
    ),
}
_SECRET = lazy_regex(r"""(["'])(?!\w+://|/)(?=[^"'\s]*\d)(?=[^"'\s]*[a-z])[^"'\s{}\\]{8,}\1""")
_BRANCH = lazy_regex(r"\s*(if|elif|for|while|except|case)\b")


def findings(subject: Subject) -> Iterator[Finding]:
    session, project = subject.session, subject.session.project
    wanted = [name for name in RULES if session.settings.uses(name)]
    if not wanted or not subject.sources:
        return
    engine_of = {code: name for name in wanted for code in RULES[name]}
    options = ["--target-version=py314", f"--config=lint.mccabe.max-complexity={MAX_BRANCHES}"]
    tightest = min(wanted, key=lambda name: engines.time_limit(session, name))
    for finding in ruff_tool.check_extra_rules(session, subject.sources, engine_of, options, tightest):
        source = project.source(finding.path)
        if _is_new(project, source, finding) and not _is_false_alarm(source, finding):
            yield replace(finding, source=engine_of[finding.code], severity=Severity.LOW, fix=())


def _is_new(project: Project, source: Source, finding: Finding) -> bool:
    if engines.in_scope(project, source.path, finding.line):
        return True
    if finding.code != "C901" or not (tree := source.transient_tree()):
        return False
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    last = next((node.end_lineno or 0 for node in functions if node.lineno == finding.line), 0)
    changed = project.changed_lines(source.path)
    return any(finding.line < line <= last and _BRANCH.match(source.line(line)) for line in changed)


def _is_false_alarm(source: Source, finding: Finding) -> bool:
    line = source.line(finding.line)
    if finding.code.startswith("S") and re.search(r"#\s*nosec\b", line):
        return True
    # A token's name, such as `TOKEN = "comma"`, is no password, and a constant shell line takes no input.
    return not _SECRET.search(line, finding.column) if finding.code in PASSWORDS else "seems safe" in finding.message
