"""Running the project's code: which tests, in what environment, within what limits, and what is seen of it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import iniconfig
import psutil
import pytest

from heal_action.core.settings import Settings
from heal_action.execute import process
from heal_action.execute.interpreter import Interpreter

LIBRARY = {
    "lib/__init__.py": "",
    "lib/core.py": "def one():\n    return 1\n",
    "lib/wrap.py": "from .core import one\n",
    "lib/other.py": "TWO = 2\n",
    "tests/test_wrap.py": "from lib import wrap\n\ndef test_one():\n    assert wrap.one() == 1\n",
    "tests/test_other.py": "from lib.other import TWO\n\ndef test_two():\n    assert TWO == 2\n",
}


def passed(outcome):
    return sum(command["before"]["passed"] for command in outcome.report["commands"])


def test_a_deleted_module_fails_the_tests_that_import_it(repo):
    repo.commit(LIBRARY)
    repo.write({"lib/other.py": None})

    assert repo.heal("--no-healing").remaining[0]["path"] == "tests/test_other.py"


@pytest.mark.parametrize(
    "command",
    ["python -m pytest", "python -m pytest -p xdist -n 1", "python -m unittest", "sh -c 'python -m pytest test_a.py'"],
)
def test_a_failure_is_seen_as_a_debugger_would_see_it(repo, command):
    repo.write(
        {
            "a.py": "def share(total, people):\n    return total / people\n",
            "test_a.py": """
                import unittest
                import a

                class TestShare(unittest.TestCase):
                    def test_some(self):
                        self.assertEqual(a.share(4, 2), 2)

                    def test_none(self):
                        a.share(4, 0)
                """,
        }
    )

    outcome = repo.heal("--no-healing", "--run", command)

    found = [(error["error_type"], error["path"], error["line"]) for error in outcome.remaining]
    assert found == [("ZeroDivisionError", "a.py", 2)], outcome.output
    (error,) = outcome.remaining
    assert "people = 0" in error["traceback"]
    assert error["tests"][0].endswith("test_none")
    assert passed(outcome) == 1
    assert outcome.report["commands"][0]["before"]["peak_memory"] > 2**20


def test_a_broken_conftest_is_located(repo):
    repo.commit({"conftest.py": "X = 1 / 0\n", "test_a.py": "def test_a():\n    pass\n"})

    (error,) = repo.heal("--all", "--no-healing").remaining

    assert (error["error_type"], error["path"]) == ("ZeroDivisionError", "conftest.py")


def test_known_failing_tests_do_not_count(repo):
    tests = "def test_good():\n    pass\n\ndef test_bad():\n    assert False\n"
    repo.write({"test_a.py": tests, "heal.toml": "known-failing = ['test_a.py::test_bad']\n"})

    assert repo.heal().status == 0


def test_project_code_gets_no_token_no_probe_and_no_stdin(repo, monkeypatch):
    for name in ("GITHUB_TOKEN", "GITHUB_OUTPUT", "HEAL_MODEL_KEY", "GH_TOKEN"):
        monkeypatch.setenv(name, "x")
    test = """
        import os

        def test_environment():
            withheld = {"GITHUB_TOKEN", "GITHUB_OUTPUT", "HEAL_MODEL_KEY", "HEAL_PROBE", "PYTEST_PLUGINS", "PYTHONPATH"}
            assert not withheld & set(os.environ)
            assert os.environ["GH_TOKEN"] == "x"
            assert os.read(0, 1) == b""
        """
    repo.write({"test_a.py": test, "heal.toml": "pass-env = ['GH_TOKEN']\n"})

    outcome = repo.heal()

    assert (outcome.status, passed(outcome)) == (0, 1)


def test_the_environments_own_sitecustomize_still_runs(repo, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "site"))
    repo.write({"site/sitecustomize.py": "import os\nos.environ['SEEN'] = '1'\n"})

    assert repo.heal("--run", "python -c \"import os; os.environ['SEEN']\"").status == 0


def test_a_hang_is_stopped_and_located(repo):
    repo.write({"a.py": "import time\n\ntime.sleep(600)\n"})

    (error,) = repo.heal("--no-healing", "--timeout", "3", "--run", "python a.py").remaining

    assert (error["error_type"], error["path"], error["line"]) == ("Timeout", "a.py", 3)


def test_the_commit_hook_does_not_block_for_slow_tests(repo):
    repo.write({"heal.toml": "hook-time = 0.5\n", "test_a.py": "import time\n\ndef test_a():\n    time.sleep(600)\n"})
    repo.git("add", "-A")

    outcome = repo.heal("--hook", "commit")

    assert outcome.status == 0
    assert "did not run within the hook" in outcome.output


def test_a_same_size_edit_is_not_hidden_by_stale_bytecode(repo):
    repo.commit({"a.py": "X = 1\n"})
    moment = (repo.root / "a.py").stat().st_mtime_ns
    subprocess.run([sys.executable, "-c", "import a"], cwd=repo.root, check=True)
    (cached,) = (repo.root / "__pycache__").iterdir()
    repo.write({"a.py": "X = 2\n"})
    for file in (cached, repo.root / "a.py"):
        os.utime(file, ns=(moment, moment))

    assert repo.heal("--run", "python -c 'import a; assert a.X == 2'").status == 0


def test_the_whole_process_group_is_killed(tmp_path):
    done = process.run(["sh", "-c", "sleep 600 & echo $!; wait"], tmp_path, os.environ, process.Limits(1))

    assert done.killed == "time"
    deadline = time.monotonic() + 10
    while is_alive(int(done.stdout)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_alive(int(done.stdout))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_memory_and_output_are_limited(tmp_path):
    code = "import time; print('start' + 'x' * 10**6 + 'end', flush=True); kept = b'x' * 2**28; time.sleep(600)"

    done = process.run([sys.executable, "-c", code], tmp_path, os.environ, process.Limits(60, 2**27, 1000))

    assert done.killed == "memory"
    assert (done.stdout[:5], done.stdout[-4:], len(done.stdout) < 1100) == (b"start", b"end\n", True)


def environment(folder):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin" / "python").symlink_to(sys.executable)
    return str(folder / "bin" / "python")


def test_the_interpreter_is_found_in_order(repo, tmp_path, monkeypatch):
    def chosen(**settings):
        return Interpreter(repo.root, Settings(**settings)).executable

    assert os.path.dirname(chosen()) == os.path.dirname(sys.executable)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    assert environment(tmp_path / "conda") == chosen()
    repo.write({"poetry.lock": "", "../tools/poetry": f"#!/bin/sh\necho {tmp_path / 'poetry'}\n"})
    (tmp_path / "tools" / "poetry").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=os.pathsep)
    assert environment(tmp_path / "poetry") == chosen()
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", "uv-env")
    assert environment(repo.root / "uv-env") == chosen()
    assert environment(repo.root / ".venv") == chosen()
    assert environment(tmp_path / "named") == chosen(python=str(tmp_path / "named"))


def test_with_no_interpreter_it_says_so(repo, programs, monkeypatch):
    monkeypatch.setenv("PATH", str(programs))
    repo.write({"test_a.py": "import absent\n\ndef test_a():\n    assert absent\n"})

    outcome = repo.heal()

    assert outcome.status == 0
    assert "Python was not found" in outcome.output


def test_commands_get_the_git_settings_of_the_environment(repo, monkeypatch):
    repo.write({"a.py": "x = 1\n"})
    assert repo.heal("--run", "git config shop.mirror").status == 1

    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "shop.mirror")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "here")

    assert repo.heal("--run", "git config shop.mirror").status == 0


def test_a_flood_of_captured_output_costs_no_memory_and_a_test_still_reads_its_own(repo):
    test = """
        def test_reads(capfd):
            print("é" * 1_000_000)
            assert len(capfd.readouterr().out) == 1_000_001

        def test_floods():
            for _ in range(100_000):
                print("é" * 499)
        """
    repo.write({"test_a.py": test})

    output, _ = repo.start_heal("--format", "json").communicate()

    run = json.loads(output)["commands"][0]["before"]
    assert run["passed"] == 2
    assert run["peak_memory"] < 100 * 2**20


@pytest.mark.works_ahead
def test_a_pytest_that_was_started_early_sees_the_repair_of_a_module_that_pytest_imports(repo, monkeypatch):
    """iniconfig is such a module. The project's own must be read as it stands when the run begins."""
    source = Path(iniconfig.__file__).parent
    repo.commit({f"src/iniconfig/{file.name}": file.read_bytes() for file in source.glob("*.py")})
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "src"))
    slip = repo.read("src/iniconfig/__init__.py") + "\n\ndef double(number):\n    return numbre * 2\n"
    test = "import time\nimport iniconfig\n\ndef test_it():\n    time.sleep(0.7)\n    assert iniconfig.double(2) == 4\n"
    repo.write({"src/iniconfig/__init__.py": slip, "test_a.py": test})

    outcome = repo.heal("--run", "python -m pytest")

    assert outcome.report["healed"], outcome.output
    assert outcome.report["fixes_applied"][0]["proof"]["went_green"] == ["test_a.py::test_it"]
