"""The user's own regular expressions. They run in another process, because `re` cannot be stopped in this one."""

import marshal
import sys
from collections.abc import Iterator

from heal_action.core.errors import ToolError
from heal_action.core.records import Finding, Severity
from heal_action.core.settings import Pattern
from heal_action.diagnose import engines
from heal_action.diagnose.advice import Subject
from heal_action.project import globs
from heal_action.project.project import Project

MAX_MATCHES = 100
"""Of one pattern, in one file."""
_SEARCH = f"""\
import itertools, marshal, re, sys
def spans(regex, text):
    return [match.span() for match in itertools.islice(re.finditer(regex, text, re.M), {MAX_MATCHES})]
sys.stdout.buffer.write(marshal.dumps([spans(*job) for job in marshal.loads(sys.stdin.buffer.read())]))
"""


def findings(subject: Subject) -> Iterator[Finding]:
    session, project = subject.session, subject.session.project
    jobs = [
        (pattern, source)
        for pattern in session.settings.patterns
        for source in filter(None, map(project.readable, _paths(project, pattern)))
    ]
    if not jobs:
        return
    request = marshal.dumps([(pattern.regex, source.text) for pattern, source in jobs])
    argv = [sys.executable, "-I", "-S", "-c", _SEARCH]
    done = session.run_tool(argv, stdin=request, engine="patterns", seconds=engines.DEFAULT_SECONDS)
    if done.status:
        raise ToolError(f"Your `patterns` could not be searched for: {done.stderr.decode(errors='replace')[-200:]}")
    for (pattern, source), matches in zip(jobs, marshal.loads(done.stdout), strict=True):
        for start, end in matches:
            (first, column), (last, _) = source.position(start), source.position(max(end - 1, start))
            if engines.in_scope(project, source.path, first, last):
                yield Finding("patterns", "pattern", pattern.message, Severity.LOW, "lint", source.path, first, column)


def _paths(project: Project, pattern: Pattern) -> list[str]:
    if not pattern.paths:
        return project.checked
    return [path for path in project.touched if globs.matches(path, pattern.paths) and not project.excludes(path)]
