"""How mutants are run: under each runner, within the limits, and never on disk."""

import pytest
from test_mutation_operators import suite, version

from heal_action.search import mutant_runner

ADD = "def add(a, b):\n    return a «-→+» b"
TEST_ADD = "from app import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"


def heal(repo, code, files, *flags, run="python -m pytest -q"):
    repo.commit()
    repo.write({"app.py": version(code, 1), **files})
    return repo.heal("fix", "--only", "logic", "--apply-suggestions", "--run", run, *flags)


def repairs(repo, code, files, *flags, **named):
    outcome = heal(repo, code, files, *flags, **named)
    assert repo.read("app.py") == version(code, 2), outcome.output


def test_under_xdist(repo):
    repairs(repo, ADD, {"test_app.py": TEST_ADD}, run="python -m pytest -p xdist.plugin -n 1")


def test_without_fork(repo, monkeypatch):
    monkeypatch.setattr(mutant_runner, "STARTS", ("cold",))
    repairs(repo, ADD, {"test_app.py": suite("add(2, 3) == 5")}, run="python -m unittest")


def test_when_conftest_cannot_be_imported(repo):
    code = "def split(total, size):\n    return divmod(«size, total→total, size»)\n\nNONE = split(0, 4)"
    repairs(repo, code, {"conftest.py": "import app\n", "test_app.py": "def test_nothing():\n    assert 1\n"})


def test_when_a_test_needs_the_one_before_it(repo):
    tests = """
        from app import add

        numbers = []

        def test_prepare():
            numbers.extend([2, 3])

        def test_add():
            assert add(*numbers) == 5
    """
    repairs(repo, ADD, {"test_app.py": tests})


def test_when_the_tests_start_a_subprocess(repo):
    started = "__import__('subprocess').check_output(['python', '-c', 'import app; print(app.add(2, 3))']) == b'5\\n'"
    repairs(repo, ADD, {"test_app.py": suite(started)}, run="python -m unittest")


def test_a_known_failure_need_not_be_repaired(repo):
    files = {"test_app.py": suite("add(2, 3) == 5", "False"), "heal.toml": 'known-failing = ["*test_1"]\n'}
    repairs(repo, ADD, files, run="python -m unittest")


def test_mutants_that_hang_or_exit_are_passed_over(repo):
    code = """
    import os

    def steps(n):
        if n == 99:
            os._exit(0)
        count = 0
        while n != 0:
            n -= 2
            count «=→+=» 5
        return count
    """
    repairs(repo, code, {"test_app.py": suite("steps(4) == 10", "steps(6) == 15")}, run="python -m unittest")


def test_a_mutant_that_exhausts_memory_is_passed_over(repo):
    code = """
    def steps(n):
        if n == 99:
            hoard = []
            while True:
                hoard.append(b"x" * 2**22)
                __import__("time").sleep(0.001)
        return n «+→*» 3
    """
    files = {"test_app.py": suite("steps(4) == 12", "steps(5) == 15"), "heal.toml": "max-memory = 150\n"}
    repairs(repo, code, files, run="python -m unittest")


def test_the_fault_itself_may_hang(repo):
    code = "def steps(n):\n    while n > 0:\n        n «+=→-=» 2\n    return n"
    repairs(repo, code, {"test_app.py": suite("steps(4) == 0")}, "--timeout", "3", run="python -m unittest")


def test_no_mutant_reaches_the_disk_and_fixtures_are_torn_down(repo, tmp_path):
    log = tmp_path / "log"
    tests = f"""
        import pathlib
        import pytest
        from app import add

        @pytest.fixture(scope="session", autouse=True)
        def record():
            with open({str(log)!r}, "a") as file:
                print("up", pathlib.Path("app.py").read_text().split("return")[1].strip(), file=file)
            yield
            with open({str(log)!r}, "a") as file:
                print("down", file=file)

        def test_add():
            assert add(2, 3) == 1000

        def test_again():
            assert add(2, 4) == 1000
    """
    heal(repo, ADD, {"test_app.py": tests})
    lines = log.read_text().splitlines()
    assert len(lines) > 10
    assert lines == ["up a - b", "down"] * (len(lines) // 2)


@pytest.mark.parametrize(("seconds", "says"), [("0", "Most suspicious lines"), ("0.001", "ran out of time")])
def test_keeps_to_the_search_time(repo, seconds, says):
    files = {"test_app.py": suite("add(2, 3) == 5")}
    outcome = heal(repo, ADD, files, "--search-time", seconds, run="python -m unittest")
    assert repo.read("app.py") == version(ADD, 1)
    assert says in outcome.output


def test_a_script_is_never_searched(repo):
    repo.commit({"app.py": version(ADD, 1), "test_app.py": suite("open('runs', 'a').write('x') and add(2, 3) == 5")})
    outcome = repo.heal("run", "--only", "logic", "--apply-suggestions", "--", "python", "-m", "unittest")
    assert (outcome.status, repo.read("runs")) == (1, "x")


def test_a_command_that_is_no_test_runner_still_gets_a_revert(repo):
    code = "def tidy(text):\n«    text = text.strip()\n→»    return text.upper()"
    repo.commit({"app.py": version(code, 1), "check.py": "import app\n\nassert app.tidy(' a') == 'A'\n"})
    repo.write({"app.py": version(code, 2), "extra.py": "WORK = 1\n"})
    outcome = repo.heal("fix", "--only", "logic", "--apply-suggestions", "--run", "python check.py")
    assert repo.read("app.py") == version(code, 1), outcome.output


def test_passing_tests_clear_the_lines_that_they_share(repo):
    code = "def name(n):\n    n = abs(n)\n    if n:\n        return 'some'\n    return 'none'"
    files = {"test_app.py": suite("name(1) == 'some'", "name(-1) == 'some'", "name(0) == 'zero'")}
    outcome = heal(repo, code, files, run="python -m unittest")
    assert "Most suspicious lines:\n      app.py:5  return 'none'" in outcome.output


def test_a_test_that_passes_by_chance_gets_no_mutant(repo, tmp_path):
    counter = tmp_path / "runs"
    counter.touch()
    count = f"(open({str(counter)!r}, 'a').write('x'), len(open({str(counter)!r}).read()))[1]"
    outcome = heal(repo, ADD, {"test_app.py": suite(f"add(2, 3) and {count} % 4 == 0")}, run="python -m unittest")
    assert repo.read("app.py") == version(ADD, 1)
    assert "do not fail in the same way each time" in outcome.output


def test_a_runner_gets_to_clear_up_what_it_made(repo, tmp_path):
    runner = f"""
        import os
        import unittest

        os.mkdir({str(tmp_path / "database")!r})
        try:
            unittest.main("test_app")
        finally:
            os.rmdir({str(tmp_path / "database")!r})
    """
    repairs(repo, ADD, {"test_app.py": suite("add(2, 3) == 5"), "manage.py": runner}, run="python manage.py")
