"""Projects on the oldest and the newest Python. `.ci/run` installs those; without them these tests are skipped."""

from pathlib import Path

import pytest

PYTHONS = sorted((Path(__file__).parents[2] / ".tools").glob("python3.*/bin/python"))
pytestmark = pytest.mark.parametrize("python", PYTHONS, ids=lambda path: path.parts[-3])

GOOD = {
    "a.py": "import math\n\n\ndef root(x):\n    return math.sqrt(x)\n",
    "b.py": "def shout(words):\n    return words.strip().upper()\n",
    "c.py": "def sign(x):\n    if x < 0:\n        return -1\n    return 1\n",
    "d.py": "def cheap(prices, limit):\n    return [price for price in prices if price <= limit]\n",
    "test_all.py": """
        import a, b, c, d

        def test_a():
            assert a.root(4) == 2

        def test_b():
            assert b.shout("x") == "X"

        def test_c():
            assert c.sign(-2) == -1

        def test_d():
            assert d.cheap([1, 2, 3], 2) == [1, 2]
        """,
}


def test_typos_are_repaired(repo, python):
    repo.write(GOOD)
    good = repo.snapshot()
    typos = {"a.py": ("import math\n\n\n", ""), "b.py": ("strip", "stirp"), "c.py": ("0:", "0")}
    repo.commit(dict.fromkeys(typos))
    repo.write({path: GOOD[path].replace(*typo) for path, typo in typos.items()})

    outcome = repo.heal("--python", python)

    assert (outcome.status, repo.snapshot()) == (0, good), outcome.output
    assert [fix["proof"]["reached"] for fix in outcome.report["fixes_applied"]] == [True] * 3


def test_a_wrong_operator_is_found(repo, python):
    repo.write(GOOD | {"d.py": GOOD["d.py"].replace("<=", "<")})

    outcome = repo.heal("--python", python, "--apply-suggestions")

    assert (outcome.status, repo.read("d.py")) == (0, GOOD["d.py"]), outcome.output


def test_the_projects_python_decides_what_is_built_in(repo, python):
    repo.write({"a.py": "LIMITS = frozendict(a=1)\n"})

    assert repo.heal("--python", python, "--no-run", "--no-healing").status == int("3.9" in python.parts[-3])


def test_the_projects_python_decides_what_is_valid(repo, python):
    newer = "def first[T](items: list[T]) -> T:\n    return items[0]\n"
    repo.write({"a.py": newer})

    outcome = repo.heal("--python", python, "--no-run")

    assert (outcome.status, repo.read("a.py")) == (int("3.9" in python.parts[-3]), newer), outcome.output
