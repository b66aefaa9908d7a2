"""`heal ci`: repair the pull request or branch of a GitHub event, and post the result."""

import argparse
import os
import sys

from heal_action.cli import options
from heal_action.core.errors import HealError
from heal_action.core.settings import Mode
from heal_action.github import ci, job
from heal_action.github.checkout import Checkout
from heal_action.github.event import Event
from heal_action.github.runner import Runner
from heal_action.setup.check import detectors


def configure(parser: argparse.ArgumentParser) -> None:
    usual = "by default a comment on a pull request, and a fix branch for the default branch"
    modes = ("comment", "commit", "branch", "none")
    parser.add_argument("--deliver", choices=modes, default=argparse.SUPPRESS, help=usual)
    parser.add_argument("--draft", action="store_true", default=argparse.SUPPRESS, help="open pull requests as drafts")
    parser.add_argument("--label", default="", help="names this job, if several matrix jobs check the same folder")
    options.configure(parser)


def execute(arguments: argparse.Namespace) -> int:
    event = Event.read(os.environ)
    runner = Runner(sys.stdout)
    try:
        ci.refuse_privileged(event)
        ci.trust_workspace()
        root, settings = options.load(arguments, Mode.CI)
        if settings.format in ("json", "sarif"):  # Standard output holds the report alone.
            runner = Runner(sys.stderr)
        token = os.environ.get("GITHUB_TOKEN", "")
        checkout = Checkout(root, event.server_url, token)
        detectors.require(root, settings)
        key = job.key("/".join(root.resolve().parts[len(checkout.top.parts) :]), arguments.label)
        return ci.run(job.Job(event, key, settings, checkout, event.connect(token), runner, root))
    except HealError as error:
        return runner.fail(error)
