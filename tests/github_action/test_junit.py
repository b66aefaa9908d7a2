"""`--junit`, with files that pytest wrote."""

import shutil
import subprocess
import sys

import pytest

from heal_action.core.errors import HealError
from heal_action.core.records import Command
from heal_action.core.settings import Scope
from heal_action.execute import junit
from heal_action.project.project import Project

from .world import GOOD, TYPO

TESTS = """
    import pytest
    import shop

    class TestShop:
        @pytest.mark.xdist_group("till")
        @pytest.mark.parametrize("name", ["a.b", "me@home"])
        def test_name(self, name):
            pass

    def test_total():
        assert shop.total([1, 2]) == 3

    @pytest.mark.skip
    def test_later():
        pass
"""
PYTEST = Command(("pytest",))


def record(folder, target, *flags):
    command = [sys.executable, "-B", "-m", "pytest", "--continue-on-collection-errors", f"--junitxml={target}", *flags]
    subprocess.run(command, cwd=folder, capture_output=True)
    return target


@pytest.mark.parametrize(
    "flags", [[], ["--tb=native", "-p", "xdist", "-n1", "--dist=loadgroup"]], ids=["plain", "xdist"]
)
def test_results_from_another_folder_get_this_projects_names(repo, tmp_path, flags):
    repo.commit({"shop.py": TYPO, "tests/test_shop.py": TESTS, "tests/test_broken.py": "import nowhere\n"})
    results = record(shutil.copytree(repo.root, tmp_path / "other job"), tmp_path / "junit.xml", *flags)

    run = junit.read(results, Project(repo.root, Scope()), PYTEST)

    assert not run.ok
    assert run.outcomes == {
        "tests/test_broken.py": "failed",
        "tests/test_shop.py::TestShop::test_name[a.b]": "passed",
        "tests/test_shop.py::TestShop::test_name[me@home]": "passed",
        "tests/test_shop.py::test_total": "failed",
        "tests/test_shop.py::test_later": "skipped",
    }
    typo = run.failures["tests/test_shop.py::test_total"]
    assert (typo.exception, typo.name, typo.place.path, typo.place.line) == ("NameError", "pricse", "shop.py", 7)
    assert run.failures["tests/test_broken.py"].name == "nowhere"


def test_a_sub_project_takes_its_own_tests_from_a_monorepos_file(repo, tmp_path):
    repo.commit({"api/tests/test_a.py": "", "web/tests/test_a.py": ""})
    cases = (
        '<testcase classname="api.tests.test_a" name="test_x"/><testcase classname="web.tests.test_a" name="test_y"/>'
    )
    (tmp_path / "junit.xml").write_text(f"<testsuite>{cases}</testsuite>")

    run = junit.read(tmp_path / "junit.xml", Project(repo.root / "api", Scope()), PYTEST)

    assert (run.ok, run.outcomes) == (True, {"tests/test_a.py::test_x": "passed"})


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "could not be read"), ("<testsuite", "cut short"), ("<testsuite/>", "holds no test")]
)
def test_a_bad_file_is_explained(repo, tmp_path, text, cause):
    if text:
        (tmp_path / "junit.xml").write_text(text)

    with pytest.raises(HealError, match=cause):
        junit.read(tmp_path / "junit.xml", Project(repo.root, Scope()), PYTEST)


def test_the_passing_tests_are_run_once_and_only_to_prove_the_repair(repo, tmp_path, monkeypatch):
    monkeypatch.setattr("heal_action.verify.judge.SLOW_SUITE_SECONDS", -1)
    counted = f"def test_slow():\n    with open({str(tmp_path / 'runs')!r}, 'a') as file:\n        file.write('x')\n"
    repo.commit({"shop.py": GOOD, "tests/test_shop.py": TESTS, "tests/test_slow.py": counted})
    repo.write({"shop.py": TYPO})
    results = record(repo.root, tmp_path / "junit.xml")
    (tmp_path / "runs").write_text("")

    outcome = repo.heal("--junit", results, "--python", sys.executable, "--run", "python -m pytest -p xdist -n1")

    assert (outcome.status, repo.read("shop.py")) == (0, GOOD)
    assert outcome.report["fixes_applied"][0]["proof"]["went_green"][0] == "tests/test_shop.py::test_total"
    assert (tmp_path / "runs").read_text() == "x"
