"""Reads the kind and the facts of an exception or a warning from its class and its message."""

import re
from typing import Any

from msgspec.structs import replace

from heal_action.core.kinds import Facts, Kind, SyntaxProblem
from heal_action.core.records import Failure

_FUNCTION = r"(?<![\w.<>])(?P<function>[\w.<>]+)\(\)"
_TYPE = r"'(?:\w+\.)*(?P<type>\w+)' object"
_NAME = r"'(?P<name>[\w.]+)'"
_ANY = ".*"

# The class, the message and the kind. The first row that matches counts, and its named groups are the facts.
# `re` compiles a pattern when it is first used, so a run without failures pays for none.
_TABLE: tuple[tuple[str, str, Kind], ...] = (
    ("AssertionError", "", Kind.FAILED_ASSERTION),
    ("ImportError|AttributeError|NameError", "partially initialized|circular import", Kind.IMPORT_CYCLE),
    ("NameError", "", Kind.UNDEFINED_NAME),
    ("UnboundLocalError", "", Kind.UNBOUND_LOCAL),
    ("AttributeError", "^(?P<type>module|type)(?: object)? '", Kind.MISSING_ATTRIBUTE),
    ("AttributeError", f"(?:{_TYPE})?", Kind.MISSING_ATTRIBUTE),
    ("FixtureLookupError", "", Kind.MISSING_FIXTURE),
    (_ANY, f"^No module named {_NAME}", Kind.MISSING_MODULE),
    ("CommandFailed", r": No module named (?P<name>\w+)$", Kind.MISSING_MODULE),
    ("ModuleNotFoundError", "", Kind.MISSING_MODULE),
    ("ImportError", "cannot import name", Kind.CANNOT_IMPORT_NAME),
    ("ImportError", "beyond top-level", Kind.IMPORT_BEYOND_TOP_LEVEL),
    ("ImportError", "", Kind.IMPORT_ERROR),
    ("TypeError", rf"{_FUNCTION} missing \d+ required [\w-]+ arguments?: (?P<parameters>.*)", Kind.MISSING_ARGUMENT),
    ("TypeError", rf"{_FUNCTION} takes .*positional argument", Kind.TOO_MANY_ARGUMENTS),
    ("TypeError", f"{_FUNCTION} got multiple values for (?:keyword )?argument {_NAME}", Kind.DUPLICATE_ARGUMENT),
    ("TypeError", f"^{_NAME} is an invalid keyword argument for (?:{_FUNCTION})?", Kind.UNEXPECTED_KEYWORD),
    ("TypeError", f"(?s)^(?=.*keyword)(?:.*?{_FUNCTION})?", Kind.UNEXPECTED_KEYWORD),
    ("TypeError", f"{_FUNCTION} .*argument", Kind.WRONG_ARGUMENTS),
    ("TypeError", f"{_TYPE} is not callable", Kind.NOT_CALLABLE),
    (_ANY, f"{_TYPE} cannot be interpreted as an integer", Kind.NOT_AN_INTEGER),
    ("TypeError", "operand|concatenate", Kind.UNSUPPORTED_OPERANDS),
    ("ValueError", "too many values to unpack", Kind.TOO_MANY_TO_UNPACK),
    ("ValueError|TypeError", "values to unpack|cannot unpack", Kind.CANNOT_UNPACK),
    ("TypeError", "", Kind.WRONG_TYPE),
    ("KeyError", "(?s)^(?P<key>'(?P<name>[^']*)'|.*)$", Kind.MISSING_KEY),
    ("IndexError", "", Kind.BAD_INDEX),
    ("ZeroDivisionError", "", Kind.DIVISION_BY_ZERO),
    ("RuntimeError", "during iteration", Kind.CHANGED_DURING_ITERATION),
    ("RecursionError", "", Kind.INFINITE_RECURSION),
    ("Failed", "", Kind.FAILED_ASSERTION),
    (".*(Deprecat|Future).*", "", Kind.DEPRECATION),
    (".*Warning", "", Kind.WARNING),
    ("FileNotFoundError", ": '(?P<path>.+)'$|$", Kind.MISSING_FILE),
    ("EOFError", "reading a line", Kind.NO_INPUT),
    ("MissingVariable", "", Kind.MISSING_VARIABLE),
    ("UnmetCriterion", "", Kind.UNMET_CRITERION),
    ("CommandFailed", r"pytest.*status 4: .*unrecognized arguments: (?P<name>-[\w-]+)", Kind.UNKNOWN_OPTION),
    ("CommandFailed", "", Kind.COMMAND_FAILED),
    ("Timeout", "^still running after", Kind.TIMEOUT),
    ("MemoryLimit|MemoryError", "", Kind.OUT_OF_MEMORY),
    ("Crash", "", Kind.CRASH),
)
_MENTIONED_TYPES = {
    "NoneType": "None",
    "str": r"\bstr",
    "function": "function|method",
    "coroutine": "coroutine",
}
_TOO_DEEP = r"too (?:deeply|many) (?:statically )?(?:nested|levels)|too complex"
_SYNTAX_PROBLEMS: dict[SyntaxProblem, str] = {
    "return-outside-function": "'(?:return|yield)' outside function",
    "break-outside-loop": "outside loop|not properly in loop",
    "await-outside-function": "'await' outside function",
    "positional-after-keyword": "positional argument follows",
    "required-after-default": "follows (?:default argument|parameter with a default)",
    "duplicate-argument": "duplicate argument|argument repeated",
    "unbound-nonlocal": "no binding for nonlocal|nonlocal declaration not allowed",
    "late-declaration": "(?:prior to|before) (?:global|nonlocal) declaration",
    "bare-except-not-last": "default 'except:' must be last",
    "try-without-handler": "expected 'except' or 'finally' block",
    "f-string": "f-string",
}


def classified(failure: Failure) -> Failure:
    """The failure and its causes, with their kinds and facts. `CommandRun.failures` come without them."""
    if failure.frames and failure.frames[-1].function == "<compile>":
        kind, facts = classify_syntax_error(failure.exception, failure.message)
    else:
        kind, facts = classify(failure.exception, failure.message, failure.name)
    return replace(failure, kind=kind, facts=facts, cause=failure.cause and classified(failure.cause))


def classify(exception: str, message: str, name: str = "") -> tuple[Kind, Facts]:
    """`exception` is the name of the class, and `name` what the run saw to be missing."""
    if exception in ("SyntaxError", "IndentationError", "TabError"):
        return classify_syntax_error(exception, message)
    facts = Facts(
        name=name,
        mentioned_types=frozenset(type_ for type_, pattern in _MENTIONED_TYPES.items() if re.search(pattern, message)),
        words=tuple(re.findall(r"\w+", message)),
    )
    for classes, pattern, kind in _TABLE:
        if re.fullmatch(classes, exception) and (match := re.search(pattern, message)):
            return kind, replace(facts, **_fields(match))
    return Kind.OTHER, facts


def classify_syntax_error(exception: str, message: str) -> tuple[Kind, Facts]:
    """For whatever the compiler raised."""
    if exception == "RecursionError" or re.search(_TOO_DEEP, message):
        return Kind.TOO_DEEPLY_NESTED, Facts()
    problems = (problem for problem, pattern in _SYNTAX_PROBLEMS.items() if re.search(pattern, message))
    return Kind.SYNTAX_ERROR, Facts(syntax=next(problems, ""))


def _fields(match: re.Match[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {field: text for field, text in match.groupdict().items() if text}
    if "parameters" in fields:
        fields["parameters"] = tuple(re.findall(r"'(\w+)'", fields["parameters"]))
    return fields
