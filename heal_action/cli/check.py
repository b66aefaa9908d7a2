"""`heal check`: prints the plan, and checks that the tools are installed and each detector finds a sample fault."""

import argparse
from collections.abc import Iterable, Iterator

from heal_action.cli import options
from heal_action.engine import monorepo
from heal_action.execute.interpreter import Interpreter
from heal_action.execute.session import Session
from heal_action.output.messages import count
from heal_action.project.checks import plan_of
from heal_action.setup.check import detectors, inventory, plan_listing

_MARKS = {True: "ok", False: "FAIL", None: "-"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--python", default=argparse.SUPPRESS, metavar="EXE", help="the project's interpreter")


def execute(arguments: argparse.Namespace) -> int:
    with inventory.session_for(*options.load(arguments)) as session:
        print(session.redact("\n".join(_plans(session))))
        problems = _show(session, "Tools", inventory.check_tools(session))
        samples = detectors.select(session, everything=True)
        problems += _show(session, "Self-test", detectors.run(session, samples))
    print(f"heal: {count(problems, 'problem')} found." if problems else "heal: Ready.")
    return 1 if problems else 0


def _plans(session: Session) -> Iterator[str]:
    root, *members = monorepo.every_member(session.project, session.settings)
    yield from plan_listing.lines(plan_of(root.project))
    for member in members:
        yield f"Project {member.folder} ({Interpreter(member.project.root, member.settings).executable})"
        yield from (f"  {line}" for line in plan_listing.lines(plan_of(member.project)))


def _show(session: Session, title: str, results: Iterable[inventory.Result]) -> int:
    """Returns how many failed."""
    print(title)
    failed = 0
    for result in results:
        print(session.redact(f"  {_MARKS[result.ok]:6}{result.subject:14}{result.detail}"), flush=True)
        failed += result.ok is False
    return failed
