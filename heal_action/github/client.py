"""Requests to GitHub's REST API through PyGithub, with bounded retries that never post twice."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec

from heal_action.core.errors import DeliveryError

T = TypeVar("T")

TRIES = 4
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


class _NoAnswerError(ApiError):
    """The request may or may not have taken effect."""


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
        return _decoded(self._retried(lambda: self._send("GET", path, query=query))[1], kind)

    def pages(self, path: str, kind: type[T], **query: str | int) -> list[T]:
        found: list[T] = []
        for page in range(1, MAX_PAGES + 1):
            headers, items = self._page(path, {**query, "per_page": PAGE_SIZE, "page": page})
            found += [_decoded(item, kind) for item in _decoded(items, list)]
            if 'rel="next"' not in headers.get("link", ""):
                break
        return found

    def update(self, path: str, **fields: object) -> None:
        self._retried(lambda: self._send("PATCH", path, body=fields))

    def create(self, path: str, kind: type[T], find: Callable[[], T | None], **fields: object) -> T:
        """Posts once. When the answer is lost, `find` says whether the post arrived all the same."""
        posted = False

        def attempt() -> T:
            nonlocal posted
            if posted and (existing := find()) is not None:
                return existing
            posted = True
            return _decoded(self._send("POST", path, body=fields)[1], kind)

        return self._retried(attempt)

    def _page(self, path: str, query: dict[str, str | int]) -> tuple[dict[str, str], Any]:
        return self._retried(lambda: self._send("GET", path, query=query))

    def _retried(self, attempt: Callable[[], T]) -> T:
        for done in range(TRIES - 1):
            try:
                return attempt()
            except _NoAnswerError:
                if not self._wait(2**done):
                    raise
        return attempt()

    def _send(
        self, verb: str, path: str, query: dict[str, str | int] | None = None, body: object = None
    ) -> tuple[dict[str, str], Any]:
        from github import GithubException

        while True:  # ends with the waiting budget
            try:
                return self._requester.requestJsonAndCheck(verb, path, parameters=query, input=body)
            except GithubException as refusal:
                reason = _reason(refusal.data)
                pause = _rate_limit_pause(refusal.status, refusal.headers or {}, reason)
                if pause is None:
                    raise _explained(f"{verb} {path}", refusal.status, reason) from None
                if not self._wait(pause):
                    wait = f"Run the job again in {pause / 60 + 1:.0f} minutes."
                    raise ApiError(f"GitHub's rate limit is used up. {wait}", refusal.status) from None
            except (OSError, ValueError, RuntimeError) as error:
                cure = "Check the network and GITHUB_API_URL, and run the job again."
                raise _NoAnswerError(f"No answer from {self._api_url} ({type(error).__name__}). {cure}") from None

    def _wait(self, seconds: float) -> bool:
        if self._waited + seconds > MAX_WAIT:
            return False
        self._waited += seconds
        time.sleep(seconds)
        return True


def _decoded(data: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise ApiError(f"The answer is not GitHub's ({error}). Check GITHUB_API_URL.") from None


def _reason(data: object) -> str:
    if not isinstance(data, dict):
        return ""
    errors = data.get("errors")
    # `errors` holds strings for reviews, and objects elsewhere.
    details = [e.get("message") if isinstance(e, dict) else e for e in errors] if isinstance(errors, list) else []
    return ": ".join(str(part) for part in (data.get("message"), *details) if part)[:500]


def _rate_limit_pause(status: int, headers: Mapping[str, str], reason: str) -> float | None:
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return max(int(headers["retry-after"]), 1)
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return 60 if status == 429 or "rate limit" in reason.lower() else None


def _explained(request: str, status: int, reason: str) -> DeliveryError:
    said = f"GitHub answered {request} with {status}" + (f" ({reason})." if reason else ".")
    if status >= 500:
        return _NoAnswerError(f"{said} Run the job again later.", status)
    if status == 401:
        return ApiError(f"{said} The token is wrong or has expired.", status)
    if status == 403:
        return ForbiddenError(said)
    if status == 404:
        return ApiError(f"{said} Check that the token can see this repository.", status)
    return ApiError(said, status)
