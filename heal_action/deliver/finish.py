"""What follows every run, whoever started it."""

import sys

from heal_action.deliver import files, terminal
from heal_action.run import Result
from heal_action.settings import Settings


def store(result: Result, settings: Settings) -> None:
    files.write(result, settings)


def show(result: Result, settings: Settings) -> None:
    if settings.format == "text":
        terminal.show(result.report, verbose=settings.verbose)
    elif settings.format == "json":
        sys.stdout.write(files.as_json(result.report).decode())
    else:
        from importlib import import_module

        renderer = import_module(f"heal_action.deliver.{'sarif' if settings.format == 'sarif' else 'annotations'}")
        print(renderer.render(result.report).rstrip("\n"))
