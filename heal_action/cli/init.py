"""`heal init`: write a configuration, and offer the hook and the workflows."""

import argparse
import sys
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.core.settings import Scope
from heal_action.project import settings_file
from heal_action.project.project import Project
from heal_action.setup import agents, configuration, detection, hook, jobs, step, workflows


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="list every setting, as comments")
    parser.add_argument("--output", type=Path, metavar="FILE", help="by default pyproject.toml, or else heal.toml")
    parser.add_argument("--force", action="store_true", help="overwrite existing settings and workflows")
    parser.add_argument("--hook", action="store_true", help="add the pre-commit hook")
    parser.add_argument("--workflow", action="append", default=[], choices=workflows.WORKFLOWS, help="add a workflow")
    parser.add_argument("--step", action="store_true", help="add a step to the job that already runs the tests")
    parser.add_argument(
        "--agent", action="append", default=[], choices=agents.AGENTS, help="add a coding agent's hooks"
    )
    parser.add_argument("--source", metavar="OWNER/REPO@REF", help="heal's repository, for the hook and the Action")


def execute(arguments: argparse.Namespace) -> int:
    root = settings_file.find_root(Path.cwd())
    project = Project(root, Scope())
    top = project.git.top if project.git else root
    origin = detection.origin(arguments.source)
    asked = arguments.hook or arguments.workflow or arguments.step or arguments.agent
    try:
        _write_configuration(project, arguments)
    except HealError as error:
        if not asked:
            raise
        if not isinstance(error, configuration.AlreadyConfiguredError):
            print(error)
    offers = not asked and project.git is not None
    if arguments.hook or (offers and _confirm("Add the pre-commit hook?")):
        print(hook.add(top, origin))
    for name in arguments.agent:
        print(agents.add(top, name))
    job = step.host(jobs.test_jobs(project, top)) if offers else None
    adds_step = arguments.step or (job and _confirm(f"Add a step to the job `{job.name}` of {job.file}?"))
    if adds_step:
        if not origin and _is_interactive():
            origin = detection.origin(_ask("Where is heal on GitHub, as OWNER/REPO@REF?"))
        print(*step.add(project, top, origin), sep="\n")
    kinds = ["nightly"] if adds_step else ["pull-request", "nightly"]
    offered = [kind for kind in kinds if offers and _confirm(f"Add the {kind} workflow?")]
    for kind in arguments.workflow or offered:
        print(*workflows.add(project, top, kind, origin, force=arguments.force), sep="\n")
    if offers and not _is_interactive():
        print("`heal init --hook` adds the pre-commit hook, and `--workflow pull-request|forks|nightly` a workflow.")
        if job:
            print(f"`heal init --step` adds heal to the job `{job.name}` of {job.file}, which runs the tests already.")
    return 0


def _write_configuration(project: Project, arguments: argparse.Namespace) -> None:
    usual = settings_file.locate(project.root)
    path = arguments.output or (usual if usual.exists() else project.root / "heal.toml")
    tests = detection.tests(project)
    configuration.write(path, configuration.body(tests, full=arguments.full), force=arguments.force)
    print(f"Wrote {path.name}.", f"The tests run with `{tests.command}`." if tests else "No tests were found.")


def _is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _confirm(question: str) -> bool:
    return _ask(f"{question} [y/N]").lower().startswith("y")


def _ask(question: str) -> str:
    try:
        return input(f"{question} ").strip() if _is_interactive() else ""
    except EOFError:
        return ""
