"""The record of each accepted repair: its lines, its diff and its proof."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from heal_action.core.records import Trait
from heal_action.core.report import Change, Proof, RepairRecord
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import display
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.state.fingerprints import error_id
from heal_action.verify.judge import Judge
from heal_action.verify.trial import Candidate, Tree, Trial

MAX_TESTS_NAMED = 10
MAX_PLACES_NAMED = 5
MAX_DIFF_LENGTH = 20_000
_TEST_RUNNER = re.compile(r"\b(tox|nox|(make|just|npm|npm run|cargo|go|hatch|hatch run) test)\b")
"""Those that hide their tests' results from heal."""


def records(judge: Judge, first: int, last: int) -> list[RepairRecord]:
    """For `steps[first:last]`, proved by the state that the last of them left."""
    found: dict[tuple[int, object], RepairRecord] = {}
    for index, step in enumerate(judge.steps.between(first, last), first):
        for candidate in step.candidates:
            # Several findings often share one edit.
            same_edit = index, frozenset(candidate.repair.edits)
            if same_edit not in found:
                proof = _proof(judge, candidate, step, judge.steps.diagnosis_after(last))
                found[same_edit] = _record(judge.session.project, candidate, proof)
    return list(found.values())


def _record(project: Project, candidate: Candidate, proof: Proof) -> RepairRecord:
    repair = candidate.repair
    pairs = [(candidate.sources[path], new) for path, new in candidate.result.items()]
    # Decoded text, so that a file in any encoding shows as it reads.
    diff = "".join(diffs.patch(old.path, _utf8(old), _utf8(new), context=1).decode() for old, new in pairs)
    if len(diff) >= MAX_DIFF_LENGTH:
        diff = diff[:MAX_DIFF_LENGTH].rpartition("\n")[0] + "\n[cut: see the patch]\n"
    doubt = f" It is only suggested, because {repair.doubt}." if candidate.demoted else ""
    return RepairRecord(
        candidate.id,
        candidate.repairer,
        candidate.family,
        repair.summary,
        repair.reason + doubt,
        candidate.confidence.value,
        proof,
        error_id(candidate.finding),
        tuple(change for old, new in pairs for change in _changes(project.original(old.path), old, new)),
        diff,
    )


def _utf8(source: Source) -> bytes | None:
    return source.text.encode(errors="replace") if source.exists else None


def _changes(original: Source, before: Source, after: Source) -> Iterator[Change]:
    since_start = diffs.hunks(original.lines, before.lines) if original is not before else []
    return (replace(change, line=diffs.old_line(since_start, change.line)) for change in diffs.changes(before, after))


def _proof(judge: Judge, candidate: Candidate, step: Trial, final: Diagnosis) -> Proof:
    if candidate.repair.outside_proof:
        return Proof("static checks", candidate.repair.outside_proof)
    if step.after.stale:
        return _untested(candidate)
    tests, commands = _went_green(candidate, step.before, final)
    skipped = {test for run in final.runs for test in run.tests("skipped")}.intersection(candidate.finding.tests)
    if skipped and not tests:
        return _untested(candidate, f"{min(skipped)} now reaches its skip. ")
    if not tests and not _ran_the_code(judge, candidate, final):
        return _untested(candidate, f"`{commands[0]}` now passes, but no test did. " if commands else "")
    passing = sum(len(run.tests("passed")) for run in final.runs)
    if tests:
        detail = (tests[0] if len(tests) == 1 else f"{len(tests)} tests") + " went green, and none was lost"
    elif commands:
        detail = f"`{commands[0]}` now passes"
    elif candidate.finding.failure:
        detail = "What failed here now gets further, and no test was lost"
    else:
        effect = f"all {passing} passing tests still pass" if passing else "nothing new fails"
        detail = f"The finding is gone, and {effect}"
    reached = judge.coverage.reached(candidate)
    ending = {True: "; the repaired line ran.", False: "; but no test reaches the repaired line.", None: "."}[reached]
    if reached and (unreached := judge.coverage.unreached.get(candidate)):
        places = ", ".join(f"{span.path}:{span.first}" for span in unreached[:MAX_PLACES_NAMED])
        more = f" and {len(unreached) - MAX_PLACES_NAMED} more" * (len(unreached) > MAX_PLACES_NAMED)
        ending = f"; no test reaches {places}{more}."
    return Proof("tests", detail + ending, tuple((tests or commands)[:MAX_TESTS_NAMED]), reached)


def _untested(candidate: Candidate, seen: str = "") -> Proof:
    if Trait.SYNTAX in candidate.traits:
        return Proof("compiles", f"{seen}Not verified by tests.")
    return Proof("static checks", f"{seen}The static checks find nothing new. Not verified by tests.")


def _ran_the_code(judge: Judge, candidate: Candidate, final: Diagnosis) -> bool:
    """A compiler, a linter and a suite that skips everything all pass without testing anything."""
    if any(run.outcomes for run in final.runs):
        return any(run.tests("passed") for run in final.runs)
    given = [run for run in final.runs if not run.command.discovered]
    if given and (judge.coverage.reached(candidate) or judge.session.policy.runs_script):
        return True
    # What failed as it ran was more than compiled.
    failure = candidate.finding.failure
    return bool(given and failure and not candidate.finding.is_syntax_error) or any(
        run.ok and _TEST_RUNNER.search(display(run.command)) for run in given
    )


def _went_green(candidate: Candidate, before: Diagnosis, final: Diagnosis) -> tuple[list[str], list[str]]:
    finding = candidate.finding
    old, new = before.run_of(finding.command), final.run_of(finding.command)
    if not old or not new:
        return [], []
    # A file that could not be collected stands for the tests in it.
    targets = set(finding.tests)
    unknown = {test for test in new.tests("passed") if old.outcomes.get(test) != "passed"}
    hidden = not targets or any("::" not in test and test not in new.outcomes for test in targets)
    tests = sorted(test for test in unknown if test in targets or (hidden and test not in old.outcomes))
    return tests, [display(new.command)] if new.ok and not old.ok else []


def patch(project: Project, before: Tree, after: Tree) -> bytes:
    """Exact, and so not redacted. Its paths start at the top of the repository, as `git apply` expects.

    Files that git ignores are left out: they belong in no commit.
    """
    ignored = project.git_changes.ignored(after) if project.git_changes else set()
    patches = []
    for path in sorted(after.keys() - ignored):
        old, new = before.get(path) or project.original(path), after[path]
        real_path = project.prefix + (project.relative((project.root / path).resolve()) or path)
        patches.append(diffs.patch(real_path, old.content, new.content, mode=new.mode or old.mode))
    return b"".join(patches)
