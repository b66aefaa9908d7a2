import sys

FLAKE8 = "[flake8]\nmax-line-length = 30\nexclude =\n    old,\n    build\n"
PYLINT = "[MESSAGES CONTROL]\ndisable = all\nenable = unused-import,dangerous-default-value,line-too-long\n"
LONG = f"text = '{'a' * 30}'\n"


def remaining(outcome):
    return [(error["source"], error["error_type"], error["line"]) for error in outcome.remaining]


def test_flake8_goes_by_the_project_s_settings_and_ignores_old_findings(repo):
    repo.commit({".flake8": FLAKE8, "a.py": LONG})
    repo.write({"a.py": f"{LONG}l = 1\n", "old/b.py": LONG})
    outcome = repo.heal("fix", "--no-run")
    assert (outcome.status, remaining(outcome)) == (1, [("flake8", "E741", 2)])


def test_ruff_s_fix_repairs_what_flake8_found(repo):
    repo.commit({"setup.cfg": FLAKE8})
    repo.write({"a.py": "import os\nimport sys\n\nprint(sys.argv)\n"})
    assert repo.heal("fix", "--no-run").status == 0
    assert repo.read("a.py") == "import sys\n\nprint(sys.argv)\n"


def test_three_linters_report_each_fault_once(repo):
    old = "def old(a=[]):\n    return a\n"
    pylint = f"{PYLINT}[FORMAT]\nmax-line-length = 30\n"
    repo.commit({".flake8": FLAKE8, ".pylintrc": pylint, "ruff.toml": "lint.select = ['F']\n", "a.py": old})
    repo.write({"a.py": f"import os\n{LONG}\n\n{old}\n\ndef new(a={{}}):\n    return a\n"})
    outcome = repo.heal("fix", "--no-healing")
    assert remaining(outcome) == [("ruff", "F401", 1), ("flake8", "E501", 2), ("pylint", "W0102", 9)]


def test_no_run_keeps_the_linters_from_running_project_code(repo):
    hook = "[MAIN]\ninit-hook = open('ran', 'w')\n"
    plugins = f"{FLAKE8}[flake8:local-plugins]\nextension = X = plugin:check\npaths = .\n"
    repo.commit({".pylintrc": hook, ".flake8": plugins, "plugin.py": "open('ran', 'w')\n"})
    repo.write({"a.py": "a = 1\n"})
    outcome = repo.heal("fix", "--no-run")
    assert not (repo.root / "ran").exists()
    assert sum("--no-run" in note for note in outcome.report["notes"]) == 2


def test_a_linter_that_is_not_installed_is_reported(repo, tmp_path):
    (tmp_path / "python").symlink_to(sys.executable)
    repo.commit({".flake8": FLAKE8})
    repo.write({"a.py": LONG})
    outcome = repo.heal("fix", "--no-run", "--python", tmp_path / "python")
    assert outcome.status == 0
    assert "flake8 is set up but not installed" in outcome.output
