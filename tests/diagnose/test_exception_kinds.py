"""The table of exceptions, against what Python really raises."""

import traceback
import warnings

import pytest

from heal_action.core.kinds import Kind
from heal_action.core.records import Failure
from heal_action.diagnose.exception_kinds import classified, classify
from heal_action.execute import tracebacks

SETUP = """
import dataclasses, hashlib, io, os, re, sys, warnings

def area(width, height, *, unit="m"): ...

class Shape:
    def __init__(self, sides): ...
    def draw(): ...
"""


def raised(code):
    """As heal reads it from a traceback."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            exec(SETUP + code, {"__name__": __name__, "__package__": "os"})
    except Exception:
        return classified(tracebacks.parse(traceback.format_exc()))
    raise AssertionError(f"{code} raised nothing")


@pytest.mark.parametrize(
    ("code", "kind", "facts"),
    [
        ("total", Kind.UNDEFINED_NAME, {"name": "total"}),
        ("def f():\n n += 1\nf()", Kind.UNBOUND_LOCAL, {"name": "n"}),
        ("None.strip", Kind.MISSING_ATTRIBUTE, {"name": "strip", "type": "NoneType"}),
        ("io.StringIO().push", Kind.MISSING_ATTRIBUTE, {"name": "push", "type": "StringIO"}),
        ("os.pth", Kind.MISSING_ATTRIBUTE, {"name": "pth", "type": "module"}),
        ("Shape.size", Kind.MISSING_ATTRIBUTE, {"name": "size", "type": "type"}),
        ("raise AttributeError('no setting colour')", Kind.MISSING_ATTRIBUTE, {"words": ("no", "setting", "colour")}),
        ("import email.absent", Kind.MISSING_MODULE, {"name": "email.absent"}),
        ("from os import pth", Kind.CANNOT_IMPORT_NAME, {"name": "pth"}),
        ("from ... import x", Kind.IMPORT_BEYOND_TOP_LEVEL, {}),
        ("raise ImportError('DLL load failed')", Kind.IMPORT_ERROR, {}),
        ("area()", Kind.MISSING_ARGUMENT, {"function": "area", "parameters": ("width", "height")}),
        ("Shape()", Kind.MISSING_ARGUMENT, {"function": "Shape.__init__", "parameters": ("sides",)}),
        ("(lambda *, key: 0)()", Kind.MISSING_ARGUMENT, {"parameters": ("key",)}),
        ("area(1, 2, units=3)", Kind.UNEXPECTED_KEYWORD, {"function": "area", "name": "units"}),
        ("print(ends=3)", Kind.UNEXPECTED_KEYWORD, {"function": "print", "name": "ends"}),
        ("raise TypeError('unknown keyword: colour')", Kind.UNEXPECTED_KEYWORD, {"function": ""}),
        ("Shape(3).draw()", Kind.TOO_MANY_ARGUMENTS, {"function": "Shape.draw"}),
        ("area(1, 2, width=3)", Kind.DUPLICATE_ARGUMENT, {"function": "area", "name": "width"}),
        ("len()", Kind.WRONG_ARGUMENTS, {"function": "len"}),
        ("os()", Kind.NOT_CALLABLE, {"type": "module"}),
        ("range(1.5)", Kind.NOT_AN_INTEGER, {"type": "float"}),
        ("'a' + 1", Kind.UNSUPPORTED_OPERANDS, {"mentioned_types": {"str"}}),
        ("None + 1", Kind.UNSUPPORTED_OPERANDS, {"mentioned_types": {"NoneType"}}),
        ("hashlib.sha256('a')", Kind.WRONG_TYPE, {}),
        ("a, b = 1, 2, 3", Kind.TOO_MANY_TO_UNPACK, {}),
        ("a, b = [1]", Kind.CANNOT_UNPACK, {}),
        ("a, b = None", Kind.CANNOT_UNPACK, {"mentioned_types": {"NoneType"}}),
        ("{}['HOME']", Kind.MISSING_KEY, {"key": "'HOME'", "name": "HOME"}),
        ("{}[3]", Kind.MISSING_KEY, {"key": "3", "name": ""}),
        ("[][0]", Kind.BAD_INDEX, {}),
        ("1 / 0", Kind.DIVISION_BY_ZERO, {}),
        ("d = {1: 1}\nfor k in d: del d[k]", Kind.CHANGED_DURING_ITERATION, {}),
        ("def f(): f()\nf()", Kind.INFINITE_RECURSION, {}),
        ("assert False, \"No module named 'x'\"", Kind.FAILED_ASSERTION, {"name": ""}),
        ("warnings.warn('old', FutureWarning)", Kind.DEPRECATION, {}),
        ("warnings.warn('odd')", Kind.WARNING, {}),
        ("open('absent/rows.csv')", Kind.MISSING_FILE, {"path": "absent/rows.csv"}),
        ("raise FileNotFoundError('gone')", Kind.MISSING_FILE, {"path": ""}),
        ("int('x')", Kind.OTHER, {}),
        ("x = (", Kind.SYNTAX_ERROR, {"syntax": ""}),
        ("return 1", Kind.SYNTAX_ERROR, {"syntax": "return-outside-function"}),
        ("continue", Kind.SYNTAX_ERROR, {"syntax": "break-outside-loop"}),
        ("await x", Kind.SYNTAX_ERROR, {"syntax": "await-outside-function"}),
        ("f(a=1, 2)", Kind.SYNTAX_ERROR, {"syntax": "positional-after-keyword"}),
        ("def f(a=1, b): ...", Kind.SYNTAX_ERROR, {"syntax": "required-after-default"}),
        ("def f(a, a): ...", Kind.SYNTAX_ERROR, {"syntax": "duplicate-argument"}),
        ("def f():\n nonlocal a", Kind.SYNTAX_ERROR, {"syntax": "unbound-nonlocal"}),
        ("def f():\n a = 1\n global a", Kind.SYNTAX_ERROR, {"syntax": "late-declaration"}),
        ("try: 1\nexcept: 2\nexcept OSError: 3", Kind.SYNTAX_ERROR, {"syntax": "bare-except-not-last"}),
        ("try: 1\nx = 2", Kind.SYNTAX_ERROR, {"syntax": "try-without-handler"}),
        ("f'{}'", Kind.SYNTAX_ERROR, {"syntax": "f-string"}),
        ("(" * 300, Kind.TOO_DEEPLY_NESTED, {}),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_an_exception_gets_its_kind_and_facts(code, kind, facts):
    failure = raised(code)
    assert failure.kind is kind
    assert {field: getattr(failure.facts, field) for field in facts} == facts


@pytest.mark.parametrize("use", ["from cycle_first import value", "import cycle_first\ncycle_first.value"])
def test_an_import_cycle_is_not_a_missing_name(tmp_path, monkeypatch, use):
    (tmp_path / "cycle_first.py").write_text("import cycle_second\nvalue = 1\n")
    (tmp_path / "cycle_second.py").write_text(use)
    monkeypatch.syspath_prepend(tmp_path)
    failure = raised("import cycle_first")
    assert (failure.kind, failure.facts.name) == (Kind.IMPORT_CYCLE, "value")


def test_the_cause_is_classified_too():
    failure = raised("try:\n {}['a']\nexcept KeyError:\n total")
    assert (failure.kind, failure.cause.kind) == (Kind.UNDEFINED_NAME, Kind.MISSING_KEY)


def test_a_library_s_timeout_is_not_heal_s_time_limit():
    assert classified(Failure("Timeout", "still running after 3 s")).kind is Kind.TIMEOUT
    assert classified(Failure("Timeout", "the lock could not be acquired")).kind is Kind.OTHER


@pytest.mark.parametrize(
    ("last_line", "kind", "name"),
    [
        ("1: /usr/bin/python: No module named pytest", Kind.MISSING_MODULE, "pytest"),
        ("4: pytest: error: unrecognized arguments: --cov=src", Kind.UNKNOWN_OPTION, "--cov"),
        ("2: make: *** [test] Error 1", Kind.COMMAND_FAILED, ""),
    ],
)
def test_a_command_that_fails_without_an_exception(last_line, kind, name):
    found, facts = classify("CommandFailed", f"`python -m pytest` exited with status {last_line}")
    assert (found, facts.name) == (kind, name)
