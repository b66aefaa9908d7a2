"""Healthy, broken and not checked."""

import msgspec
import pytest

from heal_action.core.report import CheckRecord, ErrorRecord, Report
from heal_action.output import summary, terminal

RUFF, TESTS = CheckRecord("ruff", True), CheckRecord("tests", True, "3 of 9")
NO_PYTEST = CheckRecord("tests", False, "pytest is not installed", "Install it.")
BROKEN = {"final_status": "failed_unfixable", "errors_classified": (ErrorRecord("NameError", "x"),)}


def report(**fields):
    return Report(run_id="1", correlation_id="1", started_at="2025-01-01T00:00:00Z", files_checked=1, **fields)


@pytest.mark.parametrize(
    ("fields", "verdict", "status", "last_line"),
    [
        ({"checks": (RUFF, TESTS)}, "healthy", 0, "Healthy: 1 file checked. Ran ruff and tests (3 of 9)."),
        ({"checks": (RUFF,)}, "healthy", 0, "Healthy: 1 file checked. Ran ruff. No tests ran."),
        ({"checks": (RUFF, NO_PYTEST)}, "not checked", 0, "Not checked: tests did not run. Ran ruff."),
        (
            {"checks": (RUFF, TESTS, NO_PYTEST)},
            "not checked",
            0,
            "Not checked: tests did not run in full. Ran ruff and tests (3 of 9).",
        ),
        (
            {"checks": (RUFF, NO_PYTEST), **BROKEN},
            "broken",
            1,
            "Broken: 1 problem remains. Ran ruff. Not checked: tests.",
        ),
    ],
)
def test_the_last_line_gives_the_verdict_and_what_ran(capsys, fields, verdict, status, last_line):
    made = report(**fields)
    terminal.show(made)
    printed = capsys.readouterr().out

    assert (made.verdict, made.exit_status, printed.splitlines()[-1]) == (verdict, status, f"heal: {last_line}")
    for text in (printed, summary.render(made)):
        assert ("pytest is not installed. Install it." in text) == (NO_PYTEST in made.checks)
        assert ("Healthy" in text) == (verdict == "healthy")


def test_a_report_from_before_the_verdict_gets_the_right_one():
    stored = msgspec.to_builtins(report(**BROKEN))
    del stored["verdict"], stored["checks"]

    assert msgspec.convert(stored, Report).verdict == "broken"
