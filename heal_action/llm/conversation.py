"""A bounded conversation about one failure, in which the model may call tools before it proposes an edit."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from typing import Protocol

from heal_action.core.errors import ToolError
from heal_action.execute.session import Session
from heal_action.llm import request
from heal_action.llm.backends import Reply, Tool, ToolCall, Turn
from heal_action.llm.reply import Answer, UnusableReplyError

MAX_CALLS_A_STEP = 8
MAX_REPEATS = 3
PROPOSE = "propose_edits"


class Workspace(Protocol):
    tools: tuple[Tool, ...]

    def look(self, name: str, arguments: dict[str, object]) -> str:
        """The result of any tool but `PROPOSE`. Raises `ToolError`."""

    def edits(self, proposal: dict[str, object] | str) -> Answer:
        """From the arguments of `PROPOSE`, or from a reply in plain text. Raises `UnusableReplyError`."""


class Conversation:
    def __init__(self, session: Session, workspace: Workspace, opening: str, attempts: int) -> None:
        self._session, self._workspace, self._opening = session, workspace, opening
        self._turns: list[Turn] = []
        self._calls: Counter[tuple[str, str]] = Counter()
        self._repeats = 0
        self.attempts_left = attempts
        self.verdict = ""
        """On the last proposal. Whoever takes the proposals sets it before asking for the next."""

    def proposals(self) -> Iterator[Answer]:
        session, started = self._session, time.monotonic()
        while self.attempts_left > 0 and not self._is_over(started):
            if not (reply := request.send(session, self._opening, self._workspace.tools, self._turns)):
                return
            results: list[str] = []
            for at, call in enumerate([None] if reply.truncated else reply.calls or [None]):
                if call is None or (call.name == PROPOSE and self.attempts_left):
                    yield from self._propose(reply, call)
                    results.append(self.verdict)
                else:
                    results.append(self._look(call) if at < MAX_CALLS_A_STEP else "Too many calls at once.")
            # A call that was cut off cannot be answered.
            said = Reply(reply.text) if reply.truncated else reply
            self._turns.append(Turn(said, tuple(map(session.redact, results))))

    def _is_over(self, started: float) -> bool:
        steps, seconds = request.cap("HEAL_MODEL_MAX_STEPS"), request.cap("HEAL_MODEL_MAX_SECONDS")
        causes = {
            f"it reached {steps:g} steps. Raise HEAL_MODEL_MAX_STEPS": len(self._turns) >= steps,
            f"it took over {seconds:g} s. Raise HEAL_MODEL_MAX_SECONDS": time.monotonic() - started >= seconds,
            "it kept repeating itself": self._repeats >= MAX_REPEATS,
        }
        if cause := next((text for text, holds in causes.items() if holds), ""):
            self._session.log.note("repair", f"The model was stopped, because {cause}.")
        return bool(cause)

    def _propose(self, reply: Reply, call: ToolCall | None) -> Iterator[Answer]:
        self.attempts_left -= 1
        try:
            if reply.truncated:
                raise UnusableReplyError("it was cut off at the model's length limit")
            answer = self._workspace.edits(_arguments(call) if call else reply.text)
        except ToolError as problem:
            self.verdict = f"An earlier answer of yours was unusable: {problem}."
            self._session.log.note("repair", f"The model's answer was unusable: {problem}.")
        else:
            yield answer

    def _look(self, call: ToolCall) -> str:
        self._calls[call.name, call.arguments] += 1
        if self._calls[call.name, call.arguments] > 1:
            self._repeats += 1
            return "You have made this call before, and the result is the same."
        self._session.log.doing("repair", "model tool", f"The model calls {call.name[:40]} {call.arguments[:200]}")
        try:
            return self._workspace.look(call.name, _arguments(call))
        except ToolError as refusal:
            return f"Refused: {refusal}."


def _arguments(call: ToolCall) -> dict[str, object]:
    try:
        if isinstance(found := json.loads(call.arguments or "{}"), dict):
            return found
    except (ValueError, RecursionError):
        pass
    raise UnusableReplyError("its arguments are not a JSON object")
