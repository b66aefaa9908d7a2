"""pylint."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from heal_action.core.kinds import Facts, Kind
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import linter_support, programs
from heal_action.diagnose.checkers import Check, SampleFault, Tool
from heal_action.diagnose.declared import Checker, option_values
from heal_action.diagnose.installations import NotCheckedError
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session
from heal_action.project.checks import DeclaredCheck
from heal_action.project.source import Source

_FILES = {
    **dict.fromkeys(("pylintrc", ".pylintrc", "pylintrc.toml", ".pylintrc.toml"), ""),
    "pyproject.toml": r"^\[tool\.pylint[].]",
    **dict.fromkeys(("setup.cfg", "tox.ini"), r"^\[pylint[].]"),
}
# The compiler reports the first, and the others depend on which files are checked together.
_OPTIONS = ("--disable=syntax-error,duplicate-code,cyclic-import", "--output-format=json", "--persistent=n")
_LENIENT = lazy_regex(r"^\s*(fail[-_]under\s*=\s*(?!10)\d|exit[-_]zero\s*=\s*[tTyY])", re.MULTILINE)
_KINDS = {"E0601": Kind.UNBOUND_LOCAL, "E0602": Kind.UNDEFINED_NAME, "E0603": Kind.UNDEFINED_EXPORT}
# The codes of ruff, flake8 and mypy, and pylint's for the same fault.
_SAME_RULE = {
    "F401": ("W0611",),
    "F541": ("W1309",),
    "F811 no-redef": ("E0102", "W0404"),
    "F821 name-defined used-before-def possibly-undefined": ("E0602", "E0601"),
    "F822": ("E0603",),
    "F841": ("W0612",),
    "F403": ("W0401",),
    "F632": ("R0123",),
    "E401": ("C0410",),
    "E402": ("C0413",),
    "E501": ("C0301",),
    "E701": ("C0321",),
    "E711 E712": ("C0121",),
    "E721": ("C0123",),
    "E722": ("W0702",),
    "E731": ("C3001",),
    "W291 W293": ("C0303",),
    "W292": ("C0304",),
    "W605": ("W1401",),
    "B006": ("W0102",),
    "B018": ("W0104",),
    "B904": ("W0707",),
    "RET505": ("R1705",),
    "attr-defined union-attr": ("E1101", "E0611"),
    "call-arg": ("E1120", "E1121", "E1123", "E1125"),
    "import-not-found": ("E0401",),
}


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    return programs.on_files(session, CHECKER, sources, _check, _covers)


def _covers(check: DeclaredCheck, path: str) -> bool:
    """A target may be a module's name."""
    module = check.local(path).removeprefix("src/").removesuffix(".py").replace("/", ".")
    return check.covers(path) or any(f"{module}.".startswith(f"{target}.") for target in check.paths)


def _check(program: Program, sources: Sequence[Source]) -> Iterator[Finding]:
    session, check = program.session, program.check
    if session.settings.no_run:
        raise NotCheckedError("pylint can import project code.", "Run heal without --no-run.")
    files = dict.fromkeys(option_values(check, "--rcfile"), "") or _FILES
    given = [f"{name}={value}" for name in ("fail-under", "ignore") for value in option_values(check, f"--{name}")]
    configuration = "\n".join([linter_support.configuration(program.folder, files) or "", *given])
    # A project that goes by pylint's score lets single messages pass.
    severity = Severity.LOW if _LENIENT.search(configuration) else Severity.MEDIUM
    # pylint checks a file that it is given, even in a folder that is ignored.
    ignored = set(re.findall(r"[\w.-]+", " ".join(re.findall(r"(?m)^ignore\s*=\s*(\[[^]]*|.*)", configuration))))
    sources = [
        each for each in sources if programs.is_named(check, each.path) or ignored.isdisjoint(each.path.split("/"))
    ]
    for paths, data in linter_support.inputs(session, sources):
        names = [f"./{name}" if name[0] == "-" else name for name in map(check.local, paths)]
        argv = [*program.argv, *_OPTIONS, *([] if data is None else ["--from-stdin"]), *names]
        for item in _messages(program, argv, data):
            if item["message-id"] == "F0002":
                raise NotCheckedError(f"pylint crashed on {item['path']}.", "Run it by hand to see why.")
            if (path := program.path_of(item["path"])) in paths and item["type"] != "info":
                yield _finding(item, path, severity)


def _finding(item: dict[str, Any], path: str, severity: Severity) -> Finding:
    code, message = item["message-id"], f"{item['message']} ({item['symbol']})"
    kind, facts = _KINDS.get(code, Kind.OTHER), Facts(name="".join(message.split("'")[1:2]))
    return Finding("pylint", code, message, severity, "lint", path, item["line"] or 1, kind=kind, facts=facts)


def _messages(program: Program, argv: list[str], data: bytes | None) -> list[dict[str, Any]]:
    done = program.run(argv, data)
    if b"No files to lint" in done.stdout:
        return []
    try:
        # A plugin or an `init-hook` may print before it.
        return msgspec.json.decode(b"[" + (b"\n" + done.stdout).rpartition(b"\n[")[2], type=list[dict[str, Any]])
    except msgspec.DecodeError:
        raise program.failure(done) from None


def _equivalent_codes(code: str) -> list[str]:
    """ruff's copies of pylint's rules keep their numbers."""
    return [f"PL{code}", *(other for others, codes in _SAME_RULE.items() if code in codes for other in others.split())]


CHECKER = Checker(
    "pylint",
    lambda project: linter_support.configuration(project.root, _FILES) is not None,
    "--(output|output-format|reports|msg-template)|-[fr]",
    reads="imports",
)
TOOL = Tool(
    name="pylint",
    is_set_up=CHECKER.is_set_up,
    checker=CHECKER,
    sample=SampleFault("a lint error", "lint", "R0123", 'print(input() is "yes")\n', {".pylintrc": "[MAIN]\n"}),
    project_only=True,
    imports_project=True,
)
CHECK = Check("pylint", ("lint",), _run, tool=TOOL, equivalent_codes=_equivalent_codes)
