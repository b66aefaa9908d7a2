"""One bounded JSON request to a model's server, and its failures in the user's terms."""

import json
import os
import time
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib import request
from urllib.parse import urlsplit

from heal_action.llm.backends import ModelError

MOST_BYTES = 4 * 2**20
WAITS = (1.0, 4.0)
"""Seconds before each retry, unless the server names its own."""
LONGEST_WAIT = 30
_PASSING = (408, 429, 500, 502, 503, 504, 529)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Endpoint(NamedTuple):
    url: str
    key: str


class RefusedError(ModelError):
    def __init__(self, status: int, said: str) -> None:
        cause, cure = _explain(status, said)
        super().__init__(f"{cause} (HTTP {status}{f': {said}' if said else ''}). {cure}")
        self.status, self.said = status, said


def endpoint(vendor_url: str, vendor_key: str) -> Endpoint:
    """The vendor's own key variable is used for the vendor's own server only."""
    url = os.environ.get("HEAL_MODEL_URL", "").strip().rstrip("/") or vendor_url
    key = (os.environ.get("HEAL_MODEL_KEY") or (os.environ.get(vendor_key, "") if url == vendor_url else "")).strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        valid = False
    if not valid:
        raise ModelError("HEAL_MODEL_URL is no plain http or https address. Give one like http://localhost:8080/v1.")
    if url == vendor_url and not key:
        raise ModelError(
            f"The model needs a key. Set HEAL_MODEL_KEY or {vendor_key}, or for a local one HEAL_MODEL_URL."
        )
    if not (key.isascii() and key.isprintable()):
        raise ModelError("The model's key holds a character that no key has. Set HEAL_MODEL_KEY again.")
    return Endpoint(url, key)


def post(url: str, headers: Mapping[str, str], body: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    """Retries what may pass by itself. Raises `ModelError`."""
    deadline, waits = time.monotonic() + seconds, list(WAITS)
    while True:
        status, retry_after, data = _send(url, headers, json.dumps(body).encode(), deadline)
        answer = _decoded(data)
        if status == 200 and answer is None:
            raise ModelError("The model's server did not answer in JSON. Check HEAL_MODEL_URL; most end in /v1.")
        if status == 200 and answer is not None and not answer.get("error"):
            return answer
        said = _complaint(answer, data)
        if status not in _PASSING or _out_of_credit(status, said) or not waits:
            raise RefusedError(status, said)
        usual = waits.pop(0)
        wait = float(retry_after) if retry_after.isdecimal() else usual
        if wait > min(LONGEST_WAIT, deadline - time.monotonic()):
            raise RefusedError(status, said)
        time.sleep(wait)


def _send(url: str, headers: Mapping[str, str], data: bytes, deadline: float) -> tuple[int, str, bytes]:
    host = urlsplit(url).hostname
    # No redirect handler: urllib's would pass the key on to wherever it is pointed.
    opener = request.OpenerDirector()
    for handler in (
        request.ProxyHandler({} if host in _LOOPBACK else None),
        request.HTTPHandler(),
        request.HTTPSHandler(),
    ):
        opener.add_handler(handler)
    sent = request.Request(url, data, {"Content-Type": "application/json", "User-Agent": "heal", **headers})
    received = b""
    try:
        with opener.open(sent, timeout=max(deadline - time.monotonic(), 0.01)) as response:
            while chunk := response.read1(65536):
                received += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(received) > MOST_BYTES:
                    raise ModelError(f"The model's server sent over {MOST_BYTES // 2**20} MB. Check HEAL_MODEL_URL.")
            return response.status, response.headers.get("Retry-After", ""), received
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


def _complaint(answer: dict[str, Any] | None, data: bytes) -> str:
    error = answer.get("error", answer) if answer else data.decode(errors="replace")
    if isinstance(error, dict):
        error = " ".join(str(error[field]) for field in ("code", "message") if isinstance(error.get(field), str))
    text = " ".join(str(error).split())
    return "" if text.startswith("<") else text[:300].rstrip(".")


def _out_of_credit(status: int, said: str) -> bool:
    return status == 402 or "insufficient_quota" in said or "credit balance" in said


def _explain(status: int, said: str) -> tuple[str, str]:
    if _out_of_credit(status, said):
        return "The model's account is out of credit", "Top it up, or choose another model."
    if status == 413 or any(words in said.lower() for words in ("context", "too long", "too many tokens")):
        return "The request is too long for the model", "Give it a context of 16,000 tokens or more."
    if status in (401, 403):
        return "The model's server refused the key", "Check HEAL_MODEL_KEY."
    if status == 404:
        return "The model's server knows no such model or path", "Check the model's name and HEAL_MODEL_URL."
    if status == 429:
        return "The model's rate limit was reached", "Run heal again later."
    if 300 <= status < 400:
        return "The model's server redirects, which heal does not follow", "Set HEAL_MODEL_URL to the final address."
    return "The model's server failed", "Run heal again later." if status >= 500 else "Check the model's name."
