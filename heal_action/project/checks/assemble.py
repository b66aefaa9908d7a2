"""Builds the plan from all the readers, or from the `checks` setting."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.settings import CheckSetting
from heal_action.project.checks import just, make, nox, pre_commit, tasks, tools, tox, workflows
from heal_action.project.checks.files import Files
from heal_action.project.checks.follow import Follower
from heal_action.project.checks.records import PRE_COMMIT, DeclaredCheck, Hook, LeftOut, Origin, Plan
from heal_action.project.checks.steps import CONDITIONAL, NOT_RECOGNISED, Step
from heal_action.project.config_files import MalformedError, parse_yaml

_USUAL = r"(tests?|unit|lint(ing)?|checks?|style|format|fmt|type(s|check)?|typing|qa|ci|"
_USUAL += r"ruff|black|isort|flake8|pylint|mypy|pyright)"
_USUAL_NAME = re.compile(rf"([\w-]+:)?({_USUAL}([-_]{_USUAL})?|(py|pypy|\d)[\d.]*(-.*)?)")


def read_plan(files: Files, prefix: str, settings: Sequence[str | CheckSetting]) -> Plan:
    root = prefix.rstrip("/") or "."
    starts = [Step(Origin(""), folder=folder) for folder in dict.fromkeys([root, "."])]
    follower, has_schedule = Follower(files), False
    hooks = [hook for start in starts for hook in _follow_hooks(follower, start)]
    for path in files.find(".github/workflows", "*.yml", "*.yaml"):
        with _reading(follower, path):
            follower.follow(workflows.steps(files, path))
            has_schedule |= "schedule" in workflows.triggers(files.parsed(path, parse_yaml))
    for start in starts:
        _follow_unreached(follower, start)
    checks, left_out = follower.checks, follower.left_out
    if settings:
        checks, left_out = read_setting(files, root, settings), []

    def from_root(folder: str) -> str:
        return posixpath.relpath(f"/{folder}", f"/{root}")

    unique: dict[object, DeclaredCheck] = {}
    for check in _with_skips(checks):
        folder = from_root(check.folder)
        if not folder.startswith("../") or folder.endswith(".."):  # Not another project's.
            key = check.command, check.options, check.paths, folder, check.version, check.filter
            if key not in unique or (unique[key].services and not check.services):
                unique[key] = replace(check, folder=folder, prefix=prefix)
    counted = {(check.origin, check.tool) for check in checks}
    left_out = [each for each in left_out if each.reason != CONDITIONAL or (each.origin, each.tool) not in counted]
    return Plan(
        tuple(unique.values()),
        tuple({(each.command, each.reason): each for each in left_out}.values()),
        tuple(replace(hook, folder=from_root(hook.folder)) for hook in hooks),
        tuple(follower.test_steps.values()),
        follower.has_ci,
        has_schedule,
        bool(settings),
    )


def _with_skips(checks: list[DeclaredCheck]) -> list[DeclaredCheck]:
    """A hook that every run of pre-commit in CI skips is skipped in all."""
    runs = [check for check in checks if check.kind == "hooks" and not check.origin.file.endswith(PRE_COMMIT)]
    named = [{name.strip() for name in check.env.get("SKIP", "").split(",")} for check in runs]
    skip = ",".join(sorted(set.intersection(*named) - {""})) if named else ""
    return [replace(each, env=each.env | {"SKIP": skip}) if skip and each.kind == "hooks" else each for each in checks]


def read_setting(files: Files, root: str, settings: Sequence[str | CheckSetting]) -> list[DeclaredCheck]:
    """Raises `HealError` unless all that each entry runs is a recognised check."""
    checks = []
    for entry in settings:
        command, folder = (entry, ".") if isinstance(entry, str) else (entry.command, entry.folder)
        follower = Follower(files)
        follower.follow([Step(Origin("the `checks` setting"), command, folder=root).inside(folder)])
        if follower.left_out or not follower.checks:
            problem = next((f"`{each.command}`: {each.reason}" for each in follower.left_out), "it runs no tool")
            known = ", ".join(tool.commands.partition(",")[0] for tool in tools.TOOLS)
            raise HealError(
                f"`checks` cannot hold `{command}` ({problem}). It takes the check mode of: {known}. "
                "Put any other command in `run`."
            )
        checks += follower.checks
    return checks


@contextmanager
def _reading(follower: Follower, path: str) -> Iterator[None]:
    try:
        yield
    except MalformedError as error:
        follower.left_out.append(LeftOut("the whole file", str(error), Origin(path)))


def _follow_hooks(follower: Follower, start: Step) -> list[Hook]:
    path, found = start.path(PRE_COMMIT), []
    with _reading(follower, path):
        found = list(pre_commit.hooks(follower.files, path, start))
    if any(not step.reason for _, step in found):
        follower.follow([start.but(origin=Origin(path), words=("pre-commit", "run", "--all-files"))])
    known = len(follower.left_out)
    follower.follow(step for _, step in found)
    # A hook whose tool heal does not know is still run, by pre-commit.
    follower.left_out[known:] = [each for each in follower.left_out[known:] if each.reason != NOT_RECOGNISED]
    return [hook for hook, _ in found]


def _follow_unreached(follower: Follower, start: Step) -> None:
    """Without CI, the targets with the usual names count. Any other is listed only if it runs a recognised tool."""
    files, commands = follower.files, []
    for words, names in (("tox -e", tox.names), ("nox -s", nox.names), ("make", make.names), ("just", just.names)):
        with _reading(follower, start.folder):
            commands += [(*words.split(), name) for name in names(files, start)]
    with _reading(follower, start.folder):
        commands += tasks.commands(files, start)
    known, reached = len(follower.left_out), {each.origin for each in follower.left_out}
    for command in commands:
        step = start.but(origin=Origin(" ".join(command)), words=command)
        step = step.unless(follower.has_ci, "no workflow or hook runs it")
        follower.follow(
            [step.unless(not _USUAL_NAME.fullmatch(command[-1]), "its name is not a usual one for a check")]
        )
    reached |= {check.origin for check in follower.checks}
    follower.left_out[known:] = [each for each in follower.left_out[known:] if each.tool and each.origin not in reached]
