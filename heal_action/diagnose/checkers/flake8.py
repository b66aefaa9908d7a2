"""flake8, with ruff's fixes for the rules that the two share."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import linter_support, ruff_tool
from heal_action.diagnose.checkers import Check, SampleFault, Tool
from heal_action.execute.session import Session
from heal_action.project import config_files, globs
from heal_action.project.source import Source

_FILES = dict.fromkeys((".flake8", "setup.cfg", "tox.ini"), r"^\[flake8]")
_FORMAT = "--format=%(path)s\t%(row)d\t%(col)d\t%(code)s\t%(text)s"
_FIXABLE = ("F401", "F541", "E401", "E703", "E713", "E714", "W291", "W292", "W293", "W605")
_MYPY_CODES = {"F811": ("no-redef",), "F821": ("name-defined", "used-before-def", "possibly-undefined")}


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    command = [*TOOL.command(session), "--exit-zero", "--color=never", _FORMAT]
    text = linter_support.configuration(session.project, _FILES) or ""
    sections = config_files.parse_ini(text, "flake8's configuration")
    if session.settings.no_run and "flake8:local-plugins" in sections:
        raise ToolError("flake8's local plugins are project code, so with --no-run flake8 was skipped.")
    # flake8 checks a file that it is given, even in a folder that is excluded.
    values = (sections.get("flake8", {}).get(key, "") for key in ("exclude", "extend-exclude", "extend_exclude"))
    excluded = re.findall(r"[^,\s]+", re.sub(r"#.*", "", "\n".join(values)))
    sources = [source for source in sources if not globs.matches(source.path, excluded)]
    return list(_with_fixes(session, sources, list(_findings(session, command, sources))))


def _findings(session: Session, command: list[str], sources: Sequence[Source]) -> Iterator[Finding]:
    for paths, data in linter_support.inputs(session, sources):
        files = ["--", *paths] if data is None else [f"--stdin-display-name={paths[0]}", "-"]
        done = session.run_tool([*command, *files], stdin=data, engine="flake8")
        if done.status:
            raise ToolError(f"flake8 failed, so it was skipped: {' '.join(done.output.split())[-400:]}")
        for name, line, column, code, text in re.findall(r"^(.+)\t(\d+)\t(\d+)\t(\w+)\t(.*?)\r?$", done.output, re.M):
            if (path := session.project.relative(name) or "") in paths and code != "E999":
                yield _finding(code, text, path, int(line), int(column) - 1)


def _finding(code: str, message: str, path: str, line: int, column: int) -> Finding:
    kind, quoted = ruff_tool.KINDS.get(code, Kind.OTHER), "".join(message.split("'")[1:2])
    name, facts = quoted if kind is Kind.UNUSED_IMPORT else "", Facts(name=quoted.partition(" as ")[0])
    return Finding("flake8", code, message, Severity.MEDIUM, "lint", path, line, column, name, kind=kind, facts=facts)


def _with_fixes(session: Session, sources: Sequence[Source], findings: list[Finding]) -> Iterator[Finding]:
    paths = {finding.path for finding in findings if finding.code in _FIXABLE}
    sources = [source for source in sources if source.path in paths]
    from_ruff = defaultdict(list)
    for found in ruff_tool.check(session, sources, ["--isolated", f"--select={','.join(_FIXABLE)}"], own=True):
        from_ruff[found.path, found.line, found.code].append(found)
    for finding in findings:
        on_line = from_ruff[finding.path, finding.line, finding.code]
        same = next((found for found in on_line if finding.name in ("", found.name)), None)
        yield replace(finding, fix=same.fix, fix_is_safe=same.fix_is_safe) if same else finding


TOOL = Tool(
    name="flake8",
    is_set_up=lambda project: linter_support.configuration(project, _FILES) is not None,
    sample=SampleFault("a lint error", "lint", "F632", 'print(input() is "yes")\n', {".flake8": "[flake8]\n"}),
    project_only=True,
)
CHECK = Check("flake8", ("lint",), _run, tool=TOOL, equivalent_codes=lambda code: (code, *_MYPY_CODES.get(code, ())))
