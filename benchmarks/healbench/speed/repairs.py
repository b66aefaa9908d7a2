"""The time that repairs take, in runs of the project's suite."""

import json
import statistics
from collections.abc import Iterator
from itertools import islice
from random import Random

from healbench import __main__ as seeded
from healbench.cases import shuffled_functions
from healbench.judge import Verdict
from healbench.projects import Case, Project, checkout, git, lay, python
from healbench.slips import name
from healbench.speed.timing import Row, cost

SURE = ("syntax", "name", "attribute", "call", "import", "several", "rename", "move")
NETWORKX = Project("networkx", "3.4.2", "307c3669428c5362aab27c8a1260aa8f47c4e91d3891f48be0141738d8d053e1", "networkx")
LONG_SUITE_SECONDS = 60
SLIPS_IN_THE_LONG_SUITE = 5


def rows(heal: str) -> Iterator[Row]:
    for work, kinds, limit in (("Sure repair", SURE, 2.2), ("Search", ("logic", "regression"), 3)):
        options = seeded.parse_options(["--heal", heal, "--kind", *kinds])
        outcomes = [seeded.attempt(options, case) for case in seeded.load(options)]
        ratios = [each.suite_runs for each in outcomes if each.verdict in (Verdict.RIGHT, Verdict.PLAUSIBLE)]
        counted = f"the {len(ratios)} of {len(outcomes)} cases that end green"
        yield Row(f"{work}, median", "one run of the suite", limit, statistics.median(ratios), counted)


def long_suite_rows(heal: str) -> Iterator[Row]:
    with checkout(Case("speed", "clean", {"pytest.ini": "[pytest]\n"}, {}, {}, NETWORKX)) as root:
        report, interpreter = root / ".git" / "report.json", str(python("3.12"))
        fix = [heal, "fix", "--python", interpreter]
        cost(root, [*fix, "--all", "--only", "logic"])  # Records the map.
        suite = cost(root, [interpreter, "-m", "pytest", "-q"]).seconds
        ratios, proved = [], 0
        for slip in islice(_slips(), SLIPS_IN_THE_LONG_SUITE):
            lay(root, slip)
            ratios.append(cost(root, [*fix, "--apply-suggestions", "--report", str(report)]).seconds / suite)
            proved += any(each["proof"]["went_green"] for each in json.loads(report.read_text())["fixes_applied"])
            git(root, "reset", "-q", "--hard")
    each = ", ".join(f"{ratio:.2f}" for ratio in sorted(ratios))
    short = f", which is under {LONG_SUITE_SECONDS} s on this machine" * (suite < LONG_SUITE_SECONDS)
    detail = f"{each} of {suite:.0f} s{short}; tests went green for {proved}"
    yield Row(
        "Sure repair, long suite, with a test map, median", "the whole suite", 1, statistics.median(ratios), detail
    )


def _slips() -> Iterator[dict[str, str | None]]:
    """A misspelt name in a function that is chosen at random."""
    rng = Random(1)
    for module, function in shuffled_functions(NETWORKX, rng):
        if edits := list(name(module, function, rng)):
            yield {module.path: module.edited(rng.choice(edits))}
