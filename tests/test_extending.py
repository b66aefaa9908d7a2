"""A checker or a repairer is one file, which nothing else names. Both come from the manual."""

import re
import sys
from pathlib import Path

import pytest

from heal_action.core.errors import HealError
from heal_action.core.settings import Engine, Scope, Settings
from heal_action.diagnose import checkers
from heal_action.engine import run
from heal_action.repair import names

REPAIRER, ADAPTER = re.findall(
    r"(?s)```python\n(.*?)```", (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
)
PROGRAM = """#!/bin/sh
[ "$1" = --version ] && echo "todo 1.2" && exit
grep -n TODO "${2:-$1}" | sed "s|:.*||; s|^|$1:|"
exit 1
"""


@pytest.fixture(autouse=True)
def todo_checker(isolated_environment, tmp_path, monkeypatch):
    folder = tmp_path / "todo"
    folder.mkdir()
    (folder / "todo.py").write_text(ADAPTER)
    (folder / "todo").write_text(PROGRAM)
    (folder / "todo").chmod(0o755)
    monkeypatch.setattr(checkers, "__path__", [*checkers.__path__, str(folder)])
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    yield
    sys.modules.pop(f"{checkers.__name__}.todo", None)


def remaining(outcome):
    return [(error["source"], error["path"], error["line"]) for error in outcome.remaining]


def test_it_runs_where_it_is_set_up_and_only_new_findings_count(repo):
    repo.commit({"a.py": "# TODO\n"})
    repo.write({"a.py": "# TODO\nx = 1  # TODO\n"})
    assert remaining(repo.heal("fix", "--no-run")) == []
    repo.write({".todo": ""})
    assert remaining(repo.heal("fix", "--no-run")) == [("todo", "a.py", 2)]


def test_it_reads_the_user_s_own_command(repo):
    repo.commit({"a.py": "# TODO\n"})
    assert remaining(repo.heal("fix", "--no-healing", "--run", "todo a.py")) == [("todo", "a.py", 1)]


def test_heal_check_lists_it_and_tries_its_sample_fault(repo):
    repo.commit({".todo": "", "heal.toml": "only = ['lint']\nno-run = true\n"})
    outcome = repo.heal("check")
    assert outcome.status == 0, outcome.output
    assert "1.2 at" in outcome.output
    assert "saw unfinished work" in outcome.output


def test_its_name_is_an_engine(repo):
    repo.write({".todo": "", "a.py": "# TODO\n"})

    def errors(engines):
        return run.heal(Scope(), Settings(no_run=True, engines=engines), repo.root).report.errors_classified

    assert errors({"todo": Engine(enabled=True)})
    assert not errors({"todo": Engine(enabled=False)})
    with pytest.raises(HealError, match="nearest valid key is `todo`"):
        errors({"todos": Engine()})


def test_a_repairer_is_found_in_its_family_s_folder(repo, tmp_path, monkeypatch):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/xrange.py").write_text(REPAIRER)
    monkeypatch.setattr(names, "__path__", [str(tmp_path / "more")])
    repo.write({"a.py": "print(list(xrange(3)))\n"})
    report = run.heal(Scope(), Settings(no_run=True, only=("names",)), repo.root).report
    assert [repair.repairer for repair in report.fixes_applied] == ["names.xrange"]
    assert (repo.root / "a.py").read_text() == "print(list(range(3)))\n"
