"""Many files, many faults and much output."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from healbench.projects import Case, Project, checkout, git, lay, pristine, tree
from healbench.slips import Module, name
from healbench.speed.timing import PYTEST, Cost, Row, after_an_edit, compare, cost, hook, plain

DJANGO = Project("django", "5.2.7", "e0f6f12e2551b1716a95a63a1366ca91bbcd7be059862c1b18f989b1da356cdd", "django")
APP = {
    "pytest.ini": "[pytest]\ntestpaths = tests\n",
    "shop/__init__.py": "",
    "shop/prices.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_prices.py": "from shop.prices import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
}
NOISY_TEST = "def test_noisy():\n    for _ in range(100_000):\n        print('x' * 999)\n    assert {passes}\n"


@contextmanager
def django_tree(size: int) -> Iterator[Path]:
    """A small application beside a sample of Django's files, copied as often as it takes."""
    source = pristine(DJANGO) / "django"
    sample = Random(1).sample(sorted(source.rglob("*.py")), 500)
    with tree(None, APP) as root:
        for number in range(size):
            file = sample[number % len(sample)]
            target = root / f"django{number // len(sample) or ''}" / file.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)
        git(root, "init", "-q")
        (root / ".git" / "info" / "exclude").write_text("__pycache__/\n")
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Base")
        yield root


def slips(root: Path, count: int) -> dict[str, str | None]:
    """One misspelt name in each of so many files."""
    rng, found = Random(1), {}
    for file in sorted((root / "django").rglob("*.py")):
        module = Module(file.relative_to(root).as_posix(), file.read_bytes())
        edits = [edit for function in module.functions for edit in name(module, function, rng)]
        if edits and len(found) < count:
            found[module.path] = module.edited(rng.choice(edits))
    return found


def rows(heal: str) -> Iterator[Row]:
    with django_tree(5000) as large, django_tree(500) as small:
        commits = [after_an_edit(root, "shop/prices.py", hook(heal)) for root in (large, small)]
        yield compare(*commits, 31).row("One-file commit in 5,000 files", "the same in 500", 1.25)
        everything = plain(heal, "--all", "--no-run")
        measured = compare(lambda: cost(large, everything), lambda: cost(small, everything), 3)
        yield measured.row("`--all --no-run` on 5,000 files", "500 files", 11)
        git(small, "reset", "-q", "--hard")
        yield from _many_slips(heal, small)
    yield _much_output(heal)


def _many_slips(heal: str, root: Path) -> Iterator[Row]:
    report, sure = root / ".git" / "report.json", {}
    command = plain(heal, "--run", PYTEST, "--apply-suggestions", "--report", str(report))

    def mending(count: int) -> Callable[[], Cost]:
        broken = slips(root, count)

        def measure() -> Cost:
            lay(root, broken)
            (root / ".git" / "heal" / "healing-log.jsonl").unlink(missing_ok=True)  # Or heal would remember them.
            spent = cost(root, command)
            sure[count] = sum(fix["confidence"] != "guess" for fix in json.loads(report.read_text())["fixes_applied"])
            git(root, "reset", "-q", "--hard")
            return spent

        return measure

    measured = compare(mending(100), mending(1), 7)
    yield measured.row("100 independent slips", "one slip", 5, f"; {100 - sure[100]} of the repairs are guesses")
    yield Row("100 independent slips", "", 200, measured.megabytes, unit=" MB")


def _much_output(heal: str) -> Row:
    peaks = []
    for passes in (True, False):
        with checkout(
            Case("speed", "clean", APP, {"tests/test_noisy.py": NOISY_TEST.format(passes=passes)}, {})
        ) as root:
            peaks.append(cost(root, plain(heal, "--since", "HEAD~1"), status=int(not passes)).megabytes)
    return Row("100 MB of test output", "", 150, max(peaks), "the test passes, or fails", " MB")
