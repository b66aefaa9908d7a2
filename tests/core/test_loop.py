"""The loop and the judge, driven by scripted repairers on real repositories and real test runs."""

import contextlib

import pytest

from heal_action.core.evidence import Basis, Confidence, Evidence
from heal_action.core.records import Edit, Repair
from heal_action.core.settings import Scope, Settings
from heal_action.engine import run
from heal_action.repair import Repairer, Tier
from heal_action.verify import judge

SHOP = {
    "shop.py": "def double(x):\n    return x * 2\n\n\ndef half(x):\n    return x / 2\n",
    "test_shop.py": """
        import shop

        def test_double():
            assert shop.double(3) == 6

        def test_half():
            assert shop.half(4) == 2
        """,
}


def swapping(*swaps, confidence=Confidence.SURE, family="names"):
    """A repairer that offers each swap of texts, or tuple of swaps, for any finding."""

    def propose(finding, context):
        for group in swaps:
            edits = []
            for path, old, new in group if isinstance(group[0], tuple) else [group]:
                at = context.project.source(path).text.find(old)
                edits.append(Edit(path, at, at + len(old), new))
            if all(edit.start >= 0 for edit in edits):
                yield Repair(
                    f"Write {edits[0].text}", "Scripted.", Evidence(Basis.ONLY_FIT).limited_to(confidence), tuple(edits)
                )

    return Repairer(f"{family}.scripted", family, propose)


def heal(repo, *repairers, **settings):
    with contextlib.chdir(repo.root):
        return run.heal(Scope(), Settings(**settings), repo.root, repairers=repairers).report


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    repo.write({"shop.py": SHOP["shop.py"].replace("x * 2", "x * 3")})
    return repo


def objections(report):
    return [attempt.objection for error in report.remaining for attempt in error.tried]


def test_a_repair_that_does_not_help_is_taken_back_and_the_next_is_tried(shop):
    report = heal(shop, swapping(("shop.py", "x * 3", "x * 4"), ("shop.py", "x * 3", "x + x")))

    assert "x + x" in shop.read("shop.py")
    assert report.healed
    assert report.fixes_applied[0].proof.went_green[0] == "test_shop.py::test_double"
    assert report.fixes_applied[0].proof.reached is True


def test_a_repair_that_loses_a_passing_test_is_taken_back(shop):
    before = shop.snapshot()

    report = heal(shop, swapping((("shop.py", "x * 3", "x * 2"), ("shop.py", "x / 2", "x / 4"))))

    assert shop.snapshot() == before
    assert objections(report) == ["it breaks test_shop.py::test_half, which passed before"]
    assert (report.final_status, report.stop_reason) == ("failed_unfixable", "no progress")


def test_a_slow_suite_is_run_whole_only_twice(shop, monkeypatch):
    monkeypatch.setattr(judge, "SLOW_SUITE_SECONDS", 0)
    counter = shop.root.parent / "runs"
    shop.write({"test_count.py": f"import shop\n\ndef test_count():\n    open({str(counter)!r}, 'a').write('x')\n"})

    report = heal(shop, swapping(*[("shop.py", "x * 3", f"x * {n}") for n in (5, 4, 2)]))

    assert report.healed
    assert counter.read_text() == "xx"


def test_the_whole_suite_has_the_last_word_on_a_slow_suite(shop, monkeypatch):
    monkeypatch.setattr(judge, "SLOW_SUITE_SECONDS", 0)
    harmful = (("shop.py", "x * 3", "x * 2"), ("shop.py", "x / 2", "x / 4"))

    report = heal(shop, swapping(harmful, ("shop.py", "x * 3", "2 * x")))

    assert report.healed
    assert shop.read("shop.py") == SHOP["shop.py"].replace("x * 2", "2 * x")


def test_a_guess_is_suggested_and_heal_apply_takes_it(shop):
    before = shop.snapshot()

    report = heal(shop, swapping(("shop.py", "x * 3", "x * 2"), confidence=Confidence.GUESS))

    assert shop.snapshot() == before
    assert (report.exit_status, report.suggestions_heal, report.fixes_applied) == (1, True, ())
    assert shop.heal("apply").status == 0
    assert shop.read("shop.py") == SHOP["shop.py"]
    assert shop.heal("apply").status == 2


def test_a_suggestion_is_not_applied_to_a_file_that_has_changed(shop):
    heal(shop, swapping(("shop.py", "x * 3", "x * 2"), confidence=Confidence.GUESS))
    shop.write({"shop.py": "# A note.\n" + shop.read("shop.py")})
    before = shop.snapshot()

    outcome = shop.heal("apply")

    assert (outcome.status, shop.snapshot()) == (1, before)
    assert "no longer fit" in outcome.output


