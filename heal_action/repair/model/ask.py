"""Lets the model look into a failure and propose repairs. The judge's objection to each goes back to it."""

from collections.abc import Iterator

from heal_action.core.memo import memoize
from heal_action.execute.session import Session
from heal_action.llm import excerpts, request
from heal_action.llm.conversation import Conversation
from heal_action.llm.reply import Answer
from heal_action.project import diffs
from heal_action.project.project import is_test
from heal_action.repair import Basis, Context, Evidence, Finding, Repair, Stage, repairer
from heal_action.repair.support import prompt
from heal_action.repair.support.environment import retries
from heal_action.repair.support.model_tools import Workspace

MAX_QUOTE_LENGTH = 1500


@memoize
def _conversations(session: Session) -> dict[str, Conversation]:
    """The last one about each finding. The limit on attempts lasts the whole run."""
    return {}


@repairer("model.ask", Stage.MODEL)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    session = context.session
    earlier = _conversations(session).get(finding.key)
    attempts = earlier.attempts_left if earlier else context.settings.max_attempts
    if not (attempts and request.available(session) and _provable(finding, context)):
        return
    if not (shown := excerpts.select(session, prompt.spans(finding, context))):
        return
    editable = " or ".join(path for path in shown if not is_test(path))
    task = f"Find the cause, which may be in {editable or 'another file'}. Correct it, and answer with the edit."
    opening = request.opening(session, shown, f"{prompt.describe(finding, context)}\n\n{task}")
    conversation = Conversation(session, Workspace(finding, context, shown), opening, attempts)
    _conversations(session)[finding.key] = conversation
    for answer in conversation.proposals():
        rejected = len(context.tried(finding))
        yield _repair(answer, finding, context)
        # An edit that was tried before is not verified again, so it has no new verdict.
        verdicts = [attempt.objection for attempt in context.tried(finding)[rejected:]] or ["it was tried before"]
        conversation.verdict = f"This earlier edit was rejected, because {verdicts[0]}:\n{_quoted(answer, context)}"


def _provable(finding: Finding, context: Context) -> bool:
    """An answer that the judge cannot verify would be wasted."""
    return not finding.command or finding.source != "run" or retries.may_rerun(finding, context)


def _repair(answer: Answer, finding: Finding, context: Context) -> Repair:
    summary = answer.summary or f"Repair {finding.code} in {answer.edits[0].path}"
    reason = f"The model {context.settings.model} wrote it. Passing the checks is the only evidence for it."
    return Repair(summary, reason, Evidence(Basis.GREEN_RUN), answer.edits)


def _quoted(answer: Answer, context: Context) -> str:
    sources = map(context.project.version, dict.fromkeys(edit.path for edit in answer.edits))
    patch = b"".join(diffs.patch(old.path, old.content, old.edited(answer.edits).content, context=0) for old in sources)
    return excerpts.fenced(context.session.redact(patch.decode(errors="replace"))[:MAX_QUOTE_LENGTH].rstrip(), "diff")
