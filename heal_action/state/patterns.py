"""The project's recurring kinds of fault, with advice on each for a person or a model.

The advice is fixed text. Anyone can write an error's message, so none of it may reach an agent as an instruction.
"""

import builtins
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from heal_action.core.report import ErrorRecord
from heal_action.state.statistics import Occurrence


class Guidance(NamedTuple):
    title: str
    pattern: str
    solution: str
    prevention: str


KINDS = {
    "syntax": Guidance(
        "Code that does not compile",
        "An edit leaves a bracket, colon, quote or indentation wrong.",
        "Correct the line that the compiler names, or the one before it.",
        "Compile each file after editing it.",
    ),
    "import": Guidance(
        "Broken import",
        "A module or a name in it is imported from where it is not, or its package is not installed.",
        "Import it from where it is defined now, or declare and install its package.",
        "When you move or rename anything, update its importers in the same change. Declare each new dependency.",
    ),
    "name": Guidance(
        "Undefined name",
        "A name is used without its import, is misspelt, or was renamed elsewhere.",
        "Add the import, or use the name as it is defined.",
        "Add an import together with its first use, and search for every use of a name that you rename.",
    ),
    "attribute": Guidance(
        "Missing attribute",
        "An attribute is misspelt, renamed or never set, or its object is `None`.",
        "Use the attribute as its class defines it, set it in `__init__`, or handle `None`.",
        "Read the class before using its members, and update every user of one that you rename.",
    ),
    "call": Guidance(
        "Wrong call or type",
        "A call does not match its function's signature, or a value has the wrong type.",
        "Pass what the function takes, and return what it declares.",
        "Update every caller when you change a signature, and run the type checker.",
    ),
    "lookup": Guidance(
        "Missing key or index",
        "A key or position is read that the data does not hold.",
        "Correct the key or the bound, or handle the empty case.",
        "Test with empty and one-item inputs.",
    ),
    "behaviour": Guidance(
        "Wrong result",
        "A change makes the code give another result than its tests expect.",
        "Correct the code under test, and leave the test's expected values alone.",
        "Run the tests that reach the code before you finish a change.",
    ),
    "drift": Guidance(
        "Removed or deprecated API",
        "The code uses something that the installed Python or library has dropped.",
        "Use the replacement that the installed version offers.",
        "Write for the versions that are installed, and act on deprecation warnings.",
    ),
    "style": Guidance(
        "Lint or format violation",
        "New code breaks the project's lint or format rules.",
        "Apply the linter's fix or the formatter; do not silence the rule.",
        "Run the project's linter and formatter on each file that you edit.",
    ),
    "environment": Guidance(
        "Failure outside the code",
        "A command fails because of a file, a permission, the network or a limit.",
        "Repair the environment, and leave the code alone.",
        "Write down what the commands need, and keep tests independent of the machine.",
    ),
    "crash": Guidance(
        "Other failure at run time",
        "A change makes a test or a command end in an error.",
        "Correct the cause at the innermost frame in the project; do not catch the error to hide it.",
        "Run the tests that reach the code before you finish a change.",
    ),
}
_BY_ERROR = {
    **dict.fromkeys(("ImportError", "ModuleNotFoundError"), "import"),
    **dict.fromkeys(("NameError", "UnboundLocalError"), "name"),
    **dict.fromkeys(("AttributeError", "attr-defined", "union-attr"), "attribute"),
    **dict.fromkeys(("KeyError", "IndexError"), "lookup"),
    **dict.fromkeys(("AssertionError", "Failed", "DocTestFailure"), "behaviour"),
    **dict.fromkeys(("FileNotFoundError", "PermissionError", "ConnectionError", "network", "flaky"), "environment"),
    "TypeError": "call",
}
_BY_FAMILY = {"names": "name", "types": "call", "lint": "style", "drift": "drift", "environment": "environment"}
_RULE_CODE = re.compile(r"[A-Z]{1,5}\d{1,4}")
_PLAIN_PATH = re.compile(r"[A-Za-z0-9_./-]{1,60}")
MAX_EXAMPLES = 3


class Pattern(NamedTuple):
    key: str
    frequency: int
    last_seen: str
    """A date."""
    error_types: list[str]
    paths: list[str]


def of(occurrences: Iterable[Occurrence]) -> list[Pattern]:
    """Most common first."""
    groups: dict[str, list[Occurrence]] = {}
    for occurrence in occurrences:
        groups.setdefault(_key(occurrence), []).append(occurrence)
    found = (
        Pattern(
            key,
            len(group),
            "".join(re.findall(r"^\d{4}-\d\d-\d\d", group[-1].first_run.started_at)),
            _most_common(fault.error.error_type for fault in group if _is_well_known(fault.error)),
            _most_common(fault.error.path for fault in group if _PLAIN_PATH.fullmatch(fault.error.path)),
        )
        for key, group in groups.items()
    )
    return sorted(found, key=lambda pattern: -pattern.frequency)


def _key(occurrence: Occurrence) -> str:
    error = occurrence.error
    if error.family == "syntax":
        return "syntax"
    if occurrence.repairer.startswith("drift."):
        return "drift"
    return _BY_ERROR.get(error.error_type) or _BY_FAMILY.get(error.family, "crash")


def _is_well_known(error: ErrorRecord) -> bool:
    return isinstance(getattr(builtins, error.error_type, None), type) or bool(_RULE_CODE.fullmatch(error.error_type))


def _most_common(values: Iterable[str]) -> list[str]:
    return [value for value, _ in Counter(values).most_common(MAX_EXAMPLES)]
