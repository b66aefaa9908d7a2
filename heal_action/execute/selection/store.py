"""The stored maps. Each describes one state of the files by their content, so it holds on any branch or machine."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

FOLDER = "test-maps-2"
"""In heal's cache. The number is the version of all that is in it."""
MAX_MAPS = 4
WHOLE_FILE = ""
ANYTHING = ("*", WHOLE_FILE)

Part = tuple[str, str]
"""A path, and a function's name in it, `<module>` or `WHOLE_FILE`."""
State = Literal["passed", "skipped", "failed", "waiting", "interrupted"]


class Test(Struct, frozen=True, array_like=True):
    __test__ = False

    file: str
    state: State = "waiting"
    seconds: float = 0.0
    uses: bytes = b""
    """A bit for each of the map's parts."""


class Map(Struct):
    environment: str = ""
    files: dict[str, str] = {}
    """The digest of every file of the project, and of any other that a test read."""
    parts: list[Part] = []
    shared: bytes = b""
    """The parts that any test may depend on."""
    tests: dict[str, Test] = {}

    def mask(self, parts: Iterable[Part]) -> int:
        wanted = set(parts)
        return sum(1 << bit for bit, part in enumerate(self.parts) if part in wanted)

    @property
    def is_complete(self) -> bool:
        return bool(self.tests) and all(test.state in ("passed", "skipped") for test in self.tests.values())


class Suite(Struct):
    maps: list[Map] = []
    """Newest first."""
    always: set[str] = set()
    """Tests that failed in a full run when the map would have left them out."""

    def add(self, new: Map) -> None:
        older = [each for each in self.maps if (each.files, each.environment) != (new.files, new.environment)]
        # A string of failing or unfinished runs must not push out the last complete map.
        complete = next((each for each in older if each.is_complete), None)
        kept = older[: MAX_MAPS - 1]
        if complete and not any(each is complete for each in kept):
            kept[-1] = complete
        self.maps = [new, *kept]


def bits(data: bytes) -> int:
    return int.from_bytes(data, "little")


def packed(mask: int) -> bytes:
    return mask.to_bytes((mask.bit_length() + 7) // 8, "little")
