"""`heal publish`: post a stored result. It reads no settings and runs no project code."""

import argparse
import os
import sys
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.github.event import Event
from heal_action.github.publish import publish
from heal_action.github.runner import Runner


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where the artifacts of `heal ci` were downloaded")


def execute(arguments: argparse.Namespace) -> int:
    event, runner = Event.read(os.environ), Runner(sys.stdout)
    try:
        publish(arguments.folder, event, event.connect(os.environ.get("GITHUB_TOKEN", "")), runner)
    except HealError as error:
        return runner.fail(error)
    return 0
