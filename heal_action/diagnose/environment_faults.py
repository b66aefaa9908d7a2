"""Reads from a failure's exceptions and output whether the environment is at fault, and how."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from heal_action.core.memo import memoize
from heal_action.core.records import Failure, Finding, Frame
from heal_action.diagnose import failures
from heal_action.diagnose.context import Context
from heal_action.execute.tracebacks import COLOUR

Category = Literal[
    "", "disk_full", "credentials", "certificate", "rate_limit", "busy_resource", "permissions", "schema", "network"
]

MAX_LINES = 30
MAX_CATEGORY_LINES = 5
"""A program has recovered from an error before these last lines, unless it is Node or npm, whose errors are long."""

# These are about the code, though their messages may quote any error.
_CODE_ERRORS = re.compile(
    r"(Assertion|Name|UnboundLocal|Attribute|Type|Key|Index|Value|Syntax|Import|ModuleNotFound|JSONDecode)Error|Failed"
)
_SUBPROCESS_ERRORS = re.compile(r"CalledProcessError|GitCommandError|ProcessExecutionError|UnmetCriterion")
_FAILED_CHECK = r"(?m)AssertionError|^(?:not ok|FAIL(?:ED)?)\b"
_JSON_ERROR = r"(?m)JSONDecodeError|^SyntaxError: .*\bJSON\b|EJSONPARSE|^jq: error|^(?:jq: )?parse error"
# git translates its messages, but not the path in them.
_LOCK = r"""['"«„] ?((?:\w:)?[/\\][^\n]*?\.lock) ?['"»“]|lock config file (.+): File exists"""
_IN_NODE_MODULES = r"[^\n']*[/\\]node_modules[/\\]"
_DAMAGED_NODE_MODULES = (
    rf"(?m)(?:Cannot find (?:module|package) '|Invalid package config |Error parsing ){_IN_NODE_MODULES}"
    rf"|^{_IN_NODE_MODULES}.*:\d+\n(?:.*\n){{0,4}}SyntaxError"
    rf"|Cannot find module '\.[^']*'\nRequire stack:\n- {_IN_NODE_MODULES}"
)


def _status(codes: str) -> str:
    lead = r"HTTP(?: Error|/[\d.]+)?|status(?: code)?|returned error|(?:Client|Server) error"
    return rf"(?:{lead})[:= ']+(?:{codes})\b|\b(?:{codes}) (?:Client|Server) Error"


# The first that matches wins: a refusal often comes wrapped in a connection error.
_CATEGORIES: dict[Category, str] = {
    "disk_full": r"No space left on device|\bE(?:NOSPC|DQUOT)\b|Disk quota exceeded|database or disk is full"
    r"|not enough space on the disk",
    "credentials": rf"{_status('401|403(?!.*rate limit)')}|\b401 Unauthorized|authentication failed"
    r"|^(?:(?:No|Default|Partial)Credentials|\w*Authentication|Refresh)Error|^BadCredentials|ExpiredToken"
    r"|Permission denied \(publickey|Access denied for user|(?:invalid|bad) (?:api key|credentials)"
    r"|token (?:has |is )?expired|could not read Username|\bcode E401\b",
    "certificate": r"CERTIFICATE_VERIFY_FAILED|SSL certificate problem|CERT_HAS_EXPIRED|self.signed certificate",
    "rate_limit": rf"{_status('429')}|Too Many Requests|rate.?limit(?:ed\b|Error|Exceeded| exceeded| reached)"
    r"|ThrottlingException",
    "busy_resource": r"database (?:table )?is locked|(?:Device or resource|Resource|Text file) busy|\bEBUSY\b"
    r"|Resource temporarily unavailable|Address already in use|EADDRINUSE|being used by another process"
    r"|deadlock detected|too many (?:connections|clients)",
    "permissions": r"^PermissionError|Permission denied|\bE(?:ACCES|PERM|ROFS)\b|Read-only file system"
    r"|Operation not permitted|attempt to write a readonly database",
    "schema": r"no such (?:table|column)|has no column named|(?:relation|column) \S+ (?:of .* )?does not exist"
    r"|Unknown column|Table \S+ doesn't exist|schema (?:version )?mismatch|^InconsistentMigrationHistory",
    "network": rf"{_status('50[234]')}|\b50[234] (?:Bad Gateway|Service Unavailable|Gateway Time)"
    r"|^(?:(?:New|API|Endpoint)?Connect(?:ion)?(?:Refused|Reset|Aborted)?Error|gaierror|RemoteDisconnected"
    r"|IncompleteRead|ChunkedEncodingError|ServerDisconnectedError|(?:Connect|Read)Timeout(?:Error)?)\b"
    r"|^(?:TimeoutError|timeout): .*timed out|Connection (?:refused|reset|timed out)|Network is unreachable"
    r"|No route to host|Temporary failure in name resolution|Name or service not known|Could not resolve host"
    r"|\bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|AI_AGAIN|NOTFOUND|NETUNREACH)\b|socket hang up"
    r"|curl: \((?:6|7|28|52|56)\)|Failed to connect to",
}
# A server that a test starts answers 500 when the code is wrong.
_SERVER_ERROR = rf"{_status('500')}|\b500 Internal Server Error"


class JsonError(NamedTuple):
    position: tuple[int, int] | None = None
    """The line and column, both from 1."""
    problem: Literal["", "trailing comma", "byte order mark", "wide encoding"] = ""


class Fault(NamedTuple):
    """What the text of a failure says. What it does not say is empty."""

    text: str = ""
    """The text itself, for the user's own patterns."""
    category: Category = ""
    category_line: str = ""
    """The line that shows the category."""
    retry_after: int = 0
    error_line: str = ""
    """The first line that looks like an error, for a program that is not Python."""
    project_paths: tuple[str, ...] = ()
    """Absolute paths under the project's root."""
    locks: tuple[str, ...] = ()
    """Lock files that could not be created because they exist."""
    git_failed: bool = False
    """git exited with a fatal error."""
    json_error: JsonError | None = None
    json_files: tuple[str, ...] = ()
    missing_node_package: str = ""
    missing_program: str = ""
    damaged_node_modules: bool = False


def read(finding: Finding, context: Context) -> Fault:
    if not is_failure(finding):
        return Fault()
    failure, text = finding.failure, _text(finding, context, MAX_LINES)
    if failure and failure.exception == "AssertionError":
        return Fault(text)
    fault = _parse(context, text)
    if _is_about_the_code(failure, finding, context) if failure else re.search(_FAILED_CHECK, text):
        return fault
    if not re.search(r"(?m)^(?:Node\.js v|npm (?:error|ERR!))", text):
        text = _text(finding, context, MAX_CATEGORY_LINES)
    category, line = _categorise(context, text, in_test=bool(finding.tests))
    return fault._replace(category=category, category_line=line)


def is_failure(finding: Finding) -> bool:
    """Whether it made a command fail, unlike a checker's finding or a warning."""
    return finding.source == failures.SOURCE or finding.failure is not None


def frames(finding: Finding) -> list[Frame]:
    """Those of its exception, and then of each cause."""
    return [frame for link in _chain(finding.failure) for frame in link.frames]


def change_may_be_at_fault(finding: Finding, context: Context) -> bool:
    """A test that fails in code that the change touched may have lost its mock, or misspelt a column."""
    paths = {frame.path for frame in frames(finding)}
    return bool(finding.tests) and not paths.isdisjoint(change.new for change in context.project.changes)


def json_file_names(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"(?<![\w./\\:~-])[\w./\\:~-]*\.json\b", text))


