"""The retry loop for every HTTP request, and a JSON POST that follows no redirect."""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from http.client import HTTPResponse
from typing import TypeVar
from urllib import request
from urllib.parse import urlsplit

from heal_action import __version__
from heal_action.core.errors import HealError

T = TypeVar("T")

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class TransientError(Exception):
    """A failure worth retrying. `error` is raised if the retries run out; `wait` is what the server asked for."""

    def __init__(self, error: HealError, wait: float | None = None) -> None:
        self.error, self.wait = error, wait


def retry(attempt: Callable[[], T], backoff: Iterable[float], may_wait: Callable[[float], bool] = lambda _: True) -> T:
    """Repeats `attempt` after a `TransientError`: once for each wait in `backoff`, while `may_wait` allows it."""
    waits = iter(backoff)
    while True:
        try:
            return attempt()
        except TransientError as failure:
            default = next(waits, None)
            if default is None or not may_wait(wait := default if failure.wait is None else failure.wait):
                raise failure.error from None
        time.sleep(wait)


def retry_after(header: str | None) -> float | None:
    """The seconds in a `Retry-After` header. None if it is absent, or holds a date."""
    return float(header) if header and header.isdecimal() else None


def post_json(url: str, body: object, headers: Mapping[str, str], timeout: float) -> HTTPResponse:
    """Returns the open response, whatever its status."""
    # No redirect handler: urllib's would pass a key on to wherever it is pointed.
    opener = request.OpenerDirector()
    proxies = request.ProxyHandler({} if urlsplit(url).hostname in _LOOPBACK else None)
    for handler in (proxies, request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    headers = {"Content-Type": "application/json", "User-Agent": f"heal/{__version__}", **headers}
    response: HTTPResponse = opener.open(request.Request(url, json.dumps(body).encode(), headers), timeout=timeout)
    return response
