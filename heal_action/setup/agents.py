"""Adds heal's hooks to a coding agent's settings, and leaves all else in them as it is."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from heal_action.agents.hooks import STOP_SECONDS
from heal_action.core.errors import HealError
from heal_action.project.config_files import read_text
from heal_action.project.files import write_atomically

QUICK_SECONDS = 60


class Agent(NamedTuple):
    file: str
    events: tuple[str, str, str]
    """Its names for start, edit and stop."""
    edit_tools: str
    is_nested: bool = True
    timeout: tuple[str, int] = ("timeout", 1)
    """The key, and its units in a second."""
    advice: str = ""


_USUAL = ("SessionStart", "PostToolUse", "Stop")
AGENTS = {
    "claude": Agent(".claude/settings.json", _USUAL, "Edit|Write"),
    "codex": Agent(
        ".codex/hooks.json", _USUAL, "apply_patch", advice="Codex skips them until you trust them in /hooks."
    ),
    "cursor": Agent(".cursor/hooks.json", ("sessionStart", "postToolUse", "stop"), "Write", is_nested=False),
    "gemini": Agent(
        ".gemini/settings.json",
        ("SessionStart", "AfterTool", "AfterAgent"),
        "write_file|replace",
        True,
        ("timeout", 1000),
    ),
    "copilot": Agent(
        ".github/hooks/heal.json",
        ("sessionStart", "postToolUse", "agentStop"),
        "edit|create|apply_patch",
        False,
        ("timeoutSec", 1),
        "For the cloud agent, install heal in copilot-setup-steps.yml.",
    ),
}


def add(top: Path, name: str) -> str:
    agent = AGENTS[name]
    file = top / agent.file
    text = read_text(file, errors="strict") if file.exists() else ""
    wanted = {event: _entry(agent, role) for role, event in zip(("start", "edit", "stop"), agent.events, strict=True)}
    try:
        document = json.loads(text.strip() or "{}", object_pairs_hook=_without_repeats)
        changed = _merge(document, agent, wanted)
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        by_hand = json.dumps({"hooks": {event: [entry] for event, entry in wanted.items()}}, indent=2)
        cause = error if isinstance(error, ValueError) else "`hooks` is not an object of lists"
        raise HealError(
            f"{agent.file} cannot be rewritten without loss ({cause}). Add this by hand:\n{by_hand}"
        ) from None
    if not changed:
        return f"{agent.file} has heal's hooks already."
    indent = re.search(r"(?m)^[ \t]+", text)
    written = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, written.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(errors="backslashreplace"))
    return f"Added heal's hooks to {agent.file}. They run the `heal` on PATH. {agent.advice}".rstrip()


def _entry(agent: Agent, role: str) -> dict[str, Any]:
    key, units = agent.timeout
    # Where heal is missing, some agents would take the shell's status as an order to go on.
    hook = {"type": "command", "command": f"heal agent {role} || echo {{}}"}
    timed = {**hook, key: (STOP_SECONDS if role == "stop" else QUICK_SECONDS) * units}
    matcher = {"matcher": agent.edit_tools} if role == "edit" else {}
    return {**matcher, "hooks": [timed]} if agent.is_nested else {**timed, **matcher}


def _merge(document: dict[str, Any], agent: Agent, wanted: dict[str, dict[str, Any]]) -> bool:
    if not agent.is_nested:
        document.setdefault("version", 1)
    hooks = document.setdefault("hooks", {})
    missing = [event for event in wanted if not re.search(r"\bheal\S* agent ", json.dumps(hooks.get(event)))]
    for event in missing:
        hooks.setdefault(event, []).append(wanted[event])
    return bool(missing)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key occurs twice")
    return found
