"""Which suites run and how, and what is said when they cannot."""

import socket
import subprocess
import sys

import pytest

from heal_action.core.settings import Settings
from heal_action.diagnose.suites.discovered import only_runs_django_tests
from heal_action.execute import environment, find_python, interpreter

CASE = "import unittest\n\nclass A(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(1, 2)\n"
WRAPPER = "import sys\nfrom django.core.management import execute_from_command_line\n"


def workflow(*commands, job=""):
    steps = "".join(f"    - run: {command}\n" for command in commands)
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n{job}    steps:\n{steps}"}


def causes(outcome):
    return " ".join(check["detail"] for check in outcome.report["checks"] if not check["ran"])


def test_the_declared_suite_runs_once_with_its_folder_and_variables_and_leaves_no_report(repo):
    line = "cd api && MODE=test pytest -x -m 'not slow' --junitxml=out.xml checks"
    tests = """
        import os
        import pytest

        def test_mode():
            assert (os.environ["MODE"], os.path.basename(os.getcwd())) == ("test", "api")

        @pytest.mark.slow
        def test_slow():
            assert False
        """
    settings = "[pytest]\naddopts = --junitxml=other.xml -p no:legacypath\n"
    repo.commit({"api/checks/test_a.py": tests, "api/pytest.ini": settings, **workflow(line, f"{line}/ -v")})

    outcome = repo.heal("--all", "--no-healing")

    assert (outcome.status, [each["before"]["passed"] for each in outcome.report["commands"]]) == (0, [1])
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\npython_files = check_*.py\n", "check_a.py": "def test_a():\n    assert False\n"},
        {"tests.py": CASE},
        {"spec/a_spec.py": CASE, **workflow("python -m unittest discover -s spec -p '*_spec.py'")},
    ],
)
def test_the_runners_own_rules_find_the_tests(repo, files):
    repo.write(files)

    assert "test_a" in repo.heal("--no-healing").remaining[0]["tests"][0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"pytest.ini": "[pytest]\npython_functions = check\n"}, "no tests were collected"),
        ({"pytest.ini": "[pytest]\naddopts = --absent\n"}, "lacks a plugin"),
        ({"requirements.txt": "absent\n", "conftest.py": "import absent\n"}, "absent is not installed"),
        ({"pyproject.toml": "[project]\nrequires-python = '>=3.99'\n", "new.py": "later syntax\n"}, "needs 3.99"),
    ],
)
def test_tests_that_cannot_start_are_not_checked(repo, files, cause):
    repo.commit({"test_a.py": "def test_a():\n    pass\n", **files})

    outcome = repo.heal("--all")

    assert (outcome.status, outcome.report["verdict"]) == (0, "not checked")
    assert cause in causes(outcome)


def test_a_missing_service_excuses_only_the_tests_that_need_it(repo):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        tests = f"import socket\n\ndef test_db():\n    socket.create_connection({unused.getsockname()})\n"
        services = "    services:\n      postgres:\n        image: postgres\n"
        repo.write({"test_a.py": f"{tests}\ndef test_sum():\n    assert 1 == 2\n", **workflow("pytest", job=services)})

        outcome = repo.heal("--no-healing")

    assert [error["tests"] for error in outcome.remaining] == [["test_a.py::test_sum"]]
    assert "postgres" in causes(outcome)


def test_a_bare_python_judges_no_import(repo, tmp_path, programs, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bare' / 'bin'}:{programs}")
    repo.write({"requirements.txt": "beautifulsoup4\n", "test_a.py": f"import bs4\n{CASE}\nassert bs4\n"})

    outcome = repo.heal()

    assert (outcome.status, outcome.remaining) == (0, [])
    assert "none of the project's packages" in causes(outcome)


def test_the_active_environment_beats_conda_under_pre_commit(repo, tmp_path, monkeypatch):
    for name in ("hook", "active", "conda"):
        (tmp_path / name / "bin").mkdir(parents=True)
        (tmp_path / name / "bin" / "python").symlink_to(sys.executable)
    (tmp_path / "active" / "pyvenv.cfg").touch()
    for module in (environment, find_python):
        monkeypatch.setattr(module, "hook_environment", lambda: tmp_path / "hook")
    monkeypatch.setenv("PATH", ":".join(str(tmp_path / name / "bin") for name in ("hook", "active", "conda")))
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "hook"))
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))

    assert interpreter.Interpreter(repo.root, Settings()).executable == str(tmp_path / "active" / "bin" / "python")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (WRAPPER + "execute_from_command_line(sys.argv[:1] + ['test'])", True),
        ("import django\ndjango.setup()\nexit(DiscoverRunner().run_tests(['tests']))", True),
        (WRAPPER + "execute_from_command_line(sys.argv)", False),
        (WRAPPER + "execute_from_command_line(['', 'flush'])\nexecute_from_command_line(['', 'test'])", False),
        (WRAPPER + "os.system('deploy')\nexecute_from_command_line(['', 'test'])", False),
    ],
)
def test_a_wrapper_counts_only_if_it_does_nothing_else(text, expected):
    assert only_runs_django_tests(text) is expected
