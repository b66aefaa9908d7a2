"""Asks the model for a repair, and again with the judge's objection, up to `max-attempts` times for a failure."""

from collections import defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.execute.session import Session
from heal_action.llm import excerpts, request
from heal_action.llm.reply import Answer, UnusableError
from heal_action.project import diffs
from heal_action.project.project import is_test
from heal_action.repair import Stage, repairer
from heal_action.repair.support import prompt

LONGEST_QUOTE = 1500

_earlier: WeakKeyDictionary[Session, dict[str, list[str]]] = WeakKeyDictionary()
"""By finding: what became of each call. It outlives a round, as the limit must."""


@repairer("model.ask", Stage.MODEL)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    session = context.session
    earlier = _earlier.setdefault(session, defaultdict(list))[finding.key]
    if not _may_ask(earlier, context) or not _provable(finding, context):
        return
    shown = excerpts.select(session, prompt.spans(finding, context))
    if not (editable := [path for path in shown if not is_test(path)]):
        return
    task = f"Correct the code in {' or '.join(editable)}, and answer with the edit."
    description = prompt.describe(finding, context)
    while _may_ask(earlier, context):
        instruction = "\n\n".join([description, *filter(None, earlier), task])
        earlier.append("")
        try:
            answer = request.ask(session, instruction, shown)
        except UnusableError as problem:
            earlier[-1] = f"An earlier answer of yours was unusable: {problem}."
            session.log.note("repair", f"The model's answer to {finding.code} was unusable: {problem}.")
            continue
        if answer:
            heard = len(context.tried(finding))
            yield _repair(answer, finding, context)
            # The judge does not hear the same edit twice.
            verdicts = [attempt.objection for attempt in context.tried(finding)[heard:]] or ["it was tried before"]
            earlier[-1] = f"This earlier edit was rejected, because {verdicts[0]}:\n{_quoted(answer, context)}"


def _may_ask(earlier: list[str], context: Context) -> bool:
    return len(earlier) < context.settings.max_attempts and request.available(context.session)


def _provable(finding: Finding, context: Context) -> bool:
    """An answer that the judge may not run would be paid for in vain."""
    if not finding.command or finding.source != "run":
        return True
    reruns_left = finding.command.repeatable or context.runner.reruns < context.settings.max_attempts
    return reruns_left and not context.diagnosis.stale


def _repair(answer: Answer, finding: Finding, context: Context) -> Repair:
    summary = answer.summary or f"Repair {finding.code} in {answer.edits[0].path}"
    reason = f"The model {context.settings.model} wrote it, and only the checks speak for it."
    return Repair(summary, reason, Confidence.GUESS, answer.edits)


def _quoted(answer: Answer, context: Context) -> str:
    sources = map(context.project.source, dict.fromkeys(edit.path for edit in answer.edits))
    patch = b"".join(diffs.patch(old.path, old.data, old.edited(answer.edits).data, context=0) for old in sources)
    return excerpts.fenced(context.session.redact(patch.decode(errors="replace"))[:LONGEST_QUOTE].rstrip(), "diff")
