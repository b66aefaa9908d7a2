"""The Claude Code command, headless and with no tools, so that it can only answer."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from heal_action.execute import process
from heal_action.llm.backends import ModelError, NoToolsError, Reply, Request, tokens
from heal_action.llm.backends.anthropic import INPUT_COUNTS
from heal_action.project.git import REPOSITORY_VARIABLES

FLAGS = (
    *("-p", "--output-format", "json", "--tools", "", "--disallowedTools", "mcp__*", "--strict-mcp-config"),
    *("--setting-sources", "user", "--no-session-persistence", "--max-turns", "2"),
)
# With CLAUDECODE set, as it is when Claude Code runs heal, `claude` refuses to start.
_HIDDEN_VARIABLES = REPOSITORY_VARIABLES | {"GITHUB_TOKEN", "GH_TOKEN", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"}


def complete(name: str, request: Request) -> Reply:
    if request.tools:
        raise NoToolsError
    program = shutil.which("claude")
    if not program:
        raise ModelError("The model is claude-code, but no `claude` is on PATH. Install Claude Code, and log in.")
    argv = [os.path.abspath(program), *FLAGS, "--max-budget-usd", f"{request.dollars:.4f}"]
    argv += [f"--model={name}"] if name else []
    variables = {key: value for key, value in os.environ.items() if key not in _HIDDEN_VARIABLES and key[:5] != "HEAL_"}
    # Headless, it would obey the hooks and servers that its folder configures, without asking.
    with tempfile.TemporaryDirectory(prefix="heal-model-", ignore_cleanup_errors=True) as empty:
        prompt = "\n\n".join([request.rules, request.text, *(turn.results[0] for turn in request.turns)]).encode()
        done = process.run(argv, Path(empty), variables, process.Limits(request.seconds), stdin=prompt)
    if done.killed:
        raise ModelError("Claude Code did not answer in time. Try again, or choose a quicker model.")
    result = _result(done.stdout)
    if result.get("subtype") == "error_max_budget_usd":
        raise ModelError("Claude Code reached the spending cap. Raise HEAL_MODEL_MAX_USD.")
    refused = result.get("stop_reason") == "refusal"
    # A failed login can come with the subtype "success".
    if not refused and (done.status or result.get("is_error") is not False):
        detail = result.get("result") or result.get("errors") or result.get("subtype") or done.output
        raise ModelError(
            f"Claude Code failed: {' '.join(str(detail).split())[:300] or f'exit status {done.status}'}. "
            "Check that `claude -p hello` works, and that it is up to date."
        )
    usage, cost = result.get("usage"), result.get("total_cost_usd")
    return Reply(
        str(result.get("result") or ""),
        result.get("stop_reason") == "max_tokens",
        tokens(usage, *INPUT_COUNTS),
        tokens(usage, "output_tokens"),
        cost if isinstance(cost, int | float) else None,
        refused,
    )


def _result(output: bytes) -> dict[str, Any]:
    """In verbose mode the result is the last of a list of messages."""
    try:
        printed = json.loads(output)
    except ValueError:
        return {}
    messages = printed if isinstance(printed, list) else [printed]
    return next((item for item in reversed(messages) if isinstance(item, dict) and item.get("type") == "result"), {})
