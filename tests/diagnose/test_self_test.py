import os
import sys

import pytest

from heal_action.core.errors import HealError
from heal_action.core.settings import Settings
from heal_action.setup.check import detectors

RUFF = {"ruff.toml": "lint.select = ['F']\n"}


@pytest.fixture
def python(tmp_path):
    """An interpreter with nothing installed, in a folder where tests put checkers of their own."""
    path = tmp_path / "bin" / "python"
    path.parent.mkdir()
    path.symlink_to(os.path.realpath(sys.executable))
    return path


def install(python, name, script):
    path = python.with_name(name)
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "{name} 9.9.9" && exit\n{script}\n')
    path.chmod(0o755)


def test_check_lists_the_tools_and_every_checker_sees_its_fault(repo):
    repo.commit({"a.py": "a = 1\n"})
    outcome = repo.heal("check")
    assert outcome.status == 0, outcome.output
    for text in ("git", "pytest", "saw a syntax error", "saw a lint error", "saw a type error", "saw a failing test"):
        assert text in outcome.output
    assert (repo.runs, repo.git("status", "--porcelain")) == ([], "")


def test_check_says_how_to_get_what_is_missing_and_catches_a_checker_that_reports_nothing(repo, python, monkeypatch):
    repo.commit({**RUFF, ".flake8": "[flake8]\n", "heal.toml": "no-run = true\n"})
    install(python, "ruff", "echo []")
    install(python, "mypy", "exit 0")
    monkeypatch.setenv("HEAL_MODEL", "anthropic:some-model")
    outcome = repo.heal("check", "--python", python)
    assert outcome.status == 1
    for text in (
        "pip install flake8",
        "The model needs a key",
        "missed a lint error",
        "missed a type error",
        "4 problems",
    ):
        assert text in outcome.output


def test_a_pass_is_remembered_until_a_tool_changes(repo, python, tmp_path):
    repo.commit(RUFF)
    settings, calls = Settings(python=str(python), no_run=True), tmp_path / "calls"
    install(python, "ruff", f'echo >> "{calls}"; exec "{os.path.dirname(sys.executable)}/ruff" "$@"')
    detectors.require(repo.root, settings)
    first = calls.read_text()
    detectors.require(repo.root, settings)
    assert calls.read_text() == first

    install(python, "ruff", "echo []")
    for _ in range(2):  # A failure is never remembered.
        with pytest.raises(HealError, match=r"ruff: missed a lint error .* Reinstall it"):
            detectors.require(repo.root, settings)


def test_a_test_runner_that_runs_nothing_is_caught(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--collect-only")
    with pytest.raises(HealError, match="missed a failing test"):
        detectors.require(repo.root, Settings())


def test_options_that_only_the_real_project_understands_raise_no_alarm(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--database=test")
    detectors.require(repo.root, Settings())
    assert (repo.root / ".git" / "heal" / "cache" / detectors.CACHE).exists()


def test_flake8_and_pylint_have_sample_faults_too(repo):
    repo.commit({".flake8": "[flake8]\n", ".pylintrc": "[MAIN]\n", "heal.toml": "only = ['lint']\n"})
    outcome = repo.heal("check")
    assert (outcome.status, outcome.output.count("saw a lint error")) == (0, 3), outcome.output
