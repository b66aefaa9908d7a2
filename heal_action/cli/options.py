"""The flags that `fix`, `run` and `ci` share, and how they overrule the settings file."""

import argparse
import os
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from heal_action.core.records import Family
from heal_action.core.settings import Mode, Settings
from heal_action.project import settings_file

_PATHS = ("report", "summary", "knowledge", "junit")


def _families(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(",") if name.strip())
    for name in set(names) - set(get_args(Family)):
        raise argparse.ArgumentTypeError(f"`{name}` is no family. Choose from {', '.join(get_args(Family))}")
    return names


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number of 0 or more")
    return int(text)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"`{text}` is not a number of seconds")
    return float(text)


def _limit(text: str) -> float:
    if not _seconds(text):
        raise argparse.ArgumentTypeError("a time limit must be above 0")
    return float(text)


def configure(parser: argparse.ArgumentParser) -> None:
    """A flag that is not given is left out of the namespace, so that the settings file decides."""

    def flag(name: str, text: str, **how: Any) -> None:
        how = how or {"action": "store_true"}
        parser.add_argument(f"--{name}", help=text, default=argparse.SUPPRESS, **how)

    flag("run", "what must pass; never given to a shell (repeatable)", action="append", metavar="COMMAND")
    flag("no-run", "execute no project code")
    flag("python", "the project's interpreter", metavar="EXE")
    flag("junit", "start from these test results instead of a first run", metavar="FILE")
    flag("only", f"only these families: {', '.join(get_args(Family))}", type=_families, metavar="A,B")
    flag("skip", "not these families", type=_families, metavar="A,B")
    flag("model", "ask claude-code, anthropic:NAME or openai:NAME when all else fails", metavar="SPEC")
    flag("refactor", "also simplify the changed code")
    flag("apply-suggestions", "apply verified guesses too")
    flag("dry-run", "verify the edits, show them, and restore the tree")
    flag("no-healing", "diagnose only")
    flag("min-changes", "do nothing until this many lines have changed (`heal fix` only)", type=_count, metavar="N")
    flag("max-attempts", "model calls for one failure; under `heal run`, reruns in all (3)", type=_count, metavar="N")
    flag("max-rounds", "rounds of the loop (10)", type=_count, metavar="N")
    flag("search-time", "seconds for trying guesses against tests (120)", type=_seconds, metavar="S")
    flag("max-time", "seconds for the whole run (1800)", type=_limit, metavar="S")
    flag("timeout", "seconds for one command", type=_limit, metavar="S")
    flag("report", "also write the JSON report here", metavar="FILE")
    flag("summary", "also write the Markdown summary here, above earlier ones", metavar="FILE")
    flag("knowledge", "keep a section on this project's error patterns here", metavar="FILE")
    flag("format", "what to print (text)", choices=("text", "json", "github", "sarif"))
    flag("correlation-id", "your own name for this run", metavar="ID")
    flag("verbose", "show the log and every detail")


def load(arguments: argparse.Namespace, mode: Mode = Mode.FIX, root: Path | None = None) -> tuple[Path, Settings]:
    """The project's root, and its settings with the flags laid over them."""
    root = root or settings_file.find_root(Path.cwd())
    flags = {name: value for name, value in vars(arguments).items() if name in Settings.__struct_fields__}
    flags |= {name: os.path.abspath(flags[name]) for name in _PATHS if flags.get(name)}
    if "run" in flags:
        flags = {"no_run": False, **flags, "run": tuple(flags["run"])}
    flags.setdefault("model", os.environ.get("HEAL_MODEL", ""))
    settings = replace(settings_file.load(settings_file.locate(root)), **flags, mode=mode)
    settings_file.check(settings, "the command line")
    return root, settings