@pytest.mark.parametrize(("second", "applied"), [("x * 2", True), ("x * 9", False)])
def test_a_likely_reading_that_leaves_tests_red_gives_way_or_is_only_suggested(shop, second, applied):
    shop.write({"shop.py": SHOP["shop.py"].replace("x * 2", "x $ 2")})
    readings = ("shop.py", "x $ 2", "x + 2"), ("shop.py", "x $ 2", second)

    report = heal(shop, swapping(*readings, confidence=Confidence.LIKELY, family="syntax"))

    assert ("x * 2" if applied else "x $ 2") in shop.read("shop.py")
    assert [each.summary for each in report.suggestions] == ([] if applied else ["Write x + 2"])
    if not applied:
        shop.heal("apply")
        assert "x + 2" in shop.read("shop.py")


def test_a_sure_repair_stays_although_another_failure_remains(shop):
    shop.write({"shop.py": shop.read("shop.py").replace("x / 2", "y / 2")})

    report = heal(shop, swapping(("shop.py", "y / 2", "x / 2")))

    assert "x / 2" in shop.read("shop.py")
    assert [error.error_type for error in report.remaining] == ["AssertionError"]
    assert not report.healed


def test_a_repair_that_causes_a_new_finding_is_taken_back(repo):
    repo.write({"a.py": "print(one)\n"})

    report = heal(repo, swapping(("a.py", "one", "two"), ("a.py", "one", "(")))

    assert repo.read("a.py") == "print(one)\n"
    assert [text.partition(":")[0] for text in objections(report)] == [
        "it causes F821 at a.py",
        "a.py would not compile",
    ]


def test_the_rounds_are_limited(repo):
    repo.write({"a.py": "print(one)\n"})

    report = heal(repo, swapping(("a.py", "one", "1")), max_rounds=0)

    assert (report.final_status, report.stop_reason) == ("failed_max_attempts", "max rounds")


def test_a_repairer_that_crashes_costs_only_its_own_proposals(repo):
    repo.write({"a.py": "print(one)\n"})

    report = heal(
        repo,
        Repairer("names.broken", "names", lambda *_: 1 / 0, tier=Tier.PRECONDITION),
        swapping(("a.py", "one", "1")),
    )

    assert report.healed
    assert "names.broken crashed" in report.notes[-1]


@pytest.mark.parametrize("settings", [{"forbidden_paths": ("a.py",)}, {"allowed_paths": ("src/",)}])
def test_the_judge_enforces_the_paths(repo, settings):
    repo.write({"a.py": "print(one)\n"})

    report = heal(repo, swapping(("a.py", "one", "1")), **settings)

    assert repo.read("a.py") == "print(one)\n"
    assert "a.py" in objections(report)[0]


def test_a_repair_outside_the_scope_answers_to_that_files_tests(shop):
    rates = {
        "rates.py": "RATE = 3\n",
        "test_rates.py": "import rates\n\ndef test_rate():\n    assert rates.RATE == 3\n",
    }
    shop.write({"shop.py": SHOP["shop.py"]})
    shop.commit(rates)
    shop.write({"shop.py": "from rates import RATE\n" + SHOP["shop.py"].replace("x * 2", "x * RATE")})

    report = heal(shop, swapping(("rates.py", "3", "2")))

    assert shop.read("rates.py") == "RATE = 3\n"
    assert "test_rates.py::test_rate" in objections(report)[0]


def test_the_one_lint_fix_that_breaks_a_test_is_dropped_and_the_rest_kept(repo):
    test = "import a\n\n\ndef test_a():\n    assert getattr(a, 'js' + 'on')\n"
    repo.commit({"ruff.toml": "lint.select = ['F']\n", "test_a.py": test})
    repo.write({"a.py": "import json\nimport os\n", "b.py": "import sys\n\nB = f'b'\n"})

    outcome = repo.heal("--skip", "logic")

    assert (repo.read("a.py"), repo.read("b.py")) == ("import json\n", "\nB = 'b'\n")
    assert "breaks test_a.py::test_a" in outcome.remaining[0]["tried"][0]["objection"]


def test_two_fixes_that_feed_each_other_leave_nothing_behind(repo):
    rules = """
        lint.select = ["I002", "TID251"]
        lint.isort.required-imports = ["import mock"]
        lint.flake8-tidy-imports.banned-api.mock.msg = "Use unittest.mock"
        """
    repo.commit({"ruff.toml": rules})
    repo.write({"a.py": "x = 1\n"})

    def propose(finding, context):
        if finding.code == "I002":
            yield Repair("Add", "Scripted.", Evidence(Basis.ONLY_FIT), (Edit("a.py", 0, 0, "import mock\n"),))
        else:
            yield Repair("Rewrite", "Scripted.", Evidence(Basis.ONLY_FIT), (Edit("a.py", 0, 0, "from unittest "),))

    report = heal(repo, Repairer("lint.scripted", "lint", propose))

    assert repo.read("a.py") == "x = 1\n"
    assert report.stop_reason == "repeated state"
