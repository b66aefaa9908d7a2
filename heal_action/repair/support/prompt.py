"""What a model is told about a finding: the code most likely at fault, the failure, the change and the past."""

import re
from collections.abc import Iterator
from itertools import islice

from heal_action.analysis import syntax_tree
from heal_action.core.records import Failure, Frame, Span
from heal_action.llm import excerpts
from heal_action.project import diffs
from heal_action.project.project import Project, is_test
from heal_action.project.source import Source
from heal_action.repair import Context, Finding
from heal_action.search.entry_points import suspicious_lines
from heal_action.state import patterns, statistics

NEARBY_LINES = 15
HEAD_LINES = 30
MAX_FUNCTION_LINES = 150
MAX_PLACES = 8
MAX_FRAMES = 8
MAX_FILES = 20
MAX_PATTERNS = 3
MAX_VALUES = 10
MAX_OUTPUT_LENGTH = 3000
MAX_DIFF_LENGTH = 6000
_CODE = ("module", "type", "function", "method", "builtin_function_or_method")


def spans(finding: Finding, context: Context) -> Iterator[Span]:
    """Most relevant first: the functions around each place, then their files' imports, then the files whole."""
    project = context.project
    places = list(dict.fromkeys(_places(finding, context)))
    sources = {path: source for path, _ in places if (source := project.readable(path))}
    yield from (_around(sources[path], line) for path, line in places if path in sources)
    yield from (Span(path, 1, HEAD_LINES) for path in sources)
    yield from (Span(path, 1, len(source.lines)) for path, source in sources.items() if not is_test(path))


def _places(finding: Finding, context: Context) -> Iterator[tuple[str, int]]:
    project = context.project
    if finding.path:
        yield finding.path, finding.line
    if not finding.command:
        return
    frames = [frame for frame in reversed(finding.failure.frames if finding.failure else ()) if frame.in_project]
    yield from ((frame.path, frame.line) for frame in frames[:MAX_FRAMES])
    yield from suspicious_lines(context)[:MAX_PLACES]
    yield from _named_in_output(finding, context)
    yield from _definitions_used(finding, context)
    for path in _changed_files(project):
        if not is_test(path) and (source := excerpts.sendable(context.session, path)) and source.is_python:
            changed = project.changed_lines(path)
            starts = sorted(line for line in changed if line - 1 not in changed)
            yield from ((path, line) for line in starts[:MAX_PLACES])
    yield from ((path, 1) for path in _changed_files(project) if not is_test(path) and may_be_shown(project, path))


def _changed_files(project: Project) -> list[str]:
    paths = [change.new for change in project.changes if change.new]
    return sorted(paths, key=lambda path: not path.endswith(".py"))[:MAX_FILES]


def may_be_shown(project: Project, path: str) -> bool:
    """An untracked file that is not code may be anything, such as private notes."""
    return path.endswith(".py") or not project.git_changes or path not in project.git_changes.untracked


def _named_in_output(finding: Finding, context: Context) -> list[tuple[str, int]]:
    """For programs that leave no Python traceback, in whatever language."""
    text = f"{' '.join(finding.command.argv[1:] if finding.command else ())}\n{_output(finding, context)}"
    found = re.findall(r"([\w./\\-]{1,300}\.\w+)(?:(?::|\", line |: line |: )(\d{1,7}))?", text)
    places = ((context.project.relative(name), int(line or 1)) for name, line in dict.fromkeys(found))
    files = set(context.project.files)
    return [(path, line) for path, line in places if path and path in files][:MAX_PLACES]


def _definitions_used(finding: Finding, context: Context) -> Iterator[tuple[str, int]]:
    """A failed assertion's traceback ends in the test, so the code at fault is among what the test names."""
    source = context.project.readable(finding.path) if is_test(finding.path) else None
    if not source:
        return
    span = _around(source, finding.line)
    text = "".join([source.line(finding.line), *source.lines[span.first - 1 : span.last]])
    places = (
        (other.path, other.position(definition.start())[0])
        for name in list(dict.fromkeys(re.findall(r"\b(\w+)\(", text)))[:MAX_PLACES]
        for other in context.project.mentioning(name)
        if not is_test(other.path)
        for definition in re.finditer(rf"\b(?:def|class) {name}\b", other.text)
    )
    yield from islice(places, MAX_PLACES)


def _around(source: Source, line: int) -> Span:
    for node in syntax_tree.enclosing(source, line) if source.is_python else ():
        lines = syntax_tree.line_range(node)
        if isinstance(node, syntax_tree.Function) and lines[-1] - node.lineno < MAX_FUNCTION_LINES:
            return Span(source.path, lines[0], lines[-1])
    return Span(source.path, line - NEARBY_LINES, line + NEARBY_LINES)


def describe(finding: Finding, context: Context) -> str:
    place = f" at {finding.path}:{finding.line}" if finding.path else ""
    what = f"The test {finding.tests[0]} fails" if finding.tests else "This is wrong"
    # Each part is redacted before it is cut, since half a secret is no longer recognised.
    redact = context.session.redact
    failure = [f"{finding.code}: {redact(finding.message)[:MAX_OUTPUT_LENGTH]}", *_trace(finding.failure)]
    sections = {
        "Faults that this project has had before": _past(context),
        "The author's latest change, whose intent must be kept": diff(context),
        f"{what}{place}": "\n".join(failure)[: 2 * MAX_OUTPUT_LENGTH],
        "The end of its output": _output(finding, context),
    }
    return "\n\n".join(f"{title}:\n{excerpts.fenced(body)}" for title, body in sections.items() if body)


def _past(context: Context) -> str:
    history = context.history
    seen = [fault for fault in statistics.occurrences(history.reports, history.undone_runs) if fault.repaired]
    kinds = ((patterns.KINDS[pattern.key], pattern.frequency) for pattern in patterns.of(seen)[:MAX_PATTERNS])
    return "\n".join(f"{kind.pattern} {kind.solution} (Seen: {frequency})" for kind, frequency in kinds)


def _trace(failure: Failure | None) -> Iterator[str]:
    frames = [frame for frame in failure.frames if frame.in_project][-MAX_FRAMES:] if failure else []
    yield from (f"  in {frame.function}, {frame.path}:{frame.line}" for frame in frames)
    yield from values(frames[-1]) if frames else ()


def values(frame: Frame) -> list[str]:
    data = ((name, value) for name, value in frame.values.items() if value.text and value.type not in _CODE)
    return [f"  where {name} = {value.text}" for name, value in data][:MAX_VALUES]


def _output(finding: Finding, context: Context) -> str:
    run = context.diagnosis.run_of(finding.command)
    if not run or (finding.failure and finding.failure.place):
        return ""
    return context.session.redact(run.output.strip())[-MAX_OUTPUT_LENGTH:]


def diff(context: Context) -> str:
    """New files are left out: they are shown as files."""
    project, redact, patches = context.project, context.session.redact, []
    for path in _changed_files(project):
        if (source := excerpts.sendable(context.session, path)) and (base := project.base_source(path)):
            redact.learn(base.text)
            redact.learn(source.text)
            old, new = (redact(version.text).encode() for version in (base, source))
            patches.append(diffs.patch(path, old, new, context=2).decode().partition("\n")[2])
    text = "".join(patches)
    return text.rstrip() if len(text) <= MAX_DIFF_LENGTH else text[:MAX_DIFF_LENGTH].rpartition("\n")[0] + "\n[cut]"
