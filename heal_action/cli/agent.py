"""`heal agent`: a coding agent's hook. It always exits with 0 and one JSON object, or agents would not stop."""

import argparse
import json
import os
import sys
from contextlib import redirect_stdout

from heal_action.agents import hooks, protocol
from heal_action.core.errors import HealError
from heal_action.core.redaction import Redactor

EVENTS = {"start": hooks.start, "edit": hooks.edit, "stop": hooks.stop}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="start|edit|stop", help="the event; its JSON is standard input")


def execute(arguments: argparse.Namespace) -> int:
    event, reply = None, {}
    try:
        if not (handle := EVENTS.get(" ".join(arguments.words))):
            raise HealError(f"Give one of {', '.join(EVENTS)}. `heal init --agent NAME` sets the hooks up.")
        event = protocol.read(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(protocol.MAX_INPUT_BYTES + 1))
        with redirect_stdout(sys.stderr):
            reply = handle(event)
    except (Exception, KeyboardInterrupt) as error:
        is_expected = isinstance(error, HealError | OSError)
        cause = str(error) if is_expected else f"It stopped with {error!r}, and nothing was checked."
        print(message := f"heal: {Redactor(os.environ)(cause)}", file=sys.stderr)
        reply = event.at_stop("", message) if event else {}
    print(json.dumps(reply))
    return 0
