"""Asks the model for a repair, and again with the judge's objection, up to `max-attempts` times for a failure."""

from collections.abc import Iterator

from heal_action.core.memo import memoize
from heal_action.execute.session import Session
from heal_action.llm import excerpts, request
from heal_action.llm.reply import Answer, UnusableReplyError
from heal_action.project import diffs
from heal_action.project.project import is_test
from heal_action.repair import Basis, Context, Evidence, Finding, Repair, Stage, repairer
from heal_action.repair.support import prompt
from heal_action.repair.support.environment import retries

MAX_QUOTE_LENGTH = 1500


@memoize
def _feedback(session: Session, finding_key: str) -> list[str]:
    """What became of each call about a finding. It lasts the whole run, as the limit on attempts does."""
    return []


@repairer("model.ask", Stage.MODEL)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    session = context.session
    earlier = _feedback(session, finding.key)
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
        except UnusableReplyError as problem:
            earlier[-1] = f"An earlier answer of yours was unusable: {problem}."
            session.log.note("repair", f"The model's answer to {finding.code} was unusable: {problem}.")
            continue
        if answer:
            rejected = len(context.tried(finding))
            yield _repair(answer, finding, context)
            # An edit that was tried before is not verified again, so it has no new verdict.
            verdicts = [attempt.objection for attempt in context.tried(finding)[rejected:]] or ["it was tried before"]
            earlier[-1] = f"This earlier edit was rejected, because {verdicts[0]}:\n{_quoted(answer, context)}"


def _may_ask(earlier: list[str], context: Context) -> bool:
    return len(earlier) < context.settings.max_attempts and request.available(context.session)


def _provable(finding: Finding, context: Context) -> bool:
    """An answer that the judge cannot verify would be wasted."""
    return not finding.command or finding.source != "run" or retries.may_rerun(finding, context)


def _repair(answer: Answer, finding: Finding, context: Context) -> Repair:
    summary = answer.summary or f"Repair {finding.code} in {answer.edits[0].path}"
    reason = f"The model {context.settings.model} wrote it. Passing the checks is the only evidence for it."
    return Repair(summary, reason, Evidence(Basis.GREEN_RUN), answer.edits)


def _quoted(answer: Answer, context: Context) -> str:
    sources = map(context.project.source, dict.fromkeys(edit.path for edit in answer.edits))
    patch = b"".join(diffs.patch(old.path, old.data, old.edited(answer.edits).data, context=0) for old in sources)
    return excerpts.fenced(context.session.redact(patch.decode(errors="replace"))[:MAX_QUOTE_LENGTH].rstrip(), "diff")
