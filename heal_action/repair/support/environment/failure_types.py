"""Tells from a failure's own words that its surroundings are at fault. The same failure always gets the same class."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.core.records import Failure, Finding
from heal_action.diagnose import failures
from heal_action.diagnose.context import Context

LAST_LINES = 30
DYING_LINES = 5
"""What a program said before these it has got over, unless it is Node or npm, whose errors are long."""

# Whatever such an exception says, it is about the code: its message may quote any error.
_FAULTS_OF_CODE = re.compile(
    r"(Assertion|Name|UnboundLocal|Attribute|Type|Key|Index|Value|Syntax|Import|ModuleNotFound|JSONDecode)Error|Failed"
)
_RUNS_A_PROGRAM = re.compile(r"CalledProcessError|GitCommandError|ProcessExecutionError|UnmetCriterion")
_FAILED_CHECK = re.compile(r"AssertionError|^(?:not ok|FAIL(?:ED)?)\b", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def _status(codes: str) -> str:
    lead = r"HTTP(?: Error|/[\d.]+)?|status(?: code)?|returned error|(?:Client|Server) error"
    return rf"(?:{lead})[:= ']+(?:{codes})\b|\b(?:{codes}) (?:Client|Server) Error"


# The first that matches wins: a refusal often comes wrapped in a connection error.
_CLASSES = {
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


class Symptom(NamedTuple):
    kind: str
    line: str
    """The words that show it."""


def chain(failure: Failure | None) -> Iterator[Failure]:
    while failure:
        yield failure
        failure = failure.cause


def is_failure(finding: Finding) -> bool:
    """Whether a command died of it, which a checker's findings and warnings are not."""
    return finding.source == failures.SOURCE or finding.failure is not None


def text(finding: Finding, context: Context, lines: int = LAST_LINES) -> str:
    """The exceptions, or the last words of a program that has none. A test's output may be another test's."""
    run = context.diagnosis.run_of(finding.command)
    parts = [f"{link.exception}: {link.message}" for link in chain(finding.failure)]
    if run and not finding.tests and (not finding.failure or _RUNS_A_PROGRAM.match(finding.failure.exception)):
        parts += (line[:1000] for line in run.output.strip().splitlines()[-lines:])
    return _COLOUR.sub("", "\n".join(parts))


def classify(finding: Finding, context: Context) -> Symptom | None:
    failure = finding.failure
    if not is_failure(finding) or (failure and _is_about_the_code(failure, finding, context)):
        return None
    words = text(finding, context)
    if not failure and _FAILED_CHECK.search(words):
        return None
    if not re.search(r"^(?:Node\.js v|npm (?:error|ERR!))", words, re.MULTILINE):
        words = text(finding, context, DYING_LINES)
    for kind, pattern in [*_CLASSES.items(), *([] if finding.tests else [("network", _SERVER_ERROR)])]:
        if found := re.search(rf"^.*?(?:{pattern}).*", words, re.IGNORECASE | re.MULTILINE):
            return Symptom(kind, found[0].strip()[:300])
    return None


def _is_about_the_code(failure: Failure, finding: Finding, context: Context) -> bool:
    if _FAULTS_OF_CODE.fullmatch(failure.exception):
        return True
    *_, first = chain(failure)
    if not finding.tests or not first.frames:
        return False
    # In a test, an error that a mock or a `raise` of the project's started did not come from outside.
    origin = first.frames[-1]
    if not origin.in_project:
        return bool(re.search(r"[/\\](\w*mock\w*|responses|respx)(\.py$|[/\\])", origin.path))
    source = context.project.readable(origin.path)
    return bool(source and re.search(r"\braise\b", source.line(origin.line)))


def code_is_innocent(finding: Finding, context: Context) -> bool:
    """A test that fails in code that the change touched may have lost its mock, or misspelt a column."""
    passed_through = {frame.path for link in chain(finding.failure) for frame in link.frames}
    return not finding.tests or passed_through.isdisjoint(change.new for change in context.project.changes)
