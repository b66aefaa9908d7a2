"""Chat completions, as OpenAI and most other servers offer them."""

from heal_action.llm.backends import ModelError, Reply, Request, tokens, web

URL = "https://api.openai.com/v1"


def complete(name: str, request: Request) -> Reply:
    base, key = web.endpoint(URL, "OPENAI_API_KEY")
    url, headers = f"{base}/chat/completions", {"Authorization": f"Bearer {key}"} if key else {}
    messages = [{"role": "system", "content": request.rules}, {"role": "user", "content": request.text}]
    body = {"model": name, "messages": messages}
    # Most servers know only the old name for the limit, and OpenAI's newer models only the new one.
    answer = web.post_with_limit(url, headers, body, request.seconds, ["max_tokens", "max_completion_tokens"])
    try:
        choice = answer["choices"][0]
        content = choice["message"].get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    except (LookupError, TypeError, AttributeError):
        raise ModelError("The reply is not a chat completion. Check HEAL_MODEL_URL; most end in /v1.") from None
    usage = answer.get("usage")
    truncated = choice.get("finish_reason") == "length"
    refused = bool(choice["message"].get("refusal")) or choice.get("finish_reason") == "content_filter"
    return Reply(text, truncated, tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens"), refused=refused)
