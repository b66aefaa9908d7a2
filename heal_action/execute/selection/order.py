"""Puts the likeliest failure first, for a run that may be cut short."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from heal_action.execute.selection.store import Test

FAILED, CHANGED, CLOSEST, WAITING, USES_THE_CHANGE, SLOW_USER, OTHER, SLOW, INTERRUPTED = range(9)
CLOSEST_SHARE = 1 / 3
"""Of the time, for tests that use the change, ahead of those that the last run did not get to."""
SLOW_SHARE = 1 / 50
"""Of the time. A test that takes more waits for the quick ones of its kind."""
_TIER = 1_000_000


def ranks(
    tests: Mapping[str, Test],
    using: Collection[str],
    changed: Collection[str],
    importing: Collection[str],
    seconds: float,
) -> dict[str, int]:
    """Lowest first, by test; for a test that is not known yet by its file, or else under "".

    `using` are the tests that used what changed, and `importing` the files whose imports lead to a `changed` file.
    """
    stems = {word for path in changed for word in _words(path)}
    sizes, hits = Counter(test.file for test in tests.values()), Counter(tests[name].file for name in using)

    def closeness(file: str) -> tuple[object, ...]:
        return -len(stems & _words(file)), -hits[file] / (sizes[file] or 1), file not in importing, file

    position = {file: at for at, file in enumerate(sorted({*sizes, *importing, *changed}, key=closeness))}
    found = {file: (CHANGED if file in changed else WAITING) * _TIER + at for file, at in position.items()}
    found[""] = WAITING * _TIER + len(position)
    closest = _closest(tests, sorted(using, key=lambda name: (position[tests[name].file], name)), seconds)
    for name, test in tests.items():
        is_slow = test.seconds > seconds * SLOW_SHARE
        tiers = {
            FAILED: test.state == "failed",
            INTERRUPTED: test.state == "interrupted",  # Or one slow test would keep all others from running.
            CHANGED: test.file in changed,
            CLOSEST: name in closest,
            WAITING: test.state == "waiting",
            USES_THE_CHANGE: name in using and not is_slow,
            SLOW_USER: name in using,
            SLOW: is_slow,
        }
        found[name] = next((tier for tier, holds in tiers.items() if holds), OTHER) * _TIER + position[test.file]
    return found


def _closest(tests: Mapping[str, Test], using: list[str], seconds: float) -> set[str]:
    """As many as fit in their share of the time. Tests that use the same parts tend to fail together."""
    seen: dict[bytes, int] = defaultdict(int)
    repeats = {}
    for name in using:
        repeats[name] = seen[tests[name].uses]
        seen[tests[name].uses] += 1
    chosen, left = set(), seconds * CLOSEST_SHARE
    for name in sorted(using, key=lambda name: (tests[name].seconds > seconds * SLOW_SHARE, repeats[name] > 0)):
        if tests[name].seconds <= left:
            chosen.add(name)
            left -= tests[name].seconds
    return chosen


def _words(path: str) -> set[str]:
    stem = posixpath.splitext(posixpath.basename(path.removesuffix("/__init__.py")))[0]
    return {word.rstrip("s") for word in re.findall(r"[a-z\d]+", stem.lower())} - {"test"}
