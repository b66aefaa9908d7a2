"""A report as SARIF 2.1.0, for code scanning and editors."""

import json
from typing import Any
from urllib.parse import quote

from heal_action.core.report import ErrorRecord, Report
from heal_action.output.annotations import describe

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
MAX_RESULTS = 5000  # GitHub shows no more


def render(report: Report) -> str:
    errors = report.errors_classified if report.is_pending else report.remaining
    found = [*((error, "error") for error in errors), *((error, "note") for error in report.advice)]
    # Code scanning refuses the whole file if one result has no place.
    placed = [(error, level) for error, level in found if error.path][:MAX_RESULTS]
    unplaced = [{"level": level, "message": _message(error, report)} for error, level in found if not error.path]
    rules = [{"id": rule} for rule in dict.fromkeys(error.error_type for error, _ in placed)]
    run = {
        "tool": {"driver": {"name": "heal", "version": report.heal_version, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": unplaced}],
        "results": [_result(error, level, report) for error, level in placed],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(error: ErrorRecord, level: str, report: Report) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(report.directory + error.path, errors="surrogateescape")},
        "region": {"startLine": max(error.line, 1)},
    }
    return {
        "ruleId": error.error_type,
        "level": level,
        "message": _message(error, report),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"heal/v1": error.id} if error.id else {},
    }


def _message(error: ErrorRecord, report: Report) -> dict[str, str]:
    # SARIF reads `[text](target)` as a link, and `{0}` as a placeholder.
    return {"text": describe(error, report).replace("](", "] (").replace("{", "{{").replace("}", "}}")}
