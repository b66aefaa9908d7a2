"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from typing import Any

from heal_action.llm.backends import ModelError, Reply, Request, ToolCall, Turn, tokens, web

URL = "https://api.anthropic.com"
API_VERSION = "2023-06-01"
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def complete(name: str, request: Request) -> Reply:
    base, key = web.endpoint(URL, "ANTHROPIC_API_KEY")
    headers = {"anthropic-version": API_VERSION, **({"x-api-key": key} if key else {})}
    messages = [
        {"role": "user", "content": request.text},
        *(each for turn in request.turns for each in _messages(turn)),
    ]
    body: dict[str, Any] = {"model": name, "system": request.rules, "messages": messages}
    if request.tools:
        body["tools"] = [
            {"name": name, "description": text, "input_schema": schema} for name, text, schema in request.tools
        ]
    answer = web.post_with_limit(
        f"{base.removesuffix('/v1')}/v1/messages", headers, body, request.seconds, ["max_tokens"]
    )
    try:
        text = "".join(block["text"] for block in answer["content"] if block["type"] == "text")
        uses = (block for block in answer["content"] if block["type"] == "tool_use")
        calls = tuple(ToolCall(str(each["id"]), str(each["name"]), json.dumps(each["input"])) for each in uses)
    except (LookupError, TypeError):
        raise ModelError("The reply is not a message of Anthropic's API. Check HEAL_MODEL_URL.") from None
    usage = answer.get("usage")
    truncated = answer.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")
    refused = answer.get("stop_reason") == "refusal"
    counts = tokens(usage, *INPUT_COUNTS), tokens(usage, "output_tokens")
    return Reply(text, truncated, *counts, refused=refused, calls=calls, blocks=answer["content"] if calls else None)


def _messages(turn: Turn) -> Iterator[dict[str, Any]]:
    """Thinking that led to a call must come back with it."""
    calls = turn.reply.calls
    yield {"role": "assistant", "content": turn.reply.blocks if calls else turn.reply.text.strip() or "(nothing)"}
    results = [
        {"type": "tool_result", "tool_use_id": call.id, "content": text}
        for call, text in zip(calls, turn.results, strict=False)
    ]
    yield {"role": "user", "content": results or turn.results[0]}
