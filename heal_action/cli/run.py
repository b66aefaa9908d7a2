"""`heal run`: run a script or command; if it fails, heal it and run it again."""

import argparse

from heal_action.cli import options
from heal_action.deliver import finish
from heal_action.errors import HealError
from heal_action.scripts import heal_script
from heal_action.settings import Use


def configure(parser: argparse.ArgumentParser) -> None:
    options.configure(parser)
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="SCRIPT [ARG...] | -- COMMAND...")


def execute(arguments: argparse.Namespace) -> int:
    root, settings = options.load(arguments, Use.SCRIPT)
    if not [word for word in arguments.words if word != "--"]:
        raise HealError("Name a script, or give a command after `--`.")
    result = heal_script(arguments.words, settings, root)
    finish.store(result, settings)
    finish.show(result, settings)
    return result.report.exit_status
