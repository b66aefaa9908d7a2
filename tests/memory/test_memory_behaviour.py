"""What heal does differently for having run here before."""

import contextlib
import sys

import pytest

from heal_action.core.evidence import Basis, Evidence
from heal_action.core.records import Edit, Repair
from heal_action.core.settings import Scope, Settings
from heal_action.engine import queue, run
from heal_action.repair import Repairer, Stage
from heal_action.repair.logic import past_repair

CHECK = "from shop import total\n\nassert total([20, 22]) == 42\n"
BROKEN = "def total(prices):\n    result = 0\n    for price in prices:\n        price += 0\n    return result\n"
GOOD = BROKEN.replace("price += 0", "result += price")
COMMAND = f"{sys.executable} check.py"


class Searcher:
    """Stands for a costly search, and counts how often it is asked."""

    def __init__(self, name, old, new):
        self.asked, self._old, self._new = 0, old, new
        self.repairer = Repairer(f"logic.{name}", "logic", self._propose, Stage.SEARCH)

    def _propose(self, finding, context):
        self.asked += 1
        source = context.project.source("shop.py")
        if (start := source.text.find(self._old)) >= 0:
            edit = Edit("shop.py", start, start + len(self._old), self._new)
            yield Repair("Add it up", "A search found it.", Evidence(Basis.GREEN_RUN), (edit,))


@pytest.fixture
def shop(repo):
    repo.commit({"shop.py": BROKEN, "check.py": CHECK})
    return repo


@pytest.fixture
def heal(shop, monkeypatch):
    def heal(*searchers, **settings):
        repairers = [past_repair.propose, *(searcher.repairer for searcher in searchers)]
        monkeypatch.setattr(queue, "discover", lambda wants: repairers)
        with contextlib.chdir(shop.root):
            return run.heal(Scope(), Settings(run=(COMMAND,), **settings), shop.root).report

    return heal


@pytest.mark.parametrize(
    ("old", "new"),
    [("price += 0", "result += price"), ("    return", "        result += price\n    return")],
    ids=["a replacement", "an insertion"],
)
def test_a_known_failure_gets_its_fix_without_another_search(shop, heal, old, new):
    search = Searcher("search", old, new)
    assert [fix.repairer for fix in heal(search).suggestions] == ["logic.search"]

    moved = '"""The shop."""\r\n\r\n' + BROKEN.replace("\n", "\r\n").rstrip()
    shop.write({"shop.py": moved.encode()})
    again = heal(search)
    assert [(fix.repairer, fix.confidence) for fix in again.suggestions] == [("logic.remembered", "guess")]
    assert heal(search, apply_suggestions=True).healed
    assert shop.read("shop.py") == moved.replace(old, new.replace("\n", "\r\n"))
    assert search.asked == 1


def test_a_known_fix_that_no_longer_works_falls_back_to_the_search(shop, heal):
    heal(Searcher("first", "price += 0", "result += price"))
    shop.write({"shop.py": BROKEN.replace("result = 0", "result = 1")})
    report = heal(Searcher("second", "return result", "return sum(prices)"))
    assert [fix.repairer for fix in report.suggestions] == ["logic.second"]


def test_what_worked_here_is_tried_first(shop, heal):
    first, second = Searcher("first", "price += 0", "result += price"), Searcher("second", "n result", "n sum(prices)")
    heal(second, apply_suggestions=True)
    shop.write({"shop.py": BROKEN.replace("return result", "return result  # all")})
    assert [fix.repairer for fix in heal(first, second).suggestions] == ["logic.second"]
    assert first.asked == 0


def test_an_undone_repair_stays_undone_whoever_proposes_it(shop, heal):
    assert heal(Searcher("search", "price += 0", "result += price"), apply_suggestions=True).healed
    assert shop.read("shop.py") == GOOD
    assert shop.heal("undo").status == 0

    report = heal(Searcher("other", ":\n        price += 0", ":\n        result += price"), apply_suggestions=True)
    assert (shop.read("shop.py"), report.suggestions) == (BROKEN, ())
    assert [attempt.objection for attempt in report.remaining[0].tried] == ["you undid this repair before"]


def test_an_undone_sure_repair_is_not_applied_again(repo):
    broken = "if True\n    print(1)\n"
    repo.write({"a.py": broken})
    assert repo.heal("--no-run").status == 0
    repo.heal("undo")
    outcome = repo.heal("--no-run")
    assert (outcome.status, repo.read("a.py")) == (1, broken)
    assert "you undid this repair before" in outcome.output


def test_min_changes_waits_for_enough_lines(repo):
    repo.commit({"a.py": "a = 1\nb = 2\nc = 3\n", "gone.txt": "one\n"})
    repo.write({"a.py": "a = 1\nif a\n    c = 3\n", "picture.png": b"\0\n" * 50})

    waiting = repo.heal("--no-run", "--min-changes", 5)
    assert (waiting.status, repo.runs) == (0, [])
    assert "2 of the 5 lines" in waiting.output

    repo.write({"gone.txt": None, "new.py": "x = 1\ny = 2\n"})
    assert "2 of the 5 lines" in repo.heal("a.py", "--no-run", "--min-changes", 5).output
    assert repo.heal("--no-run", "--min-changes", 5).report["healed"]
