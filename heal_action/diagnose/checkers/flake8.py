"""flake8, where the project sets it up."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import linters, ruff_tool
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project import globs
from heal_action.project.source import Source

_FORMAT = "--format=%(path)s\t%(row)d\t%(col)d\t%(code)s\t%(text)s"
_FIXABLE = ("F401", "F541", "E401", "E703", "E713", "E714", "W291", "W292", "W293", "W605")


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    configuration = linters.configuration(session.project, "flake8")
    if configuration is None or not sources or not (flake8 := linters.executable(session, "flake8")):
        return []
    if session.settings.no_run and "flake8:local-plugins" in configuration:
        raise ToolError("flake8's local plugins are project code, so with --no-run flake8 was skipped.")
    excluded = _excluded(configuration)
    sources = [source for source in sources if not globs.matches(source.path, excluded)]
    return _with_fixes(session, sources, list(_findings(session, flake8, sources)))


def _excluded(configuration: str) -> list[str]:
    """flake8 checks a file that it is given, even in a folder that is excluded."""
    section = re.split(r"^\[", configuration.partition("[flake8]")[2], flags=re.MULTILINE)[0]
    values = re.findall(r"^(?:extend[-_])?exclude\s*=(.*(?:\n[ \t]+.*)*)", section, re.MULTILINE)
    return re.findall(r"[^,\s]+", re.sub(r"#.*", "", "\n".join(values)))


def _findings(session: Session, flake8: str, sources: Sequence[Source]) -> Iterator[Finding]:
    for paths, data in linters.calls(session, sources):
        files = ["--", *paths] if data is None else [f"--stdin-display-name={paths[0]}", "-"]
        done = session.run_tool([flake8, "--exit-zero", "--color=never", _FORMAT, *files], stdin=data, engine="flake8")
        if done.status:
            raise ToolError(f"flake8 failed, so it was skipped: {' '.join(done.output.split())[-400:]}")
        for name, line, column, code, text in re.findall(r"^(.+)\t(\d+)\t(\d+)\t(\w+)\t(.*?)\r?$", done.output, re.M):
            if (path := session.project.relative(name) or "") in paths and code != "E999":
                kind, quoted = ruff_tool.KINDS.get(code, Kind.OTHER), re.search(r"'([\w.]+)", text)
                finding = Finding("flake8", code, text, Severity.MEDIUM, "lint", path, int(line), int(column) - 1)
                yield replace(finding, kind=kind, facts=Facts(name=quoted[1] if quoted else ""))


def _with_fixes(session: Session, sources: Sequence[Source], findings: list[Finding]) -> list[Finding]:
    """flake8 has no fixes, but ruff has them for the same rules."""
    paths = {each.path for each in findings if each.code in _FIXABLE}
    sources = [source for source in sources if source.path in paths]
    twins: dict[tuple[str, int, str], list[Finding]] = {}
    for twin in ruff_tool.check(session, sources, ["--isolated", f"--select={','.join(_FIXABLE)}"], own=True):
        twins.setdefault((twin.path, twin.line, twin.code), []).append(twin)

    def with_fix(finding: Finding) -> Finding:
        there = twins.get((finding.path, finding.line, finding.code), [])
        twin = next((each for each in there if finding.code != "F401" or f"'{each.name}'" in finding.message), None)
        name = finding.message.split("'")[1] if finding.code == "F401" else ""
        return replace(finding, name=name, fix=twin.fix if twin else (), fix_is_safe=bool(twin and twin.fix_is_safe))

    return list(map(with_fix, findings))


CHECK = Check("flake8", ("lint",), _run)
