"""Records each test's result under unittest, and under the runners built on it, such as Django's."""

from __future__ import annotations

import sys
from typing import Any, Callable

from . import channel, unittest_selection
from .debugger import describe

_OUTCOMES = {
    "addSuccess": "passed",
    "addError": "failed",
    "addFailure": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addSubTest": "failed",
    "startTest": "started",
}
_import_failures: dict[str, dict[str, Any]] = {}


def attach() -> None:
    result, loader = sys.modules["unittest.result"].TestResult, sys.modules["unittest.loader"]
    for method, outcome in _OUTCOMES.items():
        setattr(result, method, _recording(getattr(result, method), outcome))
    unittest_selection.attach(_is_the_run)
    original = loader._make_failed_import_test

    def failed_import(name: str, *rest: Any) -> Any:
        # The loader keeps only the text of this error.
        if error := sys.exc_info()[1]:
            _import_failures[name] = describe(error)
        return original(name, *rest)

    vars(loader)["_make_failed_import_test"] = failed_import


def _is_the_run(result: Any) -> bool:
    """A plain TestResult belongs to a test that is itself testing tests."""
    return hasattr(result, "separator1") and f"{__package__}.pytest_plugin" not in sys.modules


def _recording(original: Callable[..., Any], outcome: str) -> Callable[..., Any]:
    def method(result: Any, test: Any, *details: Any, **named: Any) -> Any:
        if _is_the_run(result):
            _record(test, outcome, original.__name__, details)
        return original(result, test, *details, **named)

    return method


def _record(test: Any, outcome: str, method: str, details: tuple[Any, ...]) -> None:
    name = str(test.id())
    raised = details[-1] if details and isinstance(details[-1], tuple) else None
    if outcome == "started":
        channel.hide_from_children()
        channel.send("start", name)
    elif outcome != "failed":
        channel.send("test", name, outcome, None)
    elif raised:
        failed_import = _import_failures.get(name.partition("._FailedTest.")[2])
        channel.send("test", name, outcome, failed_import or describe(raised[1]))
    elif method != "addSubTest":
        channel.send("test", name, outcome, {"exception": "Failed", "message": "unexpected success"})
