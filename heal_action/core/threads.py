"""Calls that run side by side. `concurrent.futures` would add `logging` to the hook's imports."""

import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Background(threading.Thread, Generic[T]):
    """A call on a thread of its own. One that nobody has started is made when its result is asked for."""

    def __init__(self, call: Callable[[], T]) -> None:
        super().__init__(daemon=True)
        self._call, self._beginning = call, threading.Lock()
        self._outcome: list[T] = []
        self._error: BaseException | None = None

    def begin(self) -> "Background[T]":
        with self._beginning:
            if self.ident is None:
                self.start()
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """An error that the run may survive must not leave the call running."""
        if kind and issubclass(kind, Exception) and self.ident is not None:
            self.join()

    def run(self) -> None:
        try:
            self._outcome.append(self._call())
        except BaseException as error:
            self._error = error

    def result(self) -> T:
        if self.ident is None:
            return self._call()
        self.join()
        if self._error:
            raise self._error
        return self._outcome[0]


def side_by_side(calls: Sequence[Callable[[], T]], jobs: int = 0) -> list[T]:
    """Their results, in order. At most `jobs` run at once; 0 sets no limit."""
    waiting, results = list(enumerate(calls))[::-1], {}

    def work() -> None:
        while True:
            try:
                at, call = waiting.pop()
            except IndexError:
                return
            try:
                results[at] = call()
            except BaseException:
                waiting.clear()
                raise

    helpers = [Background(work).begin() for _ in range(min(jobs or len(calls), len(calls)) - 1)]
    try:
        work()
    except Exception:
        for helper in helpers:
            helper.join()
        raise
    for helper in helpers:
        helper.join()
    for helper in helpers:
        helper.result()
    return [results[at] for at in range(len(calls))]
