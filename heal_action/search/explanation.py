"""Puts an inquiry's results into words."""

from heal_action.core.records import Confidence, Explanation, Repair
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.search.candidate_filter import Survivor
from heal_action.search.fault_search import FaultSearch
from heal_action.search.mutant import Guess

MOST_LINES_SHOWN = 5
MOST_DIFF_LINES = 12
MOST_RIVALS_NAMED = 2


def repair(inquiry: FaultSearch, survivor: Survivor) -> Repair:
    guess, rivals = survivor.guess, survivor.rivals
    if guess.kind == "reversal":
        sentences = ["Taking back just this part of the change makes the failures go; the rest of the work stays."]
    else:
        sentences = ["Of the small edits tried at the suspicious lines, this is the likeliest that passes the tests."]
    if guess.evidence:
        sentences.append(f"Also, {', and '.join(dict.fromkeys(guess.evidence))}.")
    if rivals:
        named = "; ".join(f"{_lowered(each.summary)} at line {each.line}" for each in rivals[:MOST_RIVALS_NAMED])
        count = "One other edit passes" if len(rivals) == 1 else f"{len(rivals)} other edits pass"
        sentences.append(f"{count} the failing tests too ({named}).")
    return Repair(guess.summary, " ".join([*_origin(inquiry), *sentences]), Confidence.GUESS, guess.edits)


def explanation(inquiry: FaultSearch, project: Project) -> Explanation:
    cause, advice, evidence = _origin(inquiry), "", _suspects(inquiry, project)
    sieve, final = inquiry.sieve, False
    if sieve.withheld:
        # The smallest reversal says most exactly where the culprit is.
        guess, objection = min(sieve.withheld, key=lambda pair: (not pair[1].deliberate, pair[0].kind != "reversal"))
        final = objection.deliberate
        cause.append(
            f"The change at {guess.path}:{guess.line} is what the tests object to. "
            f"The edit below would make them pass, but is not suggested, because {objection.text}."
        )
        advice = "If the change is meant, update the tests. If not, correct that line."
        evidence = _diff(guess, project)
    elif best := max((each for each in sieve.partial if sieve.partial[each]), key=lambda g: -g.cost, default=None):
        cause.append(
            f"There may be more than one fault: to {_lowered(best.summary)} at {best.path}:{best.line} "
            "makes some of the failing tests pass, but not all."
        )
    elif sieve.attempts:
        cause.append(f"None of {sieve.attempts} small edits at the suspicious lines makes the tests pass.")
    return Explanation(" ".join([*cause, *inquiry.remarks]), advice, final=final, evidence=evidence)


def _origin(inquiry: FaultSearch) -> list[str]:
    return [f"The tests first fail at commit {inquiry.change.commit}."] if inquiry.change.commit else []


def _suspects(inquiry: FaultSearch, project: Project) -> str:
    lines = [
        f"  {each.path}:{each.line}  {project.source(each.path).line(each.line).strip()[:160]}"
        for each in inquiry.suspects()[:MOST_LINES_SHOWN]
    ]
    return "\n".join(["Most suspicious lines:", *lines]) if lines else ""


def _diff(guess: Guess, project: Project) -> str:
    source = project.source(guess.path)
    edited, lines = source.edited(guess.edits), []
    for hunk in diffs.hunks(source.lines, edited.lines):
        lines += [f"-{source.line(at + 1)}" for at in range(hunk.old_start, hunk.old_end)]
        lines += [f"+{edited.line(at + 1)}" for at in range(hunk.new_start, hunk.new_end)]
    return "\n".join(lines[:MOST_DIFF_LINES])


def _lowered(summary: str) -> str:
    return summary[0].lower() + summary[1:]
