"""Repairs the JSON file that a command could not read, or restores its last good version."""

import codecs
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from heal_action.diagnose import environment_faults
from heal_action.diagnose.environment_faults import JsonError
from heal_action.edits import json_syntax
from heal_action.execute.session import Session
from heal_action.project.config_files import wide_encoding
from heal_action.project.files import digest
from heal_action.project.git import GitError
from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Explanation, Finding, Repair, Stage, repairer
from heal_action.state.journal import Journal

ERROR_TYPE = "corrupt_json"
MAX_FILES = 200
MAX_COMMITS = 20
MAX_RUNS = 200


class Version(NamedTuple):
    time: float
    origin: str
    read: Callable[[], bytes]


# Mechanical, since a test's data is damaged in the same ways as any other.
@repairer("environment.corrupt-json", Stage.ENVIRONMENT, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    fault = environment_faults.read(finding, context)
    if not (reported := fault.json_error):
        return
    is_wide = reported.problem == "wide encoding"
    for source in _candidate_files(finding, context, fault.json_files):
        if encoding := wide_encoding(source.data):
            advice = "Save it as UTF-8, or read it as bytes."
            yield Explanation(f"{source.path} is saved as {encoding.upper()}.", advice, is_wide, ERROR_TYPE)
        elif reported.problem == "byte order mark" and source.data.startswith(codecs.BOM_UTF8):
            advice = 'Save it without one, or read it with encoding="utf-8-sig".'
            yield Explanation(f"{source.path} starts with a byte order mark.", advice, True, ERROR_TYPE)
        elif (error := json_syntax.error_in(source.text)) and _is_same_error(error, reported) and not is_wide:
            yield from _repair(source, error, finding, context)


def _candidate_files(finding: Finding, context: Context, named: tuple[str, ...]) -> Iterator[Source]:
    """The error seldom names its file. The values in its frames may; otherwise the code and the command do."""
    project, command = context.project, finding.command
    here, argv = (command.cwd, command.argv) if command else (".", ())
    frames = [frame for frame in reversed(environment_faults.frames(finding)) if frame.in_project]
    opened = [value.text[1:-1] for frame in frames for value in frame.values.values() if value.module == "_io"]
    values = [value.text[1:-1] for frame in frames for value in frame.values.values() if value.text.endswith(".json'")]
    code = [frame.path for frame in frames] or [os.path.join(here, word) for word in argv]
    texts = [source.text for path in code if (own := project.relative(path)) and (source := project.readable(own))]
    written = named + environment_faults.json_file_names(" ".join([*argv, *texts]))
    paths = [os.path.join(here, name) for name in opened[:1] or values if name]
    if not any(os.path.isfile(project.root / path) for path in paths):
        names = {os.path.basename(name) for name in (*values, *written)}
        paths = [os.path.join(folder, name) for name in written for folder in (here, *map(os.path.dirname, code))]
        paths += [path for path in project.files if os.path.basename(path) in names]
    distinct = list(dict.fromkeys(filter(None, map(project.relative, paths))))
    return filter(None, map(project.readable, distinct[:MAX_FILES]))


def _is_same_error(error: json.JSONDecodeError, reported: JsonError) -> bool:
    """Whether the command failed where this file is damaged. From Python 3.13 a trailing comma has its own position."""
    if not reported.position:
        return True
    line, column = reported.position
    if line == error.lineno and not error.doc.isascii():  # Another encoding counts other columns.
        return True
    offset = sum(len(text) + 1 for text in error.doc.split("\n")[: line - 1]) + column - 1
    between = error.doc[min(offset, error.pos) : max(offset, error.pos)]
    return offset == error.pos or ("trailing comma" in reported.problem + error.msg and between.rstrip() == ",")


def _repair(
    source: Source, error: json.JSONDecodeError, finding: Finding, context: Context
) -> Iterator[Repair | Explanation]:
    project, path = context.project, source.path
    cause = f"{path} is not valid JSON: {error}."
    if _was_just_written(path, context):
        yield Explanation(f"{cause} It was written during this run.", "Correct whatever writes it.")
        return
    good = _last_good_version(context.session, path)
    is_changed = any(change.new == path for change in project.changes)
    if finding.tests and not good and not is_changed:
        yield Explanation(f"{cause} No earlier version is valid either, so a test may need it as it is.")
        return
    yield Explanation("", error_type=ERROR_TYPE)
    evidence = Evidence(Basis.ENVIRONMENT).with_caveat("a test may need the file as it is", when=finding.tests)
    advice = f"Correct line {error.lineno}. heal edits JSON only where none of its content is lost."
    if edits := json_syntax.comma_edits(source):
        summary = f"Correct the comma{'s' * (len(edits) > 1)} in {path}"
        yield Repair(summary, f"{cause} All its keys and values stay as they are.", evidence, tuple(edits))
    elif json_syntax.is_cut_off(source.text):
        cause = f"{path} is {'cut off' if source.text.strip(json_syntax.PADDING) else 'empty'}."
        advice = "Neither git nor heal's backups hold a good version, so restore it from your own, or create it again."
        if good:
            text = Source(path, good.read()).text
            advice = f"Finish it, or take the good version from {good.origin}."
            # What someone is committing is their work in progress, unless it adds nothing to the good version.
            if context.policy.runs_script or not is_changed or json_syntax.starts_with(text, source.text):
                backup = context.session.folder / "backups" / digest(source.data)
                reason = f"{cause} The damaged file, with anything newer in it, is kept as {backup}."
                whole = Edit(path, 0, len(source.text), text)
                yield Repair(f"Restore {path} from {good.origin}", reason, evidence, (whole,))
    elif error.msg == "Extra data":
        yield Explanation(f"{path} holds more than one JSON value.", "Read it line by line, or join the values.")
        return
    yield Explanation(cause, advice, True, ERROR_TYPE)


def _was_just_written(path: str, context: Context) -> bool:
    with suppress(OSError):
        status = (context.project.root / path).stat()
        return min(status.st_mtime, status.st_ctime) > time.time() - context.session.budget.elapsed
    return False


def _last_good_version(session: Session, path: str) -> Version | None:
    versions = [*_in_git(session.project, path), *_in_backups(session, path)]
    for version in sorted(versions, key=lambda version: -version.time):
        with suppress(OSError, GitError):
            if not json_syntax.error_in(version.read()):
                return version
    return None


def _in_git(project: Project, path: str) -> Iterator[Version]:
    git, history = project.git, project.git_changes
    if not git or not history:
        return
    name, read = history.prefix + path, partial(git.run, "cat-file", "--filters")
    if path in history.staged:
        yield Version(git.path("index").stat().st_mtime, "git's index", partial(read, f":{name}"))
    log = ("log", f"-{MAX_COMMITS}", "--format=%h %ct", "--no-show-signature", "--", name)
    for line in git.text(*log).splitlines() if history.head else ():
        commit, date = line.split()
        yield Version(float(date), f"commit {commit}", partial(read, f"{commit}:{name}"))


def _in_backups(session: Session, path: str) -> Iterator[Version]:
    for folder in session.state.run_folders()[:MAX_RUNS]:
        journal = Journal.open(session.state, folder)
        if journal.root == session.project.root and journal.status == "kept":
            for backup in filter(Path.exists, journal.versions(path)):
                yield Version(backup.stat().st_mtime, f"the backups of run {folder.name}", backup.read_bytes)
