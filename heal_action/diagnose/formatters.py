"""What the adapters of formatters share: asking what one would change, and keeping to the changed statements."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heal_action.core.kinds import Kind
from heal_action.core.records import Edit, Finding, Severity
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session
from heal_action.project.diffs import edits_between
from heal_action.project.source import Source

NAME = "format"
"""Of their engine, and the source and code of their findings."""


class Formatter(NamedTuple):
    name: str
    argv: Sequence[str]
    program: Program | None = None
    """None for a command of the user's, which runs at the root."""
    utf8_only: bool = False
    """Otherwise it decodes a file by its coding line."""
    name_option: str = "--stdin-filename"
    skipped: bytes | None = None
    """What it prints when it fails because its settings skip the file."""
    sorts: bool = False
    """It moves imports, so its edits hold only together."""


def check(session: Session, formatter: Formatter, sources: Sequence[Source]) -> Iterator[Finding]:
    project = session.project
    for source in sources:
        old = project.baseline_source(source.path)
        if old is source or not (fix := _edits(session, formatter, source)):
            continue
        if old and (old.tree is None or _edits(session, formatter, old)):
            narrow = _if_imports_changed if formatter.sorts else _on_changed_statements
            fix = narrow(source, fix, project.changed_lines(source.path))
        if fix:
            yield _finding(formatter, source, fix)


def check_as_given(session: Session, formatter: Formatter, arguments: Sequence[str]) -> Iterator[Finding]:
    """With the user's own options and paths."""
    project = session.project
    diff = session.run_tool([*formatter.argv, *arguments, "--diff"], engine=NAME).stdout.decode(errors="replace")
    options = [
        word
        for previous, word in zip(["", *arguments], arguments, strict=False)
        if previous == "--config" or not (project.root / word).exists()
    ]
    formatter = formatter._replace(argv=[*formatter.argv, *options])
    for listed in dict.fromkeys(re.findall(r"^--- ([^\t\r\n]+)", diff, re.MULTILINE)):
        source = project.readable(project.relative(listed) or "")
        if source and (fix := _edits(session, formatter, source)):
            yield _finding(formatter, source, fix)


def _edits(session: Session, formatter: Formatter, source: Source) -> tuple[Edit, ...]:
    """What the formatter would change; nothing for a file with a syntax error, which the compiler reports."""
    stdin, program = source.text.encode() if formatter.utf8_only else source.data, formatter.program
    argv = [
        *formatter.argv,
        f"{formatter.name_option}={program.check.local(source.path) if program else source.path}",
        "-",
    ]
    done = program.run(argv, stdin) if program else session.run_tool(argv, stdin=stdin, engine=NAME)
    if done.status and program and source.tree and not (formatter.skipped and formatter.skipped in done.stderr):
        raise program.failure(done)
    if done.status or not done.stdout or done.stdout == stdin:
        return ()
    text = done.stdout.decode() if formatter.utf8_only else Source(source.path, done.stdout).text
    if formatter.sorts and "\r\n" in source.text:  # Reading its input may have changed the line ends.
        text = re.sub(r"\r*\n", "\r\n", text)
    return edits_between(source, text)


def _if_imports_changed(source: Source, fix: Sequence[Edit], changed: set[int]) -> tuple[Edit, ...]:
    """For a file whose imports were not sorted before the change either."""
    first, last = source.position(fix[0].start)[0], source.position(fix[-1].end)[0]
    imports = (node for node in ast.walk(source.tree or ast.Pass()) if isinstance(node, ast.Import | ast.ImportFrom))
    lines = {line for node in imports for line in range(node.lineno, (node.end_lineno or 0) + 1)}
    return tuple(fix) if any(first <= line <= last for line in lines & changed) else ()


def _on_changed_statements(source: Source, fix: Sequence[Edit], changed: set[int]) -> tuple[Edit, ...]:
    """For a file that was not formatted before the change either."""
    from heal_action.analysis.syntax_tree import statement_lines

    statements = (statement_lines(source, line) for line in changed)
    wanted = {line for first, last in statements for line in range(first, last + 1)}
    chosen = tuple(
        edit
        for edit in fix
        if wanted.issuperset(range(source.position(edit.start)[0], source.position(edit.end)[0] + 1))
    )
    before, after = source.tree, source.edited(chosen).tree
    return chosen if before and after and ast.dump(before) == ast.dump(after) else ()


def _finding(formatter: Formatter, source: Source, fix: tuple[Edit, ...]) -> Finding:
    message = f"not formatted as {formatter.name} would"
    line, _ = source.position(fix[0].start)
    return Finding(
        NAME,
        NAME,
        message,
        Severity.MEDIUM,
        "lint",
        source.path,
        line,
        fix=fix,
        fix_is_safe=True,
        kind=Kind.UNFORMATTED,
    )
