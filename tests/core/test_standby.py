"""pytest is started before the run that needs it, unless that could load other code than a fresh start would."""

import sys

import pytest

pytestmark = pytest.mark.works_ahead

SAYS_HOW_IT_STARTED = """
    import sys

    from shop import total

    def test_total():
        with open("starts.log", "a") as log:
            print("early" if "_heal_probe.standby" in sys.modules else "fresh", file=log)
        assert total([1, 2]) == 3
    """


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


SHOP = {".gitignore": "*.log\n.venv\n", "test_shop.py": SAYS_HOW_IT_STARTED}
RIGHT, WRONG = (f"def total(prices):\n    return {function}(prices)\n" for function in ("sum", "max"))


def wrapped_environment(repo, **scripts):
    """Its programs are shell scripts, in which `$PYTHON` is the real one."""
    for name, line in {"python": 'exec $PYTHON "$@"', "pytest": 'exec $PYTHON -m pytest "$@"', **scripts}.items():
        repo.write({f".venv/bin/{name}": f"#!/bin/sh\nPYTHON={sys.executable}\n{line}\n"})
        (repo.root / ".venv" / "bin" / name).chmod(0o755)


@pytest.mark.parametrize("run", [(), ("--run", "python -m pytest -k total"), ("--run", "pytest -k total")])
def test_the_first_run_starts_early_and_gets_its_arguments(repo, run):
    repo.commit({**SHOP, "conftest.py": "", "test_other.py": f"def test_other():\n    assert {not run}\n"})
    repo.write({"shop.py": RIGHT})

    outcome = repo.heal("--python", sys.executable, *run)

    assert "heal: Healthy" in outcome.output
    assert repo.read("starts.log") == "early\n"


def test_a_python_that_does_not_load_the_probe_still_runs_the_tests_once(repo):
    repo.commit(SHOP)
    repo.write({"shop.py": WRONG})
    wrapped_environment(repo, python='exec $PYTHON -E "$@"')

    outcome = repo.heal("--no-healing", "--run", "python -m pytest")

    assert outcome.status == 1
    assert repo.read("starts.log") == "fresh\n"


@pytest.mark.parametrize(
    ("wrapper", "start"),
    [
        ('exec $PYTHON -m pytest -k total "$@"', "early"),
        ('exec $PYTHON -m pytest "$@" -k total', "fresh"),
        ('$PYTHON -c pass && exec $PYTHON -m pytest -k total "$@"', "fresh"),
    ],
)
def test_a_wrapper_around_pytest_keeps_its_own_arguments(repo, wrapper, start):
    repo.commit({**SHOP, "test_other.py": "def test_other():\n    assert False\n"})
    repo.write({"shop.py": RIGHT})
    wrapped_environment(repo, pytest=wrapper)

    outcome = repo.heal("--run", "pytest -q")

    assert "heal: Healthy" in outcome.output
    assert repo.read("starts.log") == f"{start}\n"


@pytest.mark.parametrize("flags", [("--no-run",), ("--jobs", "1")])
def test_nothing_starts_early_without_runs_or_with_one_job(repo, flags):
    repo.commit(SHOP)
    repo.write({"shop.py": RIGHT})
    wrapped_environment(repo, python='echo "$@" >> arguments.log; exec $PYTHON "$@"')

    assert repo.heal(*flags).status == 0
    assert "--version" not in repo.read("arguments.log")


def test_a_wrong_guess_runs_no_test(repo):
    declared = "[tox]\n[testenv]\nsetenv = SHOP=1\ncommands = pytest\n"
    repo.commit({**SHOP, "tox.ini": declared, "conftest.py": "import os\n\nassert os.environ['SHOP']\n"})
    repo.write({"shop.py": RIGHT})

    outcome = repo.heal("--python", sys.executable)

    assert "heal: Healthy" in outcome.output
    assert repo.read("starts.log") == "early\n"
