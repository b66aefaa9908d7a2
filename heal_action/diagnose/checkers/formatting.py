"""The project's formatter, on the code that the change wrote."""

from collections.abc import Iterator, Sequence

from heal_action.core.records import Edit, Finding
from heal_action.diagnose import formatters
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.source import Source


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    project = session.project
    formatter = formatters.in_use(project)
    if not formatter:
        return
    argv = formatters.command(session, formatter)
    for source in sources:
        debt = project.debt_source(source.path)
        if debt is source or not (fix := formatters.edits(session, argv, source)):
            continue
        if debt and (debt.tree is None or formatters.edits(session, argv, debt)):
            fix = _on_changed_statements(source, fix, project.changed_lines(source.path))
        if fix:
            yield formatters.finding(source, formatter, fix)


def _on_changed_statements(source: Source, fix: Sequence[Edit], changed: set[int]) -> tuple[Edit, ...]:
    """The file was not formatted before either, and the rest of it is not this change's business."""
    import ast

    from heal_action.analysis.syntax_tree import statement_lines

    wanted = {
        line for first, last in (statement_lines(source, at) for at in changed) for line in range(first, last + 1)
    }
    chosen = tuple(
        edit
        for edit in fix
        if wanted.issuperset(range(source.position(edit.start)[0], source.position(edit.end)[0] + 1))
    )
    before, after = source.tree, source.edited(chosen).tree
    return chosen if before and after and ast.dump(before) == ast.dump(after) else ()


CHECK = Check(formatters.CODE, ("lint",), _run, subtracts_debt=False)
