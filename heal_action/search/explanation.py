"""Turns a search's results into a suggested repair, or into an explanation of why there is none."""

from heal_action.core.evidence import Basis, Evidence
from heal_action.core.records import Explanation, Repair
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.search.fault_search import FaultSearch
from heal_action.search.mutant import Mutant
from heal_action.search.validation import PlausiblePatch

MAX_LINES_SHOWN = 5
MAX_DIFF_LINES = 12
MAX_ALTERNATIVES_NAMED = 2


def repair(search: FaultSearch, patch: PlausiblePatch) -> Repair:
    mutant, alternatives = patch.mutant, patch.alternatives
    if mutant.kind == "revert":
        sentences = ["Reverting only this part of the change makes the failing tests pass."]
    else:
        sentences = ["Of the small edits tried at the suspicious lines, this is the likeliest that passes the tests."]
    if mutant.evidence:
        sentences.append(f"Also, {', and '.join(dict.fromkeys(mutant.evidence))}.")
    if alternatives:
        named = "; ".join(f"{other.clause} at line {other.line}" for other in alternatives[:MAX_ALTERNATIVES_NAMED])
        count = "One other edit passes" if len(alternatives) == 1 else f"{len(alternatives)} other edits pass"
        sentences.append(f"{count} the failing tests too ({named}).")
    return Repair(mutant.summary, " ".join([*_origin(search), *sentences]), Evidence(Basis.GREEN_RUN), mutant.edits)


def explanation(search: FaultSearch, project: Project) -> Explanation:
    cause, advice, evidence = _origin(search), "", _suspects(search, project)
    validator, final = search.validator, False
    helpful = [mutant for mutant, repaired in validator.partial.items() if repaired]
    if validator.withheld:
        # The smallest revert says most exactly where the fault is.
        mutant, objection = min(validator.withheld, key=lambda pair: (not pair[1].deliberate, pair[0].kind != "revert"))
        final = objection.deliberate
        cause.append(
            f"The change at {mutant.path}:{mutant.line} makes the tests fail. "
            f"The edit below would make them pass, but is not suggested, because {objection.text}."
        )
        advice = "If the change is intended, update the tests. If not, correct that line."
        evidence = _diff(mutant, project)
    elif best := min(helpful, key=lambda mutant: mutant.cost, default=None):
        cause.append(
            f"There may be more than one fault. An edit at {best.path}:{best.line} ({best.clause}) "
            "makes some of the failing tests pass, but not all."
        )
    elif validator.results:
        cause.append(f"None of {len(validator.results)} small edits at the suspicious lines makes the tests pass.")
    return Explanation(" ".join([*cause, *search.notes]), advice, final=final, evidence=evidence)


def _origin(search: FaultSearch) -> list[str]:
    return [f"The tests first fail at commit {search.change.commit}."] if search.change.commit else []


def _suspects(search: FaultSearch, project: Project) -> str:
    shown = search.suspects()[:MAX_LINES_SHOWN]
    lines = [f"  {path}:{line}  {project.source(path).line(line).strip()[:160]}" for path, line, _ in shown]
    return "\n".join(["Most suspicious lines:", *lines]) if lines else ""


def _diff(mutant: Mutant, project: Project) -> str:
    source = project.source(mutant.path)
    edited, lines = source.edited(mutant.edits), []
    for hunk in diffs.hunks(source.lines, edited.lines):
        lines += [f"-{source.line(at + 1)}" for at in range(hunk.old_start, hunk.old_end)]
        lines += [f"+{edited.line(at + 1)}" for at in range(hunk.new_start, hunk.new_end)]
    return "\n".join(lines[:MAX_DIFF_LINES])
