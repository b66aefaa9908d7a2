"""pylint, where the project sets it up."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from heal_action.core.errors import ToolError
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import linters
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.source import Source

# The compiler reports the first, and the others depend on which files are checked together.
_OPTIONS = ("--disable=syntax-error,duplicate-code,cyclic-import", "--output-format=json", "--persistent=n")
_LENIENT = re.compile(r"^\s*(fail[-_]under\s*=\s*(?!10)\d|exit[-_]zero\s*=\s*[tTyY])", re.MULTILINE)


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    configuration = linters.configuration(session.project, "pylint")
    if configuration is None or not sources or not (pylint := linters.executable(session, "pylint")):
        return
    if session.settings.no_run:
        raise ToolError("pylint can import project code, so with --no-run it was skipped.")
    # A project that goes by pylint's score lets single messages pass.
    severity = Severity.LOW if _LENIENT.search(configuration) else Severity.MEDIUM
    for paths, data in linters.calls(session, sources):
        files = [f"./{path}" if path[0] == "-" else path for path in paths]
        argv = [pylint, *_OPTIONS, *([] if data is None else ["--from-stdin"]), *files]
        for item in _answer(session, argv, data):
            if (path := session.project.relative(item["path"]) or "") in paths and item["type"] != "info":
                message = f"{item['message']} ({item['symbol']})"
                yield Finding("pylint", item["message-id"], message, severity, "lint", path, item["line"] or 1)


def _answer(session: Session, argv: list[str], data: bytes | None) -> list[dict[str, Any]]:
    done = session.run_tool(argv, stdin=data, engine="pylint")
    if b"No files to lint" in done.stdout:
        return []
    try:
        # A plugin or an `init-hook` may print before it.
        return msgspec.json.decode(b"[" + (b"\n" + done.stdout).rpartition(b"\n[")[2], type=list[dict[str, Any]])
    except msgspec.DecodeError:
        raise ToolError(f"pylint failed, so it was skipped: {' '.join(done.output.split())[-400:]}") from None


CHECK = Check("pylint", ("lint",), _run)
