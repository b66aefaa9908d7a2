"""ty."""

from collections.abc import Sequence

from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.records import Finding
from heal_action.diagnose import type_checkers
from heal_action.diagnose.checkers import Check, Tool
from heal_action.diagnose.declared import Checker
from heal_action.diagnose.programs import Program
from heal_action.project.project import Project

_LINE = lazy_regex(r"(?m)^(.+?):(\d+):\d+: (error|warning)\[([\w-]+)]:? (.*?)\r?$")


def _is_configured(project: Project) -> bool:
    return (project.root / "ty.toml").is_file() or project.tool_table("ty") is not None


def _run(program: Program, targets: Sequence[str]) -> list[Finding]:
    done = program.run([*program.argv, "--output-format=concise", *targets])
    findings = (
        type_checkers.finding(program, path, int(line), code, message, is_error=level == "error")
        for path, line, level, code, message in _LINE.findall(done.output)
    )
    return type_checkers.judged(program, done, findings)


_DROPPED = "--(output-format|fix|add-ignore|update-baseline|watch|color|quiet)|-[Wq]"
CHECKER = Checker("ty", _is_configured, _DROPPED, optional=True)
CHECK = Check(
    "ty",
    ("types",),
    lambda session, sources: type_checkers.check(session, CHECKER, sources, _run),
    subtracts_baseline=False,
    per_file=False,
    tool=Tool(name="ty", is_set_up=CHECKER.is_set_up, checker=CHECKER),
)
