"""Which tests a change makes run, in what order, and what the hook's time limit keeps."""

import shutil
import sys

import pytest

from heal_action.execute.selection.outline import outline

SHOP = """
    import functools

    RATE = 2
    _table = {}

    def price():
        return 1

    def stock():
        return 5

    def load():
        with open("rate.txt") as file:
            return int(file.read())

    def compute():
        return 7

    @functools.cache
    def cached():
        return compute()

    def build():
        return 8

    def remembered():
        if "key" not in _table:
            _table["key"] = build()
        return _table["key"]

    def fetch():
        return 4

    class Catalogue:
        _size = None

        def size(self):
            if self._size is None:
                self._size = fetch()
            return self._size

    catalogue = Catalogue()

    def connect():
        return 9

    def greet():
        return "hello"
    """
PYTEST = {
    "shop.py": SHOP,
    "rate.txt": "3",
    "README.md": "A shop.\n",
    "cli.py": "import shop\nprint(shop.greet())\n",
    "conftest.py": "import pytest, shop\n\n@pytest.fixture(scope='session')\ndef db():\n    return shop.connect()\n",
    # Each first user passes whatever the value is.
    "test_first.py": """
        import shop

        def test_warm(db):
            assert shop.cached() and shop.remembered() and shop.catalogue.size() and db

        def test_price():
            assert shop.price() == 1

        def test_price_again():
            assert shop.price() > 0
        """,
    "test_second.py": """
        import subprocess, sys
        import shop

        def test_constant():
            assert shop.RATE == 2

        def test_data():
            assert shop.load() == 3

        def test_cached():
            assert shop.cached() == 7

        def test_remembered():
            assert shop.remembered() == 8 and shop.catalogue.size() == 4

        def test_fixture(db):
            assert db == 9

        def test_process():
            assert subprocess.check_output([sys.executable, "cli.py"]).strip() == b"hello"
        """,
}
UNITTEST = {
    "shop.py": SHOP,
    "tests.py": """
        import unittest
        import shop

        class Connected(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.db = shop.connect()

            def test_any(self):
                self.assertTrue(self.db)

            def test_value(self):
                self.assertEqual(self.db, 9)

        class Prices(unittest.TestCase):
            def test_one(self):
                self.assertEqual(shop.price(), 1)

            def test_positive(self):
                self.assertGreater(shop.price(), 0)
        """,
}
SLOW = "import time\n\ndef test_slow():\n    time.sleep(600)\n"


def check(repo, *arguments):
    """The tests that ran, and the names of those that failed."""
    outcome = repo.heal("--no-healing", *arguments)
    run = outcome.report["commands"][0]["before"]
    failed = {test.replace("::", ".").split(".")[-1] for error in outcome.remaining for test in error["tests"]}
    return run["passed"] + run["failed"], failed


def edit(repo, path, old, new):
    repo.git("checkout", ".")
    # Python trusts its bytecode for a file that was restored within the same second.
    shutil.rmtree(repo.root / "__pycache__", ignore_errors=True)
    assert old in repo.read(path)
    repo.write({path: repo.read(path).replace(old, new)})


def test_the_map_misses_no_indirect_failure(repo):
    repo.commit(PYTEST)
    assert check(repo, "--all") == (9, set())
    faults = [
        ("shop.py", "return 1", "return 2", "test_price"),
        ("shop.py", "return 4", "return 6", "test_remembered"),
        ("shop.py", "RATE = 2", "RATE = 3", "test_constant"),
        ("rate.txt", "3", "4", "test_data"),
        ("shop.py", "return 7", "return 6", "test_cached"),
        ("shop.py", "return 8", "return 6", "test_remembered"),
        ("shop.py", "return 9", "return 6", "test_fixture"),
        ("shop.py", "hello", "bye", "test_process"),
    ]
    counts = []
    for path, old, new, test in faults:
        edit(repo, path, old, new)
        count, failed = check(repo)
        counts.append(count)
        assert failed == {test}
    assert counts[0] == 3  # Its two tests, and the one that starts a process.


@pytest.mark.parametrize("options", ["", "-p xdist -n 2"])
def test_only_what_a_change_can_affect_runs_on_any_branch(repo, options):
    tests = PYTEST["test_second.py"].partition("        def test_process")[0]
    repo.commit({**PYTEST, "test_second.py": tests, "pytest.ini": f"[pytest]\naddopts = {options}\n"})
    repo.write({"README.md": "Words.\n"})
    assert "8 of 8 tests; there is no map" in repo.heal().output

    edit(repo, "README.md", "shop", "store")
    assert check(repo) == (0, set())
    edit(repo, "shop.py", "RATE = 2", "RATE = 1 + 1")
    assert check(repo) == (8, set())
    edit(repo, "shop.py", "    return 1", "    return one()\n\ndef one():\n    return 1")
    assert "2 of 8 tests; 6 passed before" in repo.heal().output


def test_a_result_kept_on_an_object_counts_only_for_its_readers(repo):
    again = "import shop\n\ndef test_new_object():\n    assert shop.Catalogue().size()\n"
    repo.commit({**PYTEST, "test_third.py": again, "Dockerfile": "FROM python\n"})
    assert check(repo, "--all") == (10, set())
    edit(repo, "shop.py", "return 4", "return 6")
    repo.write({"Dockerfile": "FROM python:3\n"})
    assert check(repo) == (4, {"test_remembered"})  # Three that ask for the size, and the one that starts a process.


