"""`heal init`: write a configuration, and offer the hook and the workflows."""

import argparse
import sys
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.core.settings import Scope
from heal_action.project import settings_file
from heal_action.project.project import Project
from heal_action.setup import automation, configuration, detection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="list every setting, as comments")
    parser.add_argument("--output", type=Path, metavar="FILE", help="by default pyproject.toml, or else heal.toml")
    parser.add_argument("--force", action="store_true", help="overwrite existing settings and workflows")
    parser.add_argument("--hook", action="store_true", help="add the pre-commit hook")
    parser.add_argument("--workflow", action="append", default=[], choices=automation.WORKFLOWS, help="add a workflow")


def execute(arguments: argparse.Namespace) -> int:
    root = settings_file.find_root(Path.cwd())
    project = Project(root, Scope())
    top = project.git.top if project.git else root
    asked = arguments.hook or arguments.workflow
    try:
        _write_configuration(project, arguments)
    except HealError as error:
        if not asked:
            raise
        print(error)
    offers = not asked and project.git is not None
    if arguments.hook or (offers and _confirm("Add the pre-commit hook?")):
        print(automation.add_hook(top))
    offered = [kind for kind in ("pull-request", "nightly") if offers and _confirm(f"Add the {kind} workflow?")]
    for kind in arguments.workflow or offered:
        print(*automation.add_workflows(project, top, kind, force=arguments.force), sep="\n")
    if offers and not _is_interactive():
        print("`heal init --hook` adds the pre-commit hook, and `--workflow pull-request|forks|nightly` a workflow.")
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
    try:
        return _is_interactive() and input(f"{question} [y/N] ").strip().lower().startswith("y")
    except EOFError:
        return False
