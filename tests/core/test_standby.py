"""pytest is started before the run that needs it, unless that could load other code than a fresh start would."""

import pytest

SAYS_HOW_IT_STARTED = """
    import sys

    from shop import total

    def test_total():
        with open("starts.log", "a") as log:
            print("early" if "_heal_probe.standby" in sys.modules else "fresh", file=log)
        assert total([1, 2]) == 3
    """


@pytest.mark.works_ahead
@pytest.mark.parametrize(
    ("beside", "start"),
    [("pytest.ini", "early"), ("json.md", "early"), ("difflib.py", "fresh"), ("bdb/a.txt", "fresh")],
)
def test_only_a_module_that_hides_one_of_pytests_costs_the_early_start(repo, beside, start):
    repo.commit({beside: "", ".gitignore": "*.log\n", "test_shop.py": SAYS_HOW_IT_STARTED})
    repo.write({"shop.py": "def total(prices):\n    return sum(pirces)\n"})

    outcome = repo.heal("--run", "python -m pytest -q")

    assert "heal: Healed" in outcome.output
    assert repo.read("starts.log").split()[-1] == start
