import json
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from heal_action.state import healing_log, statistics

from .past import report, run_id


@pytest.fixture
def history(repo, state):
    repo.commit({"a.py": "", "src/b.py": ""})
    for run in (
        report(1),
        report(2, ("NameError", "a.py", "names.typo"), correlation_id="nightly"),
        report(3, ("NameError", "src/b.py", "names.typo")),
        report(4, ("KeyError", "src/b.py", None), message="the \x1b[2J key"),
        report(5, ("KeyError", "src/b.py", None), ("TypeError", "gone.py", None)),
        report(6, directory="other/"),
    ):
        healing_log.record_run(state, run)
    healing_log.record_undo(state, run_id(3))
    return lambda *arguments, **options: repo.heal("history", *arguments, **options)


def test_the_table_is_newest_first(history):
    rows = [row.split() for row in history().output.splitlines()[1:]]
    assert [row[0] for row in rows] == [run_id(day) for day in (5, 4, 3, 2, 1)]
    assert [row[4] for row in rows] == ["failed", "failed", "undone", "healed", "healthy"]
    assert "And 3 earlier runs" in history("--limit", 2).output


@pytest.mark.parametrize(
    ("flags", "days"),
    [
        (["--file", "a.py"], [2]),
        (["--file", "src"], [5, 4, 3]),
        (["--file", "gone.py"], [5]),
        (["--outcome", "failed", "--limit", "1"], [5]),
        (["--outcome", "healed", "--file", "src"], []),
    ],
)
def test_filters(history, flags, days):
    assert [run["run_id"] for run in json.loads(history(*flags, "--format", "json").output)] == [*map(run_id, days)]


def test_one_run_in_full(history):
    assert "Repaired  a.py:1  Repair it" in history("nightly").output
    assert "\x1b" not in history("20260104").output
    assert json.loads(history(run_id(3), "--format", "json").output)["outcome"] == "undone"
    assert [history(name).status for name in ("2026", "nothing")] == [2, 2]


def test_statistics_count_a_lasting_fault_once(history):
    found = json.loads(history("--stats", "--format", "json").output)
    faults = [(row["error_type"], row["count"], row["repaired"]) for row in found["faults"]]
    assert faults == [("NameError", 2, 1), ("KeyError", 1, 0), ("TypeError", 1, 0)]
    assert [(row["repairer"], row["success_rate"]) for row in found["repairers"]] == [("names.typo", 0.5)]
    assert {row["path"]: row["faults"] for row in found["files"]} == {"src/b.py": 2, "a.py": 1}
    assert "50%" in history("--stats").output


def test_a_recent_fault_weighs_more():
    reports = [report(1, ("NameError", "old.py", "any")), report(31, ("NameError", "new.py", "any"))]
    files = statistics.of(reports, (), datetime(2026, 1, 31, 13, tzinfo=UTC)).files
    assert [(row.path, row.score) for row in files] == [("new.py", 1), ("old.py", 0.5)]


def test_the_file_that_was_repaired_takes_the_blame_from_its_test():
    failure = ("AssertionError", "test_a.py", None)
    fix = report(2, ("AssertionError", "a.py", "any")).fixes_applied[0]
    later = report(2, failure, suggestions=(replace(fix, error_id="AssertionErrortest_a.py"),))
    assert [row.path for row in statistics.of([report(1, failure), later], (), datetime.now(UTC)).files] == ["a.py"]


def test_before_any_run(repo):
    assert repo.heal("history")[:2] == (0, "heal has not run here yet.\n")
    assert not (repo.root / ".git" / "heal").exists()
