"""A run whose job is to make one script or command work."""

import os
from collections.abc import Sequence
from pathlib import Path

from heal_action import run
from heal_action.errors import HealError
from heal_action.execute import commands
from heal_action.execute.session import Session
from heal_action.records import Command
from heal_action.settings import Scope, Settings


def heal_script(words: Sequence[str], settings: Settings, root: Path) -> run.Result:
    """`words` are a script and its arguments, or `--` and a command."""
    if settings.no_run:
        raise HealError("`heal run` cannot keep to --no-run. Use `heal fix --no-run`.")
    is_script = words[0] != "--"
    if is_script and not os.path.isfile(words[0]):
        raise HealError(f"{words[0]} does not exist. For a command, put `--` before it.")

    def plan(session: Session) -> list[Command]:
        argv = (session.interpreter.executable, *words) if is_script else tuple(words[1:])
        script = Command(argv, os.path.relpath(Path.cwd(), root), repeatable=False, streamed=True)
        return [script, *(Command(commands.split(line)) for line in settings.run)]

    return run.heal(Scope((words[0],) if is_script else ()), settings, root, plan=plan)
