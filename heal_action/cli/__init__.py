"""The `heal` command. One module per command, each with `configure(parser)` and `execute(arguments)`.

It uses argparse, and imports only the command that was asked for, because it starts on every commit.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from heal_action import __version__
from heal_action.cli import tuning
from heal_action.core.errors import HealError, Interrupted
from heal_action.core.redaction import Redactor

COMMANDS = {
    "fix": "check the changed files, run their tests, and repair what is broken (the default)",
    "run": "run a script or command; if it fails, repair it and run it again",
    "upgrade": "try a new release of a package; repair the code and raise the requirement, or change nothing",
    "apply": "apply the last run's suggestions",
    "undo": "revert a run's edits",
    "history": "list past runs, or show one",
    "init": "write a configuration; add the pre-commit hook or a GitHub workflow",
    "validate": "check a configuration file",
    "check": "check that heal and the project's tools work",
    "agent": "as a coding agent's hook: check its work when it edits a file or is about to stop",
    "ci": "in GitHub Actions: repair the pull request or branch, and post the result",
    "publish": "in GitHub Actions: post the result of `heal ci`, without running project code",
}
BUG_EXIT_STATUS = 3


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if argv is None:
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), _interrupt)
        tuning.begin()
    status = _status_of(words)
    if argv is None:
        tuning.end_with(status)
    return status


def _status_of(words: list[str]) -> int:
    try:
        return _dispatch(words)
    except HealError as error:
        print(f"heal: {Redactor(os.environ)(str(error))}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt as interrupt:
        print("heal: interrupted. No unverified edit was kept.", file=sys.stderr)
        return 128 + int(getattr(interrupt, "number", signal.SIGINT))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or flushing at exit would fail again.
        return 1
    except OSError as error:
        print(f"heal: {error.filename or 'a file'} could not be used: {error.strerror or error}.", file=sys.stderr)
        return HealError.exit_status
    except Exception:
        log = _write_crash_log()
        print(f"heal: this is a bug in heal. No unverified edit was kept. Please report it with {log}", file=sys.stderr)
        return BUG_EXIT_STATUS


def _dispatch(words: list[str]) -> int:
    if words[:1] in (["-h"], ["--help"]):
        listing = "\n".join(f"  {name:10}{purpose}" for name, purpose in COMMANDS.items())
        print(f"usage: heal [COMMAND] [OPTIONS]\n\ncommands:\n{listing}\n\n`heal COMMAND --help` lists its options.")
        return 0
    if words == ["--version"]:
        print(f"heal {__version__}")
        return 0
    if words and words[0].isalpha() and words[0] not in COMMANDS and not os.path.exists(words[0]):
        raise HealError(f"`{words[0]}` is neither a path nor a command. The commands are {', '.join(COMMANDS)}.")
    name = words.pop(0) if words and words[0] in COMMANDS else "fix"
    if name == "fix":  # pre-commit appends file names with no `--` before them.
        words = [f"./{word}" if word.startswith("-") and os.path.isfile(word) else word for word in words]
    command = import_module(f"{__name__}.{name}")
    parser = argparse.ArgumentParser(f"heal {name}", description=COMMANDS[name], allow_abbrev=False)
    command.configure(parser)
    return int(command.execute(parser.parse_args(words)))


def _interrupt(number: int, frame: object) -> NoReturn:
    raise Interrupted(number)


def _write_crash_log() -> str:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="heal-crash-", suffix=".log", delete=False) as file:
        file.write(Redactor(os.environ)(f"heal {__version__}, Python {sys.version}\n{traceback.format_exc()}"))
    return file.name
