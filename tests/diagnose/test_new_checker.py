"""A checker is one file in `diagnose/checkers`, which nothing else names."""

import sys

import pytest

from heal_action.core.errors import HealError
from heal_action.core.settings import Engine, Scope, Settings
from heal_action.diagnose import checkers
from heal_action.engine import run

ADAPTER = r"""
import re

from heal_action.core.records import Finding, Severity
from heal_action.diagnose.checkers import Check, SampleFault, Tool


def _findings(output):
    for path, line in re.findall(r"(?m)^(.+):(\d+)$", output):
        yield Finding("todo", "T1", "unfinished work", Severity.MEDIUM, "lint", path, int(line))


def _run(session, sources):
    for source in sources:
        yield from _findings(session.run_tool([*TOOL.command(session), source.path, "-"], stdin=source.data).output)


TOOL = Tool(
    name="todo",
    is_set_up=lambda project: (project.root / ".todo").is_file(),
    read_command=lambda session, invocation: _findings(invocation.output),
    sample=SampleFault("unfinished work", "lint", "T1", "# TODO\n", {".todo": ""}),
)
CHECK = Check("todo", ("lint",), _run, tool=TOOL)
"""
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
