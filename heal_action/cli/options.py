"""The flags that `fix`, `run`, `upgrade` and `ci` share, and how they override the settings file."""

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
        raise argparse.ArgumentTypeError(f"`{name}` is not a family. Choose from {', '.join(get_args(Family))}")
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

    flag("run", "a command that must pass (repeatable; default: the tests)", action="append", metavar="COMMAND")
    flag("no-run", "static checks only: run no tests or other project code")
    flag("no-cache", "run every check and test, also those that have passed on the same files")
    flag("python", "the project's interpreter (default: found automatically)", metavar="EXE")
    flag("junit", "start from these JUnit XML results instead of a first test run", metavar="FILE")
    flag("only", f"only these repair families: {', '.join(get_args(Family))}", type=_families, metavar="A,B")
    flag("skip", "leave out these repair families", type=_families, metavar="A,B")
    flag("model", "a language model to ask last: claude-code, anthropic:NAME or openai:NAME", metavar="SPEC")
    flag("refactor", "also simplify the changed code")
    flag("apply-suggestions", "also apply suggestions: edits that pass the checks, but are guesses")
    flag("dry-run", "verify and show the repairs, then restore the files")
    flag("no-healing", "report problems without trying to repair them")
    flag("min-changes", "do nothing until this many lines have changed (`heal fix` only)", type=_count, metavar="N")
    flag(
        "max-attempts", "a model's proposals per failure; for `heal run`, reruns (default: 3)", type=_count, metavar="N"
    )
    flag("max-rounds", "rounds of checking and repairing (default: 10)", type=_count, metavar="N")
    flag("search-time", "seconds for trying small edits against the tests (default: 120)", type=_seconds, metavar="S")
    flag("max-time", "seconds for the whole run (default: 1800)", type=_limit, metavar="S")
    flag("timeout", "seconds for one command", type=_limit, metavar="S")
    flag("jobs", "checks and trials that may run at once (default: all cores)", type=_count, metavar="N")
    flag("report", "also write the JSON report here", metavar="FILE")
    flag("summary", "also write the Markdown summary here, above earlier ones", metavar="FILE")
    flag("knowledge", "keep a section on this project's common errors in this Markdown file", metavar="FILE")
    flag("format", "output format (default: text)", choices=("text", "json", "github", "sarif"))
    flag("correlation-id", "your own name for this run", metavar="ID")
    flag("verbose", "show the log and every detail")


def load(arguments: argparse.Namespace, mode: Mode = Mode.FIX, root: Path | None = None) -> tuple[Path, Settings]:
    """The project's root, and its settings as overridden by the flags."""
    root = root or settings_file.find_root(Path.cwd())
    flags = {name: value for name, value in vars(arguments).items() if name in Settings.__struct_fields__}
    flags |= {name: os.path.abspath(flags[name]) for name in _PATHS if flags.get(name)}
    if "run" in flags:
        flags = {"no_run": False, **flags, "run": tuple(flags["run"])}
    flags.setdefault("model", os.environ.get("HEAL_MODEL", ""))
    file = settings_file.locate(root)
    settings = replace(settings_file.load(file), **flags, mode=mode)
    settings_file.check(settings, "the command line")
    if settings.engines:
        from heal_action.diagnose import engines

        engines.validate(settings, file.name)
    return root, settings
