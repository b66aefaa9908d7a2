"""`heal validate`: check a configuration."""

import argparse
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.core.settings import Settings
from heal_action.diagnose import engines
from heal_action.execute.interpreter import Interpreter
from heal_action.project import settings_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="by default the project's heal.toml or pyproject.toml")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.file and not arguments.file.is_file():
        raise HealError(f"{arguments.file} does not exist. Check the path.")
    file = arguments.file or settings_file.locate(settings_file.find_root(Path.cwd()))
    settings = settings_file.load(file)
    engines.validate(settings, file.name)
    if settings.python:
        Interpreter(file.parent.resolve(), settings)
    for name, script in settings.scripts.items():
        if not (file.parent / script.path).is_file():
            raise HealError(f"{file.name}: `scripts.{name}.path` names {script.path}, which does not exist.")
    is_default = settings == Settings()
    print("heal: Every setting has its default value." if is_default else f"heal: {file.name} is valid.")
    return 0
