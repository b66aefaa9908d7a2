"""flake8, with ruff's fixes for the rules that the two share."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import linter_support, programs, ruff_tool
from heal_action.diagnose.checkers import Check, SampleFault, Tool
from heal_action.diagnose.declared import Checker, option_values
from heal_action.diagnose.installations import NotCheckedError
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session
from heal_action.project import config_files, globs
from heal_action.project.source import Source

_FILES = dict.fromkeys((".flake8", "setup.cfg", "tox.ini"), r"^\[flake8]")
_FORMAT = "--format=%(path)s\t%(row)d\t%(col)d\t%(code)s\t%(text)s"
_FIXABLE = ("F401", "F541", "E401", "E703", "E713", "E714", "W291", "W292", "W293", "W605")
_MYPY_CODES = {"F811": ("no-redef",), "F821": ("name-defined", "used-before-def", "possibly-undefined")}


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    return list(_with_fixes(session, sources, programs.on_files(session, CHECKER, sources, _check)))


def _check(program: Program, sources: Sequence[Source]) -> Iterator[Finding]:
    check, named = program.check, option_values(program.check, "--config", "--append-config")
    texts = [linter_support.configuration(program.folder, files) for files in (_FILES, *({name: ""} for name in named))]
    sections = config_files.parse_ini("\n".join(filter(None, texts)), "flake8's configuration")
    if program.session.settings.no_run and "flake8:local-plugins" in sections:
        raise NotCheckedError("flake8's local plugins are project code.", "Run heal without --no-run.")
    # flake8 checks a file that it is given, even in a folder that is excluded.
    values = [sections.get("flake8", {}).get(key, "") for key in ("exclude", "extend-exclude", "extend_exclude")]
    values += option_values(check, "--exclude", "--extend-exclude")
    excluded = re.findall(r"[^,\s]+", re.sub(r"#.*", "", "\n".join(values)))

    def is_found(path: str) -> bool:
        return not path.endswith(".pyi") and not globs.matches(check.local(path), excluded)

    return _findings(program, [each for each in sources if programs.is_named(check, each.path) or is_found(each.path)])


def _findings(program: Program, sources: Sequence[Source]) -> Iterator[Finding]:
    for paths, data in linter_support.inputs(program.session, sources):
        names = [program.check.local(path) for path in paths]
        files = ["--", *names] if data is None else [f"--stdin-display-name={names[0]}", "-"]
        done = program.run([*program.argv, "--exit-zero", _FORMAT, *files], data)
        if done.status:
            raise program.failure(done)
        for name, line, column, code, text in re.findall(r"^(.+)\t(\d+)\t(\d+)\t(\w+)\t(.*?)\r?$", done.output, re.M):
            if (path := program.path_of(name)) in paths and code != "E999":
                yield _finding(code, text, path, int(line), int(column) - 1)


def _finding(code: str, message: str, path: str, line: int, column: int) -> Finding:
    kind, quoted = ruff_tool.KINDS.get(code, Kind.OTHER), "".join(message.split("'")[1:2])
    name, facts = quoted if kind is Kind.UNUSED_IMPORT else "", Facts(name=quoted.partition(" as ")[0])
    return Finding("flake8", code, message, Severity.MEDIUM, "lint", path, line, column, name, kind=kind, facts=facts)


def _with_fixes(session: Session, sources: Sequence[Source], findings: list[Finding]) -> Iterator[Finding]:
    paths = {finding.path for finding in findings if finding.code in _FIXABLE}
    sources = [source for source in sources if source.path in paths]
    from_ruff = defaultdict(list)
    for found in ruff_tool.check(session, sources, ["--isolated", f"--select={','.join(_FIXABLE)}"]):
        from_ruff[found.path, found.line, found.code].append(found)
    for finding in findings:
        on_line = from_ruff[finding.path, finding.line, finding.code]
        same = next((found for found in on_line if finding.name in ("", found.name)), None)
        yield replace(finding, fix=same.fix, fix_is_safe=same.fix_is_safe) if same else finding


CHECKER = Checker(
    "flake8",
    lambda project: linter_support.configuration(project.root, _FILES) is not None,
    "--(format|count|statistics|show-source|quiet|output-file|tee|benchmark|color)|-q+",
    reads="plugins",
)
TOOL = Tool(
    name="flake8",
    is_set_up=CHECKER.is_set_up,
    checker=CHECKER,
    sample=SampleFault("a lint error", "lint", "F632", 'print(input() is "yes")\n', {".flake8": "[flake8]\n"}),
    project_only=True,
)
CHECK = Check("flake8", ("lint",), _run, tool=TOOL, equivalent_codes=lambda code: (code, *_MYPY_CODES.get(code, ())))
