"""Suggests a small edit that makes the failing tests pass, or else shows the suspicious lines."""

from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Repair, Stage, repairer
from heal_action.search.entry_points import failed_run, search_for, suggestions


@repairer("logic.search", Stage.SEARCH)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (run := failed_run(finding, context)):
        return
    from heal_action.search import explanation

    yield from suggestions(finding, context)
    search = search_for(run, context)
    # One explanation is enough for all the findings of a command.
    if not search.is_explained or search.validator.change_is_deliberate:
        search.is_explained = True
        yield explanation.explanation(search, context.project)
