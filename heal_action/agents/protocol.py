"""Reads the agents' events, and words a reply as each agent wants it.

The agent is told by its payload, since Cursor and Copilot also run the hooks that were set up for Claude Code.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from heal_action.core.errors import HealError
from heal_action.project.config_files import lookup

MAX_INPUT_BYTES = 32 * 2**20
MAX_TEXT = 9000
"""Claude Code and Copilot take 10,000 characters."""
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+?)\r?$")

Dialect = Literal["claude", "gemini", "cursor", "copilot"]
"""Codex speaks Claude Code's."""
Reply = dict[str, Any]


class Event(NamedTuple):
    dialect: Dialect
    session: str
    folders: tuple[Path, ...]
    """Where the agent works."""
    edited: tuple[str, ...]
    was_sent_back: bool
    """This stop follows a reply that sent the agent back."""
    is_finished: bool
    """False if the agent was interrupted, or still has work running."""

    def context(self, text: str) -> Reply:
        """For the agent to read after an edit."""
        text = text[:MAX_TEXT]
        if self.dialect in ("cursor", "copilot"):
            return {"additional_context" if self.dialect == "cursor" else "additionalContext": text}
        name = "AfterTool" if self.dialect == "gemini" else "PostToolUse"
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}

    def at_stop(self, for_agent: str, for_user: str) -> Reply:
        """With a text for the agent, it goes on working. Cursor and Copilot have no field for the user."""
        reply: Reply = {}
        if text := for_agent[:MAX_TEXT]:
            reply = {"followup_message": text} if self.dialect == "cursor" else {"decision": "block", "reason": text}
        if for_user and self.dialect in ("claude", "gemini"):
            reply["systemMessage"] = for_user[:MAX_TEXT]
        return reply


def read(data: bytes) -> Event:
    if len(data) > MAX_INPUT_BYTES:
        raise HealError(f"The hook's input is over {MAX_INPUT_BYTES // 2**20} MB, so nothing was checked.")
    payload = None
    with suppress(ValueError, RecursionError):
        payload = json.loads(data)
    ids = (lookup(payload, [key], str) for key in ("conversation_id", "sessionId", "session_id"))
    if not (isinstance(payload, dict) and (session := next(filter(None, ids), ""))):
        raise HealError(
            "This command is a coding agent's hook: it reads the agent's JSON event, with its session's id, from "
            "standard input. Nothing was checked. Set it up with `heal init --agent NAME`, or run `heal` by hand."
        )
    named = [payload.get("cwd"), *lookup(payload, ["workspace_roots"], list)]
    folders = [Path(name) for name in named if isinstance(name, str) and name and "\0" not in name]
    return Event(
        _dialect(payload),
        session,
        tuple(dict.fromkeys(folders)) or (Path.cwd(),),
        _edited(payload),
        payload.get("stop_hook_active") is True or lookup(payload, ["loop_count"], int) > 0,
        payload.get("status", "completed") == "completed" and not payload.get("background_tasks"),
    )


def _dialect(payload: dict[str, Any]) -> Dialect:
    if "conversation_id" in payload:
        return "cursor"
    if "sessionId" in payload:
        return "copilot"
    return "gemini" if payload.get("hook_event_name") in ("AfterTool", "AfterAgent") else "claude"


def _edited(payload: dict[str, Any]) -> tuple[str, ...]:
    """A tool's arguments may be an object, that object as JSON text, or a patch."""
    given = payload.get("tool_input") or payload.get("toolArgs") or payload
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    names = [lookup(given, [key], str) for key in ("file_path", "path", "filePath")]
    patches = (
        [given] if isinstance(given, str) else [lookup(given, [key], str) for key in ("command", "input", "patch")]
    )
    names += [name for patch in patches for name in _PATCHED_FILE.findall(patch)]
    return tuple(dict.fromkeys(name for name in names if name and "\0" not in name))
