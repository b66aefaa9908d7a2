"""A bounded JSON request to a model's server, with its failures explained."""

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from heal_action.execute import http
from heal_action.llm.backends import MAX_REPLY_TOKENS, SMALL_REPLY_TOKENS, ModelError, NoToolsError

MAX_BYTES = 4 * 2**20
BACKOFF = (1, 4)
MAX_WAIT = 30
_ABOUT_THE_LIMIT = rf"max_\w*tokens|{MAX_REPLY_TOKENS}"
_REFUSALS = (400, 404, 422, 500, 501)
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504, 529)


class StatusError(ModelError):
    def __init__(self, status: int, detail: str) -> None:
        cause, advice = _explain(status, detail)
        super().__init__(f"{cause} (HTTP {status}{f': {detail}' if detail else ''}). {advice}")
        self.status, self.detail = status, detail


def endpoint(vendor_url: str, vendor_key: str) -> tuple[str, str]:
    """The URL and the key. The vendor's own key variable is used for the vendor's own server only."""
    url = os.environ.get("HEAL_MODEL_URL", "").strip().rstrip("/") or vendor_url
    key = (os.environ.get("HEAL_MODEL_KEY") or (os.environ.get(vendor_key, "") if url == vendor_url else "")).strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        valid = False
    if not valid:
        raise ModelError("HEAL_MODEL_URL is not a plain http or https address. Give one like http://localhost:8080/v1.")
    if url == vendor_url and not key:
        raise ModelError(
            f"The model needs a key. Set HEAL_MODEL_KEY or {vendor_key}, or for a local one HEAL_MODEL_URL."
        )
    if not (key.isascii() and key.isprintable()):
        raise ModelError("The model's key holds a control or non-ASCII character. Set HEAL_MODEL_KEY again.")
    return url, key


def post(url: str, headers: Mapping[str, str], body: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    """Retries transient failures. Raises `ModelError`."""
    deadline = time.monotonic() + seconds

    def attempt() -> dict[str, Any]:
        status, wait, data = _send(url, headers, body, deadline)
        answer = _decoded(data)
        if status == 200 and answer is None:
            raise ModelError("The model's server did not answer in JSON. Check HEAL_MODEL_URL; most end in /v1.")
        if status == 200 and answer is not None and not answer.get("error"):
            return answer
        error = StatusError(status, _error_text(answer, data))
        if "tools" in body and status in _REFUSALS and re.search(r"(?i)\btool|function.call", error.detail):
            raise NoToolsError
        is_transient = status in _TRANSIENT_STATUSES and not _out_of_credit(status, error.detail)
        raise http.TransientError(error, wait) if is_transient else error

    return http.retry(attempt, BACKOFF, lambda wait: wait <= min(MAX_WAIT, deadline - time.monotonic()))


def post_with_limit(
    url: str, headers: Mapping[str, str], body: Mapping[str, Any], seconds: float, fields: Sequence[str]
) -> dict[str, Any]:
    """Adds the limit on the reply's length, in the first size and under the first name that the server takes."""
    *first, last = [{field: size} for size in (MAX_REPLY_TOKENS, SMALL_REPLY_TOKENS) for field in fields]
    deadline = time.monotonic() + seconds
    for limit in first:
        try:
            return post(url, headers, {**body, **limit}, deadline - time.monotonic())
        except StatusError as error:
            if error.status not in (400, 422) or not re.search(_ABOUT_THE_LIMIT, error.detail):
                raise
    return post(url, headers, {**body, **last}, deadline - time.monotonic())


def _send(url: str, headers: Mapping[str, str], body: object, deadline: float) -> tuple[int, float | None, bytes]:
    """The response's status, the wait that it asks for, and its body."""
    host, received = urlsplit(url).hostname, b""
    try:
        with http.post_json(url, body, headers, timeout=max(deadline - time.monotonic(), 0.01)) as response:
            while chunk := response.read1(65536):
                received += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(received) > MAX_BYTES:
                    raise ModelError(f"The model's server sent over {MAX_BYTES // 2**20} MB. Check HEAL_MODEL_URL.")
            return response.status, http.retry_after(response.headers["Retry-After"]), received
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, TimeoutError):
            raise ModelError("The model did not answer in time. Try again, or choose a quicker one.") from None
        raise ModelError(
            f"The model's server at {host} could not be reached: {reason}. Start it, or check HEAL_MODEL_URL."
        ) from None


def _decoded(data: bytes) -> dict[str, Any] | None:
    try:
        answer = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None


def _error_text(answer: dict[str, Any] | None, data: bytes) -> str:
    error = answer.get("error", answer) if answer else data.decode(errors="replace")
    if isinstance(error, dict):
        error = " ".join(str(error[field]) for field in ("code", "message") if isinstance(error.get(field), str))
    text = " ".join(str(error).split())
    return "" if text.startswith("<") else text[:300].rstrip(".")


def _out_of_credit(status: int, detail: str) -> bool:
    return status == 402 or "insufficient_quota" in detail or "credit balance" in detail


def _explain(status: int, detail: str) -> tuple[str, str]:
    if _out_of_credit(status, detail):
        return "The model's account is out of credit", "Top it up, or choose another model."
    if status == 413 or any(words in detail.lower() for words in ("context", "too long", "too many tokens")):
        return "The request is too long for the model", "Give it a context of 16,000 tokens or more."
    if status in (401, 403):
        return "The model's server refused the key", "Check HEAL_MODEL_KEY."
    if status == 404:
        return "The model's server has no such model or path", "Check the model's name and HEAL_MODEL_URL."
    if status == 429:
        return "The model's rate limit was reached", "Run heal again later."
    if 300 <= status < 400:
        return "The model's server redirects, which heal does not follow", "Set HEAL_MODEL_URL to the final address."
    return "The model's server failed", "Run heal again later." if status >= 500 else "Check the model's name."
