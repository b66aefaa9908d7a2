"""Runs the project's pre-commit hooks, less those that heal runs by itself."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from heal_action.core.errors import ToolError
from heal_action.diagnose.fixers import Cure, Job, Problem, indexes, last_lines
from heal_action.execute.scratch import Scratch, copy_of
from heal_action.execute.session import Session
from heal_action.project.checks import DeclaredCheck, Hook, plan_of

MAX_PASSES = 3
"""A hook that fixes files fails as it does so, and some need a second pass."""
_ABOUT_THE_COMMIT = {"no-commit-to-branch", "dont-commit-to-branch", "commitizen-branch", "identity"}
_FAILED = re.compile(r"^.*Failed\n\s*- hook id: (\S+)\n((?s:.*?))(?=^.*\.{3}.*(?:Passed|Failed|Skipped)$|\Z)", re.M)
_LOCK = re.compile(r"\.lock$|pylock.*\.toml$|requirements.*\.txt$")
_CANNOT_START = re.compile(r"Executable `.*` (not found|is not executable)|exit code: 127|Failed to spawn")


def jobs(session: Session) -> Iterator[Job]:
    if session.policy.in_hook or "PRE_COMMIT" in os.environ:
        return
    plan = plan_of(session.project)
    for folder, check in {check.folder: check for check in reversed(plan.of("pre-commit"))}.items():
        hooks = [hook for hook in plan.hooks if hook.folder == folder]
        skipped = _skipped(session, hooks)
        wanted = [hook for hook in hooks if hook.id not in skipped and "pre-commit" in (hook.stages or ["pre-commit"])]
        if wanted:
            yield Job("pre-commit", folder, partial(_reads, session, check), partial(_check, session, check, skipped))


def _skipped(session: Session, hooks: Sequence[Hook]) -> set[str]:
    plan = plan_of(session.project)
    settings = [os.environ.get("SKIP", ""), *(check.env.get("SKIP", "") for check in plan.of("pre-commit"))]
    named = {name.strip() for setting in settings for name in setting.split(",")}
    recognised = {check.hook for check in plan.checks}
    recognised |= {each.origin.place.removeprefix("hook ") for each in plan.left_out if each.tool}
    unwanted = recognised | _ABOUT_THE_COMMIT
    return (named - {""}) | {hook.id for hook in hooks if hook.is_heal or hook.id in unwanted}


def _reads(session: Session, check: DeclaredCheck, path: str) -> bool:
    return not session.project.excludes(path) and not check.local(path).startswith("../")


def _program(session: Session, check: DeclaredCheck) -> str:
    uses_prek = any(each.command[0] == "prek" for each in plan_of(session.project).of("pre-commit"))
    for name in ("prek", "pre-commit") if uses_prek else ("pre-commit", "prek"):
        if program := session.find_tool(name):
            return program
    raise ToolError(f"Neither pre-commit nor prek is installed to run the hooks of {check.origin.file}. Install one.")


def _run(
    session: Session, copy: Scratch, check: DeclaredCheck, skipped: set[str], paths: Sequence[str], *hook: str
) -> dict[str, str]:
    """The output of each hook that fails."""
    files = [f"./{check.local(path)}" for path in paths if os.path.lexists(copy.root / path)]
    if not files:
        return {}
    argv = [_program(session, check), "run", *hook, "--color=never", "--files", *files]
    status, output = copy.run("hooks", argv, check.folder, {**check.env, "SKIP": ",".join(sorted(skipped))})
    failed = dict(_FAILED.findall(output.replace("\r\n", "\n"))) if status else {}
    if status and not failed:
        errors = [line.strip() for line in output.splitlines() if re.search(r"(?i)error|fatal|==>|=====>", line)]
        cause = " ".join(errors[:3] or [last_lines(output, 1)])[:500]
        raise ToolError(f"The hooks could not be set up ({cause}). Run `pre-commit install-hooks` to see why.")
    return failed


def _check(session: Session, check: DeclaredCheck, skipped: set[str], paths: Sequence[str]) -> list[Problem]:
    program, problems = os.path.basename(_program(session, check)), []
    with copy_of(session) as copy:
        failed = _run(session, copy, check, skipped, paths)
        written = copy.writes() if failed else {}
    indexes.refuse_others(session.project, {path: data for path, data in written.items() if _LOCK.search(path)})
    for name, output in failed.items():
        if _CANNOT_START.search(output):
            session.not_checked(f"hook {name}", last_lines(output, 1), "Install the program that it runs.")
        else:
            cure = partial(_cure, session, check, skipped, paths, name)
            headline = f"The hook `{name}` fails."
            problems.append(Problem(name, headline, last_lines(output), f"{program} run {name}", cure))
    return problems


def _cure(session: Session, check: DeclaredCheck, skipped: set[str], paths: Sequence[str], name: str) -> Cure:
    with copy_of(session) as copy:
        for _ in range(MAX_PASSES):
            if not _run(session, copy, check, skipped, paths, name):
                return Cure(copy.writes())
            if not copy.writes():
                return Cure(doubt="The hook does not fix this by itself.")
    return Cure(doubt="The hook still fails after its own fixes.")
