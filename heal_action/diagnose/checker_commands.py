"""When a failing command of the user's runs a checker, that checker's adapter reads it as findings."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.records import CommandRun, Finding
from heal_action.diagnose.checkers import Invocation, discover
from heal_action.execute.session import Session

_LAUNCHERS = re.compile(r"python[\d.]*|uvx?|poetry|pdm|hatch|pipenv|run|-.*")


def findings(session: Session, run: CommandRun) -> list[Finding]:
    """Empty for any other command, and when the checker's output cannot be read."""
    if run.command.cwd != "." or run.killed:
        return []
    argv = run.command.argv
    words = [Path(word).stem if word[:1] != "-" else word for word in argv]
    at = next((at for at, word in enumerate(words) if not _LAUNCHERS.fullmatch(word)), 0)
    for tool in (check.tool for check in discover()):
        if tool and tool.name == words[at] and tool.read_command:
            program = (session.find_tool(tool.name) or argv[0],) if at == 0 else argv[: at + 1]
            with suppress(HealError):
                if found := list(tool.read_command(session, Invocation(program, argv[at + 1 :], run.output))):
                    return [replace(finding, command=run.command) for finding in found]
    return []
