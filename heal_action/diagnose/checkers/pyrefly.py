"""pyrefly."""

from collections.abc import Sequence
from typing import Any

import msgspec

from heal_action.core.records import Finding
from heal_action.diagnose import type_checkers
from heal_action.diagnose.checkers import Check, Tool
from heal_action.diagnose.declared import Checker
from heal_action.diagnose.programs import Program
from heal_action.project.project import Project


def _is_configured(project: Project) -> bool:
    return (project.root / "pyrefly.toml").is_file() or project.tool_table("pyrefly") is not None


def _run(program: Program, targets: Sequence[str]) -> list[Finding]:
    done = program.run([*program.argv, "--output-format=json", *targets])
    try:
        items = msgspec.json.decode(done.stdout, type=dict[str, Any]).get("errors", ())
    except msgspec.DecodeError:
        raise program.failure(done) from None
    return type_checkers.judged(program, done, (_finding(program, item) for item in items))


def _finding(program: Program, item: dict[str, Any]) -> Finding:
    is_error = item.get("severity", "error") == "error"
    return type_checkers.finding(
        program, item["path"], item["line"], item["name"], item["description"], is_error=is_error
    )


_DROPPED = "--(output|output-format|watch|suppress-errors|remove-unused-ignores|(update|prune)-baseline)|-o"
CHECKER = Checker("pyrefly", _is_configured, _DROPPED, optional=True)
CHECK = Check(
    "pyrefly",
    ("types",),
    lambda session, sources: type_checkers.check(session, CHECKER, sources, _run),
    subtracts_baseline=False,
    per_file=False,
    tool=Tool(name="pyrefly", is_set_up=CHECKER.is_set_up, checker=CHECKER),
)
