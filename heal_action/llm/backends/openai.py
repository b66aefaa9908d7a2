"""Chat completions, as OpenAI and most other servers offer them."""

import json
from collections.abc import Iterator
from typing import Any

from heal_action.llm.backends import ModelError, Reply, Request, ToolCall, Turn, tokens, web

URL = "https://api.openai.com/v1"


def complete(name: str, request: Request) -> Reply:
    base, key = web.endpoint(URL, "OPENAI_API_KEY")
    url, headers = f"{base}/chat/completions", {"Authorization": f"Bearer {key}"} if key else {}
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": request.rules},
        {"role": "user", "content": request.text},
    ]
    messages += [message for turn in request.turns for message in _messages(turn)]
    body: dict[str, Any] = {"model": name, "messages": messages}
    if request.tools:
        functions = ({"name": name, "description": text, "parameters": schema} for name, text, schema in request.tools)
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    # Most servers know only the old name for the limit, and OpenAI's newer models only the new one.
    answer = web.post_with_limit(url, headers, body, request.seconds, ["max_tokens", "max_completion_tokens"])
    try:
        choice = answer["choices"][0]
        content = choice["message"].get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        calls = tuple(_call(at, each) for at, each in enumerate(choice["message"].get("tool_calls") or ()))
    except (LookupError, TypeError, AttributeError):
        raise ModelError("The reply is not a chat completion. Check HEAL_MODEL_URL; most end in /v1.") from None
    usage = answer.get("usage")
    truncated = choice.get("finish_reason") == "length"
    refused = bool(choice["message"].get("refusal")) or choice.get("finish_reason") == "content_filter"
    counts = tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens")
    return Reply(text, truncated, *counts, refused=refused, calls=calls, blocks=choice["message"] if calls else None)


def _call(at: int, given: dict[str, Any]) -> ToolCall:
    arguments = given["function"].get("arguments") or "{}"
    as_text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(str(given.get("id") or f"call-{at}"), str(given["function"]["name"]), as_text)


def _messages(turn: Turn) -> Iterator[dict[str, Any]]:
    calls = turn.reply.calls
    if not calls:
        yield {"role": "assistant", "content": turn.reply.text or "(nothing)"}
        yield {"role": "user", "content": turn.results[0]}
        return
    # Some servers sign their calls, or their reasoning, and check that when it comes back.
    said: Any = turn.reply.blocks
    listed = [{**given, "id": call.id} for given, call in zip(said["tool_calls"], calls, strict=True)]
    yield {**said, "role": "assistant", "tool_calls": listed}
    for call, result in zip(calls, turn.results, strict=True):
        yield {"role": "tool", "tool_call_id": call.id, "content": result}
