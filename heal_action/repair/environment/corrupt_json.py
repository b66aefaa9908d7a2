"""Mends the JSON file that a command could not read, or restores its last good version."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from heal_action.core.records import Confidence, Edit, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.project.files import digest
from heal_action.project.source import Source
from heal_action.repair import Stage, repairer
from heal_action.repair.support.environment import failure_types, good_versions, json_damage, requirements_file

KIND = "corrupt_json"
MOST_FILES = 200

_COMPLAINT = re.compile(
    r"JSONDecodeError|^SyntaxError: .*\bJSON\b|EJSONPARSE|^jq: error|^(?:jq: )?parse error|line \d+ column \d+ \(char",
    re.MULTILINE,
)
_JSON_NAME = re.compile(r"(?<![\w./\\:~-])[\w./\\:~-]*\.json\b")


# Mechanical, since a test's data is damaged in the same ways as any other.
@repairer("environment.corrupt-json", Stage.ENVIRONMENT, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not failure_types.is_failure(finding) or finding.code == "AssertionError":
        return
    words = failure_types.text(finding, context)
    is_wide = finding.code == "UnicodeDecodeError" and re.search(r"byte 0xf[ef] in position 0", words)
    if not is_wide and not _COMPLAINT.search(words):
        return
    for source in _suspects(finding, context, words):
        if encoding := requirements_file.wide_encoding(source.data):
            advice = "Save it as UTF-8, or read it as bytes."
            yield Explanation(f"{source.path} is saved as {encoding.upper()}.", advice, bool(is_wide), KIND)
        elif "UTF-8 BOM" in words and source.data.startswith(b"\xef\xbb\xbf"):
            advice = 'Save it without one, or read it with encoding="utf-8-sig".'
            yield Explanation(f"{source.path} starts with a byte order mark.", advice, True, KIND)
        elif (error := json_damage.error_in(source.text)) and _explains(error, words) and not is_wide:
            yield from _treat(source, error, finding, context)


def _suspects(finding: Finding, context: Context, words: str) -> Iterator[Source]:
    """The error does not name its file. The values in its frames may; else the code and the command do."""
    project, command = context.project, finding.command
    here = command.cwd if command else "."
    frames = [frame for link in failure_types.chain(finding.failure) for frame in link.frames if frame.in_project][::-1]
    opened = [value.text[1:-1] for frame in frames for value in frame.values.values() if value.module == "_io"]
    values = [value.text[1:-1] for frame in frames for value in frame.values.values() if value.text.endswith(".json'")]
    code = [frame.path for frame in frames] or [os.path.join(here, word) for word in (command.argv if command else ())]
    texts = [source.text for path in code if (own := project.relative(path)) and (source := project.readable(own))]
    written = _JSON_NAME.findall(" ".join([words, *(command.argv if command else ()), *texts]))
    paths = [os.path.join(here, name) for name in filter(None, opened[:1] or values) if name]
    if not any(os.path.isfile(project.root / path) for path in paths):
        names = {os.path.basename(name) for name in (*values, *written)}
        paths = [os.path.join(folder, name) for name in written for folder in (here, *map(os.path.dirname, code))]
        paths += [path for path in project.files if os.path.basename(path) in names]
    for path in list(dict.fromkeys(filter(None, map(project.relative, paths))))[:MOST_FILES]:
        if source := project.readable(path):
            yield source


def _explains(error: json.JSONDecodeError, words: str) -> bool:
    """Whether the command stumbled where this file is damaged. From Python 3.13 a trailing comma is itself blamed."""
    place = re.search(r"line (\d+) column (\d+) \(char", words)
    if not place:
        return True
    line, column = int(place[1]), int(place[2])
    if line == error.lineno and not error.doc.isascii():  # Another encoding counts other columns.
        return True
    offset = sum(len(each) + 1 for each in error.doc.split("\n")[: line - 1]) + column - 1
    between = error.doc[min(offset, error.pos) : max(offset, error.pos)]
    return offset == error.pos or ("trailing comma" in words + error.msg and between.rstrip() == ",")


def _treat(
    source: Source, error: json.JSONDecodeError, finding: Finding, context: Context
) -> Iterator[Repair | Explanation]:
    project, path = context.project, source.path
    cause = f"{path} is not valid JSON: {error}."
    if _was_just_written(path, context):
        yield Explanation(f"{cause} It was written during this run.", "Correct whatever writes it.")
        return
    good = good_versions.newest(context.session, path, lambda data: not json_damage.error_in(data))
    is_changed = any(change.new == path for change in project.changes)
    if finding.tests and not good and not is_changed:
        yield Explanation(f"{cause} It never was, so a test may need it to be so.")
        return
    yield Explanation("", error_type=KIND)
    confidence = Confidence.LIKELY if finding.tests else Confidence.SURE
    advice = f"Correct line {error.lineno}. heal edits JSON only where none of its content is lost."
    if edits := json_damage.comma_edits(source):
        summary = f"Correct the comma{'s' * (len(edits) > 1)} in {path}"
        yield Repair(summary, f"{cause} All its keys and values stay as they are.", confidence, tuple(edits))
    elif json_damage.is_cut_off(source.text):
        cause = f"{path} is {'cut off' if source.text.strip(json_damage.PADDING) else 'empty'}."
        advice = "Neither git nor heal's backups hold a good version, so restore it from your own, or make it afresh."
        if good:
            text = Source(path, good.read()).text
            advice = f"Finish it, or take the good version from {good.origin}."
            # What someone is committing is their work in progress, unless it adds nothing to the good version.
            if context.policy.runs_script or not is_changed or json_damage.begins(text, source.text):
                backup = context.session.folder / "backups" / digest(source.data)
                reason = f"{cause} Anything newer than the good version is in the damaged bytes, kept as {backup}."
                whole = Edit(path, 0, len(source.text), text)
                yield Repair(f"Restore {path} from {good.origin}", reason, confidence, (whole,))
    elif error.msg == "Extra data":
        yield Explanation(f"{path} holds more than one JSON value.", "Read it line by line, or join the values.")
        return
    yield Explanation(cause, advice, True, KIND)


def _was_just_written(path: str, context: Context) -> bool:
    with suppress(OSError):
        status = (context.project.root / path).stat()
        return min(status.st_mtime, status.st_ctime) > time.time() - context.session.budget.elapsed
    return False
