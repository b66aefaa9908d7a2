"""`heal fix`: check and repair a project, by hand or as a git hook."""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path

from heal_action.cli import options
from heal_action.core.errors import HealError
from heal_action.core.settings import Mode, Scope, Settings
from heal_action.execute.standby import Standby
from heal_action.project.git import DIFF, Git


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: all that changed)")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--staged", action="store_true", help="check the files staged for the next commit")
    scope.add_argument("--since", default="", metavar="REF", help="check what changed since the merge base with REF")
    scope.add_argument("--all", action="store_true", help="check the whole project")
    parser.add_argument("--hook", choices=("commit", "push"), help="run as this git hook: exit 1 after a repair")
    parser.add_argument("--resume", action="store_true", help="go on from a run that was killed or ran out of time")
    options.configure(parser)


def execute(arguments: argparse.Namespace) -> int:
    root, settings = options.load(arguments, Mode(arguments.hook or "fix"))
    with closing(Standby(settings)) as standby:
        standby.guess(root, settings)
        return _fix(arguments, root, settings, standby)


def _fix(arguments: argparse.Namespace, root: Path, settings: Settings, standby: Standby) -> int:
    # Late, so that pytest starts while these load.
    from heal_action.engine import min_changes, run
    from heal_action.output import finish, terminal

    scope = _scope(arguments)
    if scope == Scope() and _has_just_merged(root):
        scope = Scope(since="HEAD^1", merged="HEAD^2")
    if verdict := _other_commit(arguments, root):
        print(f"heal: {verdict}", file=sys.stdout if settings.format == "text" else sys.stderr)
        return 0
    if reason := min_changes.reason_to_skip(scope, settings, root):
        print(f"heal: {reason}", file=sys.stderr)
        return 0
    with terminal.progress(enabled=not settings.verbose) as progress:
        result = run.heal(scope, settings, root, progress=progress, standby=standby)
    finish.store(result, settings)
    finish.show(result.report, settings)
    # git would commit or push the broken version, since the repair is in the working tree only.
    repair_is_pending = arguments.hook and result.patch
    return 1 if repair_is_pending else result.report.exit_status


def _other_commit(arguments: argparse.Namespace, root: Path) -> str:
    """The checks run on the working tree, so they say nothing about a branch that is pushed from elsewhere."""
    pushed = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if arguments.hook != "push" or not pushed or not (git := Git.discover(root)):
        return ""
    trees = git.query("rev-parse", f"{git.commit_id(pushed) or 'HEAD'}^{{tree}}", "HEAD^{tree}").split()
    if len(set(trees)) == 1:
        return ""
    name = os.environ.get("PRE_COMMIT_LOCAL_BRANCH", pushed[:12]).removeprefix("refs/heads/")
    return f"Not checked: you are pushing {name}, which is not checked out. Check it out first to have it checked."


def _has_just_merged(root: Path) -> bool:
    """Two sides that were each green can be red together, and nothing then differs from HEAD."""
    git = Git(root)
    return bool(git.commit_id("HEAD^2")) and not git.query(*DIFF, "--numstat", "HEAD", "--")


def _scope(arguments: argparse.Namespace) -> Scope:
    if arguments.all and arguments.paths and not arguments.hook:
        raise HealError("--all takes no paths. Give one or the other.")
    if not arguments.hook or arguments.all or arguments.since:
        return Scope(tuple(arguments.paths), arguments.staged, arguments.since, arguments.all)
    if since := os.environ.get("PRE_COMMIT_FROM_REF"):
        return Scope(since=since, tracked_only=True)
    # pre-commit leaves deleted files out of its arguments, and with --all-files nothing need be staged.
    return Scope(tuple(arguments.paths), staged=True) if arguments.hook == "commit" else Scope(everything=True)
