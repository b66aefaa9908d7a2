"""The project's own checks whose tool the change upgrades. A new release may object to any file, changed or not."""

from collections.abc import Iterator

from heal_action.core.records import Command
from heal_action.diagnose.upgrades.suspects import wanted
from heal_action.execute.session import Session
from heal_action.project.checks import plan_of
from heal_action.project.checks.tools import TOOLS

_WRITES = ("--fix", "--fix-only", "--exit-non-zero-on-fix", "--install-types")


def commands(session: Session) -> Iterator[Command]:
    upgraded = {upgrade.new.name for upgrade in wanted(session)}
    for tool in (tool for tool in TOOLS if tool.kind in ("lint", "format", "types")):
        for check in plan_of(session.project).of(tool.name):
            if check.command[0] in upgraded and not (check.isolated or check.filter):
                read_only = tool.check_options.split()[:1] or ["--no-fix"] * (tool.name == "ruff-check")
                options = [option for option in check.options if option not in (*_WRITES, *read_only)]
                argv = (*check.command, *options, *read_only, *check.targets(session.project.root))
                yield Command(argv, check.folder, env=tuple(check.env.items()))
