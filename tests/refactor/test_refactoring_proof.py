"""A refactoring is applied only on the tests' evidence."""

import pytest

from heal_action.verify.speed import differ

RUN = ("--run", "python check.py")


def reasons(records):
    return {record["changes"][0]["line"]: record["reason"] for record in records}


def test_only_what_runs_whole_and_cannot_surprise_is_applied(repo):
    repo.commit({"check.py": "import a\n\na.run()\na.half(0, 0)\na.same(1, 1)\na.saved([1])\n"})
    repo.write(
        {
            "a.py": """
            def run():
                return list(n for n in range(3))


            def half(a, b):
                if a:
                    if b:
                        return 1


            def same(a, b):
                return True if a == b else False


            def saved(rows):
                return all([print(row) for row in rows])
            """
        }
    )
    outcome = repo.heal("fix", "--refactor", *RUN)
    assert list(reasons(outcome.report["fixes_applied"])) == [2]
    suggested = reasons(outcome.report["suggestions"])
    assert "do not run all of its lines" in suggested[6]
    assert "something other than a `bool`" in suggested[12]
    assert "no longer be made for every item" in suggested[16]
    metrics = {metric["name"]: metric for metric in outcome.report["metrics"]}
    assert set(metrics) == {
        "Test time",
        "Peak memory",
        "Complexity of the edited files",
        "Coverage of the edited files",
    }
    assert metrics["Coverage of the edited files"]["after"] == 80
    assert outcome.report["advice"] == []


def test_one_that_breaks_a_test_is_dropped_and_the_rest_stay(repo):
    repo.commit({"check.py": "import a\n\nassert '(object)' in open(a.__file__).read()\n"})
    repo.write({"a.py": "class A(object):\n    b = 1\n\n\nc = dict()\n"})
    outcome = repo.heal("fix", "--refactor", *RUN)
    assert repo.read("a.py") == "class A(object):\n    b = 1\n\n\nc = {}\n"
    assert (outcome.status, outcome.report["suggestions"]) == (0, [])


def test_one_that_slows_the_tests_is_only_suggested(repo):
    repo.commit({"check.py": "import time\n\nimport a\n\ntime.sleep(2 * ('{}' in open(a.__file__).read()))\n"})
    repo.write({"a.py": "c = dict()\n"})
    outcome = repo.heal("fix", "--refactor", *RUN)
    assert repo.read("a.py") == "c = dict()\n"
    assert "with this run's refactorings the tests took" in outcome.report["suggestions"][0]["reason"]


def test_nothing_is_refactored_while_red(repo):
    repo.commit({"check.py": "import a\n\nraise SystemExit(1)\n"})
    repo.write({"a.py": "c = dict()\n"})
    outcome = repo.heal("fix", "--refactor", "--search-time", "0", *RUN)
    assert (outcome.status, outcome.fixes, outcome.report["suggestions"]) == (1, [], [])


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [([1, 1.1], [2, 2.1], 1), ([2, 2.1], [1, 1.1], -1), ([1, 2.5], [2, 2.1], 0), ([10], [11], 0), ([0.1], [0.2], 0)],
)
def test_noise_is_no_difference(before, after, verdict):
    assert differ(before, after, 0.2) == verdict


def test_apply_takes_every_suggestion_of_one_kind_in_a_file(repo):
    repo.write({"a.py": "a = dict()\nb = dict(), dict()\n"})
    repo.heal("fix", "--refactor", "--no-run")
    repo.heal("apply")
    assert repo.read("a.py") == "a = {}\nb = {}, {}\n"
