"""Anthropic's Messages API."""

from heal_action.llm.backends import ModelError, Reply, Request, tokens, web

URL = "https://api.anthropic.com"
API_VERSION = "2023-06-01"
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def complete(name: str, request: Request) -> Reply:
    base, key = web.endpoint(URL, "ANTHROPIC_API_KEY")
    headers = {"anthropic-version": API_VERSION, **({"x-api-key": key} if key else {})}
    messages = [{"role": "user", "content": request.text}]
    body = {"model": name, "system": request.rules, "messages": messages}
    answer = web.post_with_limit(
        f"{base.removesuffix('/v1')}/v1/messages", headers, body, request.seconds, ["max_tokens"]
    )
    try:
        text = "".join(block["text"] for block in answer["content"] if block["type"] == "text")
    except (LookupError, TypeError):
        raise ModelError("The reply is not a message of Anthropic's API. Check HEAL_MODEL_URL.") from None
    usage = answer.get("usage")
    truncated = answer.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")
    refused = answer.get("stop_reason") == "refusal"
    return Reply(text, truncated, tokens(usage, *INPUT_COUNTS), tokens(usage, "output_tokens"), refused=refused)
