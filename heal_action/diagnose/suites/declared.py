"""The suites in the plan of checks, each once, without the options that only serve CI."""

import posixpath
import re

from msgspec.structs import replace

from heal_action.diagnose.suites.suite import Suite, suite
from heal_action.execute.session import Session
from heal_action.project.checks import DeclaredCheck, plan_of
from heal_action.project.checks.steps import split_options
from heal_action.project.checks.tools import TOOLS

_DROPPED = (
    r"-[svqx]+|--(verbose|quiet|exitfirst|maxfail|failfast|color|durations.*|basetemp|parallel|splits|group|shard-.*"
    r"|junit.*|html|self-contained-html|json-report.*|report-log|cov-report|cov-append|benchmark-(json|save|autosave)"
    r"|snapshot-update|inline-snapshot|force-regen|lf|last-failed|testmon.*)"
)
"""They write files, shape the output, or run a part of the suite that heal cannot tell."""
_PLUGIN_OPTIONS = {
    "xdist": r"-n\w*|--(numprocesses|maxprocesses|dist)",
    "pytest_cov": r"--(no-)?cov.*",
    "pytest_timeout": r"--timeout.*",
    "pytest_rerunfailures": r"--reruns.*",
}
"""CI often installs these plugins for itself, and the tests pass without them."""
_SELECTING = re.compile(
    r"-[kmcos].*|--(ignore.*|deselect|doctest.*|pyargs|override-ini|(exclude-)?tag|pattern|start.*)"
)
_SPECIAL = re.compile(r"e2e|end.to.end|playwright|selenium|--browser|--benchmark-only|--codspeed")
"""Suites that need browsers or a quiet machine, which steps that heal does not run prepare."""


def suites(session: Session) -> list[Suite]:
    plan = plan_of(session.project)
    checks = plan.of("tests")
    usual = [check for check in checks if plan.overridden or not _SPECIAL.search(_line(check))] or checks
    for check in checks if not session.policy.in_hook else ():
        if check not in usual:
            session.log.note("execute", f"`{_line(check)}` needs a set-up of its own. To run it, list it in `checks`.")
    distinct: dict[object, Suite] = {}
    for check in sorted(usual, key=lambda check: bool(check.services)):
        options = _options(session, check)
        selecting = frozenset(option for option in options if _SELECTING.fullmatch(_name(option)))
        key = check.tool, check.folder, frozenset(map(posixpath.normpath, check.paths)), selecting
        distinct.setdefault(key, _suite(session, check, [word for option in options for word in option]))
    return list(distinct.values())


def _line(check: DeclaredCheck) -> str:
    return " ".join([*check.command, *check.options, *check.paths])


def _name(option: tuple[str, ...]) -> str:
    return option[0].partition("=")[0]


def _options(session: Session, check: DeclaredCheck) -> list[tuple[str, ...]]:
    valued = next(tool.valued for tool in TOOLS if tool.name == check.tool).split()
    absent = [pattern for module, pattern in _PLUGIN_OPTIONS.items() if not session.interpreter.has_module(module)]

    def is_kept(option: tuple[str, ...]) -> bool:
        if check.tool != "pytest" and len(option) > 1 and not option[0].startswith("--"):
            return True  # Such as unittest's `-s tests`.
        is_report = "xmlrunner" in "".join(option)
        return not (is_report or any(re.fullmatch(pattern, _name(option)) for pattern in (_DROPPED, *absent)))

    return list(filter(is_kept, split_options(check.options, valued)[0]))


def _suite(session: Session, check: DeclaredCheck, options: list[str]) -> Suite:
    subcommand = check.command[1:] if check.tool == "unittest" else ()
    program = check.command if check.command[0].endswith(".py") else ()
    # Django would ask before it replaces a test database that an interrupted run left.
    options += ["--noinput"] * (check.tool == "django-test")
    targets = check.targets(session.project.root)
    package, command = suite(session, check.tool, *subcommand, *options, *targets, program=program)
    # The user's own variables say where the services are on this machine.
    own = session.interpreter.environment if check.services else {}
    variables = sorted((name, value) for name, value in check.env.items() if name not in own and name[:3] != "UV_")
    return Suite(package, replace(command, cwd=check.folder, env=tuple(variables), services=check.services))
