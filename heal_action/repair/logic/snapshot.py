"""Shows what the project's snapshot tool would write for a failing test. Only a person may accept that."""

import difflib
import re
from collections.abc import Iterator

from heal_action.core.records import Trait
from heal_action.execute.scratch import Writes, copy_of
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, Stage, Tier, repairer
from heal_action.verify import capture

_OPTIONS = {"syrupy": "--snapshot-update", "inline-snapshot": "--inline-snapshot=create,fix"}
_WARNING = "This changes what a test expects. Accept it only if the new output is what you meant."
MAX_DIFF_LINES = 40


# Last, so that a repair of the code comes first.
@repairer("logic.snapshot", Stage.EXPLAIN, tier=Tier.PRECONDITION, mechanical=True, traits=(Trait.SNAPSHOT,))
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    session, command = context.session, finding.command
    if (finding.failure or finding).kind is not Kind.FAILED_ASSERTION or not finding.tests or not command:
        return
    files = {test.partition("::")[0] for test in finding.tests}
    tests = context.project.text(*files)
    if context.policy.in_hook or context.policy.runs_script or not re.search(r"\bsnapshot", tests):
        return
    package = "inline-snapshot" if "inline_snapshot" in tests else "syrupy"
    if package not in session.interpreter.packages():
        return
    option = _OPTIONS[package]
    with copy_of(session) as copy:
        names = [str(copy.root / test) for test in finding.tests]
        copy.run("generated", [session.interpreter.executable, "-m", "pytest", option, *names], command.cwd, {})
        writes = {path: data for path, data in copy.writes().items() if path in files or "snapshot" in path}
    if not writes:
        return
    if not context.policy.keeps_guesses:
        edits = capture.as_edits(context.project, writes)
        evidence = Evidence(Basis.PROJECT_TOOL, doubt="the code may be wrong, and the old snapshot right")
        yield Repair("Update the snapshot, which changes what a test expects", _WARNING, evidence, edits)
    advice = f"If the new output is what you meant, run `pytest {option}`. That changes what a test expects."
    yield Explanation("The output differs from its snapshot.", advice, evidence=_diff(writes, context))


def _diff(writes: Writes, context: Context) -> str:
    lines: list[str] = []
    for path, content in writes.items():
        old, new = context.project.text(path), (content or b"").decode(errors="replace")
        lines += difflib.unified_diff(old.splitlines(), new.splitlines(), path, path, n=1, lineterm="")
    return "\n".join(lines[:MAX_DIFF_LINES])
