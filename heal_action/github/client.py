"""Requests to GitHub's REST API through PyGithub, with bounded retries that never post twice."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec

from heal_action.core.errors import DeliveryError
from heal_action.execute import http

T = TypeVar("T")
Query = Mapping[str, str | int]
Response = tuple[dict[str, str], Any]
"""Headers and body."""

BACKOFF = (1, 2, 4)
TIMEOUT = 20
PAGE_SIZE = 100
MAX_PAGES = 100
MAX_WAIT = 150
"""Seconds that one client may spend waiting, in all."""


class ApiError(DeliveryError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class ForbiddenError(DeliveryError):
    """The token may not do this."""


class Client:
    def __init__(self, api_url: str, token: str) -> None:
        if not token:
            raise ForbiddenError("There is no GitHub token. Set GITHUB_TOKEN.")
        try:
            from github import Auth, Github
        except ImportError:
            raise DeliveryError("PyGithub is missing. Install heal with its extra: heal-action[github].") from None
        if not api_url.startswith(("https://", "http://")):
            raise DeliveryError(f"GITHUB_API_URL must be an http or https address, not {api_url!r}.")
        self._api_url = api_url.rstrip("/")
        self._waited = 0.0
        # PyGithub's own retries repeat a POST that may have worked, and wait without a limit.
        self._requester = Github(
            base_url=self._api_url,
            auth=Auth.Token(token),
            timeout=TIMEOUT,
            retry=None,
            user_agent="heal",
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def get(self, path: str, kind: type[T], **query: str | int) -> T:
        return _decoded(self._request("GET", path, query)[1], kind)

    def pages(self, path: str, kind: type[T], **query: str | int) -> list[T]:
        found: list[T] = []
        for page in range(1, MAX_PAGES + 1):
            headers, items = self._request("GET", path, {**query, "per_page": PAGE_SIZE, "page": page})
            found += [_decoded(item, kind) for item in _decoded(items, list)]
            if 'rel="next"' not in headers.get("link", ""):
                break
        return found

    def update(self, path: str, **fields: object) -> None:
        self._request("PATCH", path, body=fields)

    def create(self, path: str, kind: type[T], find: Callable[[], T | None], **fields: object) -> T:
        """Before a retry, `find` looks for the post: a request whose response was lost may have taken effect."""
        posted = False

        def attempt() -> T:
            nonlocal posted
            if posted and (existing := find()) is not None:
                return existing
            posted = True
            return _decoded(self._send("POST", path, body=fields)[1], kind)

        return http.retry(attempt, BACKOFF, self._reserve_wait)

    def _request(self, verb: str, path: str, query: Query | None = None, body: object = None) -> Response:
        """For requests that are safe to repeat."""
        return http.retry(lambda: self._send(verb, path, query, body), BACKOFF, self._reserve_wait)

    def _send(self, verb: str, path: str, query: Query | None = None, body: object = None) -> Response:
        from github import GithubException

        try:
            return self._requester.requestJsonAndCheck(verb, path, parameters=dict(query or {}), input=body)
        except GithubException as error:
            raise _error(f"{verb} {path}", error.status, error.headers or {}, _reason(error.data)) from None
        except (OSError, ValueError, RuntimeError) as error:
            advice = "Check the network and GITHUB_API_URL, and run the job again."
            failure = ApiError(f"No response from {self._api_url} ({type(error).__name__}). {advice}")
            raise http.TransientError(failure) from None

    def _reserve_wait(self, seconds: float) -> bool:
        if self._waited + seconds > MAX_WAIT:
            return False
        self._waited += seconds
        return True


def _decoded(data: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise ApiError(f"The response is not from GitHub's API ({error}). Check GITHUB_API_URL.") from None


def _reason(data: object) -> str:
    if not isinstance(data, dict):
        return ""
    errors = data["errors"] if isinstance(data.get("errors"), list) else []
    # `errors` holds strings for reviews, and objects elsewhere.
    details = [error.get("message") if isinstance(error, dict) else error for error in errors]
    return ": ".join(str(part) for part in (data.get("message"), *details) if part)[:500]


def _rate_limit_pause(status: int, headers: Mapping[str, str], reason: str) -> float | None:
    if status not in (403, 429):
        return None
    if (seconds := http.retry_after(headers.get("retry-after"))) is not None:
        return max(seconds, 1)
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return 60 if status == 429 or "rate limit" in reason.lower() else None


def _error(request: str, status: int, headers: Mapping[str, str], reason: str) -> Exception:
    if (pause := _rate_limit_pause(status, headers, reason)) is not None:
        message = f"GitHub's rate limit is used up. Run the job again in {pause / 60 + 1:.0f} minutes."
        return http.TransientError(ApiError(message, status), pause)
    message = f"GitHub answered {request} with {status}" + (f" ({reason})." if reason else ".")
    if status >= 500:
        return http.TransientError(ApiError(f"{message} Run the job again later.", status))
    advice = {401: " The token is wrong or has expired.", 404: " Check that the token can see this repository."}
    return ForbiddenError(message) if status == 403 else ApiError(message + advice.get(status, ""), status)