def _chain(failure: Failure | None) -> Iterator[Failure]:
    while failure:
        yield failure
        failure = failure.cause


def _text(finding: Finding, context: Context, lines: int) -> str:
    """The exceptions, or the last lines of a program that has none. A test's output may be another test's."""
    run = context.diagnosis.run_of(finding.command)
    parts = [f"{link.exception}: {link.message}" for link in _chain(finding.failure)]
    if run and not finding.tests and (not finding.failure or _SUBPROCESS_ERRORS.match(finding.failure.exception)):
        parts += (line[:1000] for line in run.output.strip().splitlines()[-lines:])
    return COLOUR.sub("", "\n".join(parts))


@memoize
def _parse(context: Context, text: str) -> Fault:
    def first(pattern: str) -> str:
        return next(iter(re.findall(pattern, text, re.MULTILINE)), "")

    locks = re.findall(_LOCK, text) if "Permission denied" not in text else []
    return Fault(
        text,
        retry_after=int(first(r"(?i)retry.after\W{1,4}(\d{1,4})\b") or 0),
        error_line=first(r"^\w*Error\b.*: .+|^.*: .*not found$")[:300],
        project_paths=tuple(re.findall(rf"{re.escape(str(context.project.root))}[^\s':]*", text)),
        locks=tuple(lock or f"{config}.lock" for lock, config in locks),
        git_failed=bool(first(r"\ACalledProcessError: Command '\W*git\b.* exit status 128\.$")),
        json_error=_json_error(text),
        json_files=json_file_names(text),
        missing_node_package=first(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)(?:/[^']*)?'"),
        missing_program=first(r"^\S*sh: (?:(?:line )?\d+: )?([\w.-]+): (?:command )?not found"),
        damaged_node_modules=bool(first(_DAMAGED_NODE_MODULES)),
    )


def _json_error(text: str) -> JsonError | None:
    if re.match(r"UnicodeDecodeError: .*byte 0xf[ef] in position 0", text):
        return JsonError(problem="wide encoding")
    if "UTF-8 BOM" in text:
        return JsonError((1, 1), "byte order mark")
    if place := re.search(r"line (\d+) column (\d+) \(char", text):
        return JsonError((int(place[1]), int(place[2])), "trailing comma" if "trailing comma" in text else "")
    return JsonError() if re.search(_JSON_ERROR, text) else None


@memoize
def _categorise(context: Context, text: str, *, in_test: bool) -> tuple[Category, str]:
    for category, pattern in _CATEGORIES.items():
        if line := _line_with(pattern, text):
            return category, line
    line = "" if in_test else _line_with(_SERVER_ERROR, text)
    return "network" if line else "", line


def _line_with(pattern: str, text: str) -> str:
    found = re.search(rf"^.*?(?:{pattern}).*", text, re.IGNORECASE | re.MULTILINE)
    return found[0].strip()[:300] if found else ""


def _is_about_the_code(failure: Failure, finding: Finding, context: Context) -> bool:
    if _CODE_ERRORS.fullmatch(failure.exception):
        return True
    *_, first = _chain(failure)
    if not finding.tests or not first.frames:
        return False
    # In a test, an error raised by a mock or by the project itself is not the environment's.
    origin = first.frames[-1]
    if not origin.in_project:
        return bool(re.search(r"[/\\](\w*mock\w*|responses|respx)(\.py$|[/\\])", origin.path))
    source = context.project.readable(origin.path)
    return bool(source and re.search(r"\braise\b", source.line(origin.line)))
