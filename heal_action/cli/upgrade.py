"""`heal upgrade`: try new releases; repair the code and raise the requirements, or change nothing."""

import argparse
import sys

from heal_action.cli import options
from heal_action.core.errors import HealError
from heal_action.core.settings import Mode
from heal_action.engine.upgrade import upgrade
from heal_action.output import finish, terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("packages", nargs="+", metavar="PACKAGE[==VERSION]", help="by default, its newest release")
    options.configure(parser)


def execute(arguments: argparse.Namespace) -> int:
    root, settings = options.load(arguments, Mode.UPGRADE)
    if settings.no_run:
        raise HealError("An upgrade is tried by running the project. Leave out --no-run.")
    with terminal.progress(enabled=not settings.verbose) as spinner:
        result = upgrade(arguments.packages, settings, root, spinner or (None if settings.verbose else _print))
    finish.store(result, settings)
    finish.show(report := result.report, settings)
    if not report.green:
        _print("The upgrade was not made, and no file was changed.")
    elif result.patch and not report.dry_run:
        _print("Your environment is as it was. Install the new requirements.")
    return report.exit_status


def _print(message: str) -> None:
    print(f"heal: {message}", file=sys.stderr, flush=True)