def test_what_describes_the_package_runs_only_the_tests_that_read_it(repo):
    versioned = "import shop\n\ndef test_version():\n    assert shop.__version__ == '1'\n"
    project = "[project]\nversion = '1'\n[tool.pytest.ini_options]\nxfail_strict = true\n"
    tests = {"test_shop.py": versioned + "\ndef test_price():\n    assert shop.price()\n", "pyproject.toml": project}
    tests |= {"uv.lock": "version = 1\n", "scripts/build.py": "print(1)\n"}
    repo.commit({**tests, "shop.py": "__version__ = '1'\n\ndef price():\n    return 1\n"})
    assert check(repo, "--all") == (2, set())

    edit(repo, "shop.py", "'1'", "'2'")
    repo.write({"pyproject.toml": project.replace("'1'", "'2'"), "uv.lock": "", "scripts/release.py": "print(2)\n"})
    assert check(repo) == (1, {"test_version"})
    edit(repo, "pyproject.toml", "true", "false")
    assert "2 of 2 tests; pyproject.toml changed" in repo.heal().output


def test_unittest_is_selected_too(repo):
    repo.commit(UNITTEST)
    check(repo, "--all")

    edit(repo, "shop.py", "return 1", "return 2")
    assert check(repo) == (2, {"test_one"})
    edit(repo, "shop.py", "return 9", "return 6")
    assert check(repo)[1] == {"test_value"}


def test_a_full_run_audits_the_map(repo, tmp_path):
    test = f"import os\n\ndef test_outside():\n    assert not os.path.exists({str(tmp_path / 'flag')!r})\n"
    repo.commit({"test_a.py": test})
    check(repo, "--all")
    (tmp_path / "flag").touch()

    assert "test selection would have missed it" in repo.heal("--all", "--no-healing").output
    (tmp_path / "flag").unlink()
    check(repo, "--all")
    repo.write({"README.md": "Words.\n"})
    assert check(repo) == (1, set())


def test_the_probe_fails_no_test_at_the_recursion_limit(repo):
    test = """
        def leaf():
            return 1

        def down(depth, last):
            return last() if depth == 0 else down(depth - 1, last)

        def room(depth=0):
            try:
                return room(depth + 1)
            except RecursionError:
                return depth

        def test_deep():
            import sys
            previous = sys.gettrace(), sys.getprofile()
            depth = room()
            sys.settrace(previous[0])
            sys.setprofile(previous[1])
            assert down(depth - 1, leaf) == 1
        """
    repo.write({"test_a.py": test})

    assert check(repo) == (1, set())


def test_a_failure_ends_the_hook_early_and_its_repair_stands(repo):
    shop, test = (
        "def total(amount):\n    return amount\n",
        "import shop\n\ndef test_total():\n    assert shop.total(1)\n",
    )
    repo.commit({"heal.toml": "hook-time = 12\n", "shop.py": shop, "test_shop.py": test, "test_a.py": SLOW})
    repo.write({"shop.py": shop.replace("return amount", "return amuont")})
    repo.git("add", "-A")

    outcome = repo.heal("--hook", "commit")

    assert outcome.report["commands"][0]["before"]["seconds"] < 10
    assert (outcome.remaining, repo.read("shop.py")) == ([], shop)
    assert outcome.report["fixes_applied"][0]["proof"]["level"] == "tests"
    assert "1 of 2 tests did not run" in outcome.output


def test_what_the_hook_did_not_get_to_goes_first_next_time(repo):
    repo.write({"heal.toml": "hook-time = 4\n", "test_a.py": SLOW, "test_b.py": "def test_b():\n    pass\n"})
    repo.git("add", "-A")

    assert "2 of 2 tests did not run" in repo.heal("--hook", "commit").output
    assert "1 of 2 tests did not run" in repo.heal("--hook", "commit").output


@pytest.mark.parametrize(
    ("code", "keeps"),
    [
        ("@cached_property\ndef f(self):\n    return g()", True),
        ("def f():\n    global x\n    x = g()", True),
        ("def f(self):\n    if self.x is None:\n        self.x = g()", True),
        ("def f(self, k):\n    try:\n        return self.x[k]\n    except KeyError:\n        self.x[k] = g()", True),
        ("def f(k, seen={}):\n    return seen.setdefault(k, g())", True),
        ("def f():\n    return g()\nh = lru_cache()(f)", True),
        ("def f(self):\n    if self.at > 3:\n        self.at += 1", False),
        ("def f(a):\n    found = []\n    if a:\n        found.append(a)", False),
        ("@never_cache\ndef f():\n    return g()", False),
    ],
)
def test_functions_that_keep_a_result_are_told_apart(code, keeps):
    assert bool(outline(code.encode()).caching) is keeps


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="sys.monitoring costs too little to matter")
def test_tracing_stops_once_a_change_affects_most_of_the_suite(repo):
    test = """
        import sys, time, shop

        def test_price():
            time.sleep(1.1)
            with open(".git/traced", "w") as file:
                file.write(str(bool(sys.gettrace() or sys.getprofile())))
            assert shop.price()

        def test_other():
            assert shop.stock()
        """
    shop = "def price():\n    return {}\n\ndef stock():\n    return {}\n"
    repo.commit({"shop.py": shop.format(1, 1), "test_shop.py": test})
    repo.write({"shop.py": shop.format(2, 1)})
    assert repo.heal("--skip", "lint").status == 0 and repo.read(".git/traced") == "True"

    repo.write({"shop.py": shop.format(3, 1)})
    assert repo.heal("--skip", "lint").status == 0 and repo.read(".git/traced") == "False"

    repo.write({"shop.py": shop.format(3, 0)})
    assert "test_other" in repo.heal("--no-healing").output
