"""Reads a failure out of printed text, for a process that the probe was not attached to."""

from collections.abc import Callable

from msgspec.structs import replace

from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.records import Failure, Frame

MAX_CHARACTERS = 200_000

COLOUR = lazy_regex(r"\x1b\[[0-9;]*m")
_MARGIN = lazy_regex(r"^(?: *[|+] |E {3})")
_FRAME = lazy_regex(r'\s*File "([^"]+)", line (\d{1,9})(?:, in (.+))?$')
_PYTEST_FRAME = lazy_regex(r"((?:\w:)?[^\s:][^:]*\.py):(\d{1,9}):(?: in (\S+)| \w*)?$")
_EXCEPTION = lazy_regex(r"((?:[\w<>]+\.)*[A-Za-z_]\w*)(?::(?: (.*))?)?$")
_NAME = lazy_regex(r"(?:name|attribute|variable|named|keyword argument) '([\w.]+)'")
_HINT = lazy_regex(r"\. Did you (?:mean|forget).*")
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_NAME_ERRORS = ("NameError", "UnboundLocalError", "AttributeError", "ImportError", "ModuleNotFoundError", "TypeError")


def parse(text: str) -> Failure | None:
    """The last traceback in `text`, as Python 3.9 to 3.14 or pytest print it. Paths are left as printed."""
    frames: list[Frame] = []
    failure, chained, awaiting_place = None, False, False
    for raw in COLOUR.sub("", text[-MAX_CHARACTERS:]).splitlines():
        line = _MARGIN.sub("", raw[:2000]).rstrip()
        if line.startswith(("The above exception", "During handling of the above")):
            chained = True
        elif line.startswith("Traceback (most recent"):
            frames = []
        elif found := _FRAME.match(line) or _PYTEST_FRAME.match(line):
            frame = Frame(found[1], int(found[2]), found[3] or "")
            # pytest's long style names the last place after the exception.
            if failure and awaiting_place and line.endswith(f": {failure.exception}"):
                failure = _failure(failure.exception, failure.message, [*failure.frames, frame], failure.cause)
            else:
                frames.append(frame)
            awaiting_place = False
        elif (frames or raw.startswith("E   ")) and not awaiting_place and (raised := _raised(line, raw)):
            failure = _failure(*raised, frames, failure if chained else None)
            frames, chained, awaiting_place = [], False, raw.startswith("E   ")
        elif not raw.startswith("E") and line:
            awaiting_place = False
    return failure


def with_project_paths(failure: Failure, project_path: Callable[[str], str | None]) -> Failure:
    """Marks the frames that are in the project, and gives them its paths. `project_path` is None for other files."""
    paths = ((frame, project_path(frame.path)) for frame in failure.frames)
    frames = tuple(replace(frame, path=path, in_project=True) if path else frame for frame, path in paths)
    return replace(failure, frames=frames, cause=failure.cause and with_project_paths(failure.cause, project_path))


def _raised(line: str, raw: str) -> tuple[str, str] | None:
    if raw.startswith("E   "):
        line = line.strip()
        if line.startswith("assert "):
            return "AssertionError", line
    found = _EXCEPTION.match(line)
    name = found[1].rpartition(".")[2] if found else ""
    return (name, _HINT.sub("", found[2] or "")) if found and not name.islower() else None


def _failure(exception: str, message: str, frames: list[Frame], cause: Failure | None) -> Failure:
    if exception in _SYNTAX_ERRORS and frames and not frames[-1].function:
        frames = [*frames[:-1], Frame(frames[-1].path, frames[-1].line, "<compile>")]
    named = _NAME.search(message) if exception in _NAME_ERRORS else None
    if cause and cause.cause:  # Two links of a chain say enough, and a long one would overflow the stack.
        cause = replace(cause, cause=None)
    return Failure(exception, message, tuple(frames), named[1] if named else "", cause=cause)
