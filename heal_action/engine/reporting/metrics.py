"""Figures for the edited files, before the run's edits and after."""

from collections.abc import Iterator

from heal_action.core.errors import StopError
from heal_action.core.report import TEST_TIME, Metric
from heal_action.diagnose import coverage, engines
from heal_action.diagnose.complexity import complexity
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.verify.speed import QUICK_SECONDS
from heal_action.verify.trial import Tree


def measure(session: Session, runner: Runner, tree: Tree, suite_seconds: float) -> None:
    """Adds to the session's metrics. The files on disk must hold `tree`."""
    session.metrics += engines.contained(session, "metrics", lambda: _complexity(session, tree))
    # A slow suite is not run again for the sake of a figure. Its last run was traced, so a plain timing is fairer.
    seconds = min([suite_seconds, *(metric.after for metric in session.metrics if metric.name == TEST_TIME)])
    if seconds < min(QUICK_SECONDS, session.budget.remaining / 20):
        session.metrics += engines.contained(session, "metrics", lambda: _coverage(session, runner, tree))


def _complexity(session: Session, tree: Tree) -> Iterator[Metric]:
    figures = [
        (complexity(old), complexity(new))
        for path, source in tree.items()
        if source.is_python
        and (old := session.project.original(path).transient_tree())
        and (new := source.transient_tree())
    ]
    if figures:
        before, after = map(sum, zip(*figures, strict=True))
        yield Metric("Complexity of the edited files", "", before, after, before != after)


def _coverage(session: Session, runner: Runner, tree: Tree) -> Iterator[Metric]:
    earlier = next(iter(coverage.before_refactoring(session)), None)
    paths = [path for path in tree if earlier and earlier.percentage([path]) is not None]
    if not earlier or (before := earlier.percentage(paths)) is None:
        return
    try:
        after = coverage.measure(runner, (tree[path] for path in paths)).percentage(paths)
    except StopError:
        return
    if after is not None:
        # Fewer statements shift the share a little, with not one line more or less tested.
        yield Metric("Coverage of the edited files", "%", before, after, abs(after - before) >= 0.5)
