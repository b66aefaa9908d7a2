"""`heal run`: run a script or command; if it fails, repair it and run it again."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from heal_action.cli import options
from heal_action.core.errors import HealError
from heal_action.core.redaction import Redactor
from heal_action.core.settings import Mode, Settings
from heal_action.engine import scripts
from heal_action.output import files, finish


def configure(parser: argparse.ArgumentParser) -> None:
    options.configure(parser)
    parser.add_argument("--pr", action="store_true", help="also open a pull request with the repair")
    usage = "[SCRIPT [ARG...] | -- COMMAND...]"
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar=usage, help="by default, every configured script")


def execute(arguments: argparse.Namespace) -> int:
    words = arguments.words
    root, settings = options.load(arguments, Mode.SCRIPT, scripts.home_of(words[0]) if words else None)
    if settings.pr and settings.dry_run:
        raise HealError("A dry run opens no pull request. Give --pr or --dry-run.")
    if words == ["--"] or not (words or settings.scripts):
        raise HealError("Name a script, give a command after `--`, or list scripts under [tool.heal.scripts].")
    if words:
        return _heal(words, settings, root)
    return max([_heal_configured(name, settings, root) for name in settings.scripts])


def _heal_configured(name: str, settings: Settings, root: Path) -> int:
    """One of several scripts: its error does not stop the others, and it gets its own report file."""
    print(f"heal: running {name}", file=sys.stderr, flush=True)
    stem, suffix = os.path.splitext(settings.report)
    report = f"{stem}.{name}{suffix}" if suffix and len(settings.scripts) > 1 else settings.report
    correlation_id = settings.correlation_id and f"{settings.correlation_id}:{name}"
    try:
        return _heal([name], replace(settings, report=report, correlation_id=correlation_id), root)
    except HealError as error:
        print(f"heal: {Redactor(os.environ, settings.redact)(str(error))}", file=sys.stderr)
        return error.exit_status


def _heal(words: Sequence[str], settings: Settings, root: Path) -> int:
    with scripts.claim(settings, root) as earlier:
        if earlier:
            print(f"heal: {earlier.correlation_id} has finished already, so nothing was run.", file=sys.stderr)
            if settings.report:
                files.save(root / settings.report, files.as_json(earlier))
            finish.show(earlier, settings)
            return earlier.exit_status
        result = scripts.heal_script(words, settings, root)
    finish.store(result, settings)
    finish.show(result.report, settings)
    if settings.pr and result.patch:
        from heal_action.github import local_pr

        print(f"heal: the repair is in {local_pr.open_pull_request(result)}", file=sys.stderr)
    elif settings.pr:
        print("heal: no file was repaired, so there is no pull request.", file=sys.stderr)
    return result.report.exit_status
