"""The project's own ruff rules; with no set-up, only those that find bugs."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose import ruff_tool
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.source import Source

# Format strings that must raise, an assertion on a tuple, `is` with a literal, and an `except` that hides the rest.
BUGS = ("F501", "F502", "F503", "F505", "F506", "F507", "F508", "F509", "F521", "F524", "F525", "F631", "F632", "F707")


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    configuration = ruff_tool.configuration(session.project) if session.settings.wants("lint") else None
    if configuration is None:
        rules = ",".join((*ruff_tool.UNDEFINED_NAMES, *BUGS))
        # The newest target knows every built-in name and all syntax; the compiler is the judge of syntax.
        found = ruff_tool.check(
            session, sources, ["--isolated", "--target-version=py314", f"--select={rules}"], own=True
        )
        yield from _unless_meant(sources, (each for each in found if each.code != "invalid-syntax"))
    else:
        # An undefined name is a bug whatever the style, unless the project has its own view of these rules.
        decided = re.search(r"""["']F8(2\d?)?["']""", configuration)
        extra = [] if decided else [f"--extend-select={','.join(ruff_tool.UNDEFINED_NAMES)}"]
        yield from _unless_meant(sources, ruff_tool.check(session, sources, extra))


def _unless_meant(sources: Sequence[Source], findings: Iterator[Finding]) -> Iterator[Finding]:
    """A name that is undefined under a version test is meant for another Python."""
    by_path = {source.path: source for source in sources}
    for finding in findings:
        if finding.code == "F821" and finding.name in _PYTHON_2_NAMES:
            from heal_action.analysis.syntax_tree import version_guarded

            if version_guarded(by_path[finding.path], finding.line):
                continue
        yield finding


_PYTHON_2_NAMES = frozenset(
    {"unicode", "basestring", "long", "xrange", "unichr", "raw_input", "file", "cmp", "reduce", "buffer", "execfile"}
    | {"reload", "intern", "StandardError", "WindowsError"}
)

CHECK = Check("ruff", ("names", "lint"), _run)
