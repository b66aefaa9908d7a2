"""A model's edit is run by the tests before anyone reads it, and text in the repository may have told it what to write.

So it may not bring in a way to start programs, reach the network, delete files or read the environment.
"""

import re
from collections import Counter
from collections.abc import Iterator

from heal_action.verify.guards.revision import Revision

_POWERS = {
    "start a program": r"\b(?:subprocess|pty|(?:os\.|from os import )(?:system|popen|exec\w+|\w*spawn\w*))\b"
    r"|\b(?:ba)?sh -c",
    "reach the network": r"\b(?:socket|urlopen|urllib\.request|http\.client|(?:smtp|ftp)lib|curl|wget)\b"
    r"|\b(?:import|from) (?:requests|httpx|aiohttp)\b|\b(?:requests|httpx)\.(?:get|post|put|request)\(",
    "delete files": r"\b(?:rmtree|unlink|rmdir|os\.remove\w*)\b|\brm +-",
    "read the environment": r"\b(?:environb?|getenv|expanduser|Path\.home)\b",
    "run code from text": r"(?<![\w.])(?:eval|exec|__import__|import_module)\(|\bctypes\b",
    "use a file outside the project": r"""\b(?:open|Path)\(\s*[rbf]?["'](?:/|~|\.\./)""",
}


def objections(revision: Revision) -> Iterator[str]:
    if revision.candidate.family != "model" or revision.restores:
        return
    for power, pattern in _POWERS.items():
        if Counter(re.findall(pattern, revision.added)) - Counter(re.findall(pattern, revision.removed)):
            yield f"it adds a way to {power}, which heal does not run unread"
