"""A check that passed on the same files, tools and environment is not run again. Any other is."""

import os
import socket
import time

import pytest

from heal_action.execute.cache import results

pytestmark = pytest.mark.works_ahead

RUN = ("--run", "python -m pytest -q")
SHOP = "def total(prices):\n    return sum(prices)\n"
TEST = """
    import os
    import pathlib
    import subprocess

    import shop

    def test_total():
        with open({counter!r}, "a") as counter:
            counter.write("x")
        assert shop.total([1, 2]) == 3
        {more}
    """


class Shop:
    def __init__(self, repo, outside):
        self.repo, self.outside, self.counter = repo, outside, outside / "counter"

    def begin(self, more="", files=None):
        test = TEST.format(counter=str(self.counter), more=more)
        self.repo.commit({"shop.py": SHOP, "test_shop.py": test, ".gitignore": "local*\n", **(files or {})})
        self.repo.write({"shop.py": SHOP + "\n\nRATE = 2\n"})

    def ran_tests(self, *arguments):
        before = self.counter.read_text() if self.counter.exists() else ""
        self.last = self.repo.heal(*arguments)
        return self.counter.exists() and self.counter.read_text() != before


@pytest.fixture
def shop(repo, tmp_path, packages):
    """With an environment of its own, since this project's links to a folder in which other work goes on."""
    packages.borrow_pytest()
    (tmp_path / "outside").mkdir()
    return Shop(repo, tmp_path / "outside")


def cached(outcome):
    return {check["name"] for check in outcome.report["checks"] if check["cached"]}


@pytest.mark.parametrize("how", [(), RUN], ids=["found", "given"])
def test_a_commit_after_heal_runs_nothing_again_and_says_so(shop, how):
    shop.begin("subprocess.run(['true'], check=True)")
    assert shop.ran_tests(*how, "--report", "report.json")
    (shop.repo.root / "report.json").unlink()
    shop.repo.git("add", "-A")
    os.utime(shop.repo.root / "test_shop.py")

    assert not shop.ran_tests(*how, "--hook", "commit")

    assert shop.last.report["verdict"] == "healthy"
    assert cached(shop.last) == {"bug rules", "tests"}
    assert "Not run again, having passed on the same files: bug rules and tests." in shop.last.output
    assert shop.ran_tests(*how, "--no-cache")
    assert not cached(shop.last)
    assert shop.ran_tests(*how, "--all")


def test_the_run_that_proved_a_repair_serves_the_commit(shop):
    shop.begin()
    shop.repo.write({"shop.py": "def total(prices):\n    return sum(pricse) + 0\n"})
    assert shop.repo.heal(*RUN).report["healed"]
    shop.repo.git("add", "-A")

    assert not shop.ran_tests(*RUN, "--hook", "commit")
    assert shop.last.status == 0


def test_every_kind_of_change_is_noticed(shop, monkeypatch):
    library, data, program = (shop.outside / name for name in ("library", "data.txt", "program"))
    library.mkdir()
    (library / "rates.py").write_text("RATE = 1\n")
    data.write_text("1")
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(library))
    more = f"pathlib.Path({str(data)!r}).read_text(); subprocess.run([{str(program)!r}])"
    shop.begin(more, {"data.csv": "1", "hidden.txt": "1"})
    shop.repo.git("update-index", "--assume-unchanged", "hidden.txt")
    changes = {
        "a tracked file": lambda: shop.repo.write({"data.csv": "2"}),
        "an untracked file": lambda: shop.repo.write({"new.txt": ""}),
        "an ignored file": lambda: shop.repo.write({"local/settings.txt": ""}),
        "a file that git does not compare": lambda: shop.repo.write({"hidden.txt": "2"}),
        "a file outside that a test read": lambda: data.write_text("2"),
        "a program that a test started": lambda: program.write_text("#!/bin/sh\ntrue\n"),
        "a package that is linked in": lambda: (library / "rates.py").write_text("RATE = 2\n"),
        "a variable": lambda: monkeypatch.setenv("REGION", "north"),
        "the time": lambda: monkeypatch.setattr(results, "MAX_AGE_SECONDS", 0),
    }
    assert shop.ran_tests(*RUN)

    for what, change in changes.items():
        assert not shop.ran_tests(*RUN), what
        change()
        assert shop.ran_tests(*RUN), what


def test_an_installed_package_is_noticed(shop, packages):
    shop.begin()
    packages.publish("rates", "1.0")
    assert shop.ran_tests(*RUN)
    assert not shop.ran_tests(*RUN)

    packages.uv("pip", "install", "rates")

    assert shop.ran_tests(*RUN)


def test_a_failure_on_the_same_files_ends_the_trust_in_a_pass(shop):
    flag = shop.outside / "flag"
    shop.begin(f"assert not os.path.exists({str(flag)!r})")
    assert shop.repo.heal(*RUN).status == 0
    flag.touch()
    assert shop.repo.heal(*RUN, "--no-cache", "--no-healing").status == 1

    assert shop.repo.heal(*RUN, "--no-healing").status == 1


def test_tests_that_ask_a_server_always_run(shop):
    with socket.create_server(("127.0.0.1", 0)) as server:
        shop.begin(f"import socket; socket.create_connection({server.getsockname()!r}).close()")

        assert shop.ran_tests(*RUN)
        assert shop.ran_tests(*RUN)


def test_tests_that_load_a_database_driver_written_in_c_always_run(shop):
    shop.begin("import psycopg2", {"psycopg2.py": ""})

    assert shop.ran_tests(*RUN)
    assert shop.ran_tests(*RUN)


def test_a_command_that_heal_cannot_see_into_always_runs(shop):
    shop.begin()
    command = ("--run", f"sh -c 'echo >> {shop.counter}'")

    assert shop.ran_tests(*command)
    assert shop.ran_tests(*command)


def test_a_file_that_is_edited_during_the_run_leaves_no_result(shop):
    edit = "time.sleep(0.02); p = pathlib.Path('data.csv'); p.write_text(p.read_text())"
    shop.begin(f"import time; {edit}", {"data.csv": "1"})

    assert shop.ran_tests(*RUN)
    assert shop.ran_tests(*RUN)


def test_a_checker_runs_again_once_its_program_or_its_settings_above_the_project_change(repo, tmp_path, packages):
    repo.commit({"mypy.ini": "[mypy]\n", "shop.py": SHOP})
    repo.write({"shop.py": SHOP + "\n\nRATE = 2\n"})
    folder = packages.venv / "bin"
    (folder / "mypy").write_text("#!/bin/sh\n")
    (folder / "mypy").chmod(0o755)

    def heal():
        return repo.heal("--no-run", "--no-healing", "--python", folder / "python")

    assert not cached(heal())
    assert "mypy" in cached(heal())
    (tmp_path / "mypy.ini").write_text("")
    assert not cached(heal())
    time.sleep(0.02)
    (folder / "mypy").write_text("#!/bin/sh\necho 'shop.py:5: error: no  [misc]'; exit 1\n")
    assert "mypy" not in cached(heal())


def test_a_repair_is_judged_by_the_tests_that_passed_in_an_earlier_run(shop):
    shop.begin(files={"ruff.toml": "lint.select = ['F401']\n"})
    shop.repo.write(
        {"shop.py": "import os\n" + SHOP, "test_os.py": "def test_os():\n    from shop import os  # noqa\n"}
    )
    assert shop.repo.heal(*RUN, "--no-healing").status == 1

    outcome = shop.repo.heal(*RUN)

    assert not outcome.fixes
    assert "import os" in shop.repo.read("shop.py")


def test_an_edit_that_keeps_the_size_and_time_of_a_file_is_not_hidden_by_its_bytecode(shop):
    shop.begin()
    assert shop.repo.heal(*RUN).status == 0
    before = (file := shop.repo.root / "shop.py").stat()
    file.write_text(file.read_text().replace("sum", "max"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert shop.repo.heal(*RUN, "--no-healing").status == 1
