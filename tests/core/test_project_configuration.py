"""What heal reads from a project's configuration files."""

import subprocess
import sys

import pytest

from heal_action.core.settings import Scope
from heal_action.project import config_files, declared_checks
from heal_action.project.project import Project
from heal_action.project.requires_python import oldest_in_classifiers, oldest_python

HOOKS = """
    repos:
      - repo: https://github.com/astral-sh/ruff-pre-commit
        hooks:
          - &lint {id: "ruff", args: [--select, F]}
          - {<<: *lint, id: ruff-check}
          # - id: ruff-format
      - repo: local
        hooks: [{id: types, entry: python -m mypy, args: [--strict]}]
"""
WORKFLOW = ".github/workflows/ci.yml"


def project_with(repo, files):
    repo.commit(files)
    return Project(repo.root, Scope())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (config_files.parse_toml, '[on]\r\npython = "3.10%é"\r\n'),
        (config_files.parse_ini, "[on]\r\npython = 3.10%é\r\n"),
        (config_files.parse_yaml, "on:\r\n  python: 3.10%é\r\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, parse, text, encoding):
    def read(file):
        return parse(config_files.read_text(file), file.name)

    file = tmp_path / "settings"
    assert config_files.read_toml(file) == {}
    file.write_bytes(text.encode(encoding))
    assert read(file) == {"on": {"python": "3.10%é"}}
    file.write_bytes("[on".encode(encoding))
    with pytest.raises(config_files.MalformedError, match=r"^settings is not valid .* Correct it"):
        read(file)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyproject.toml": '[project]\nrequires-python = "< 4, >= 3.10"\n'}, (3, 10)),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~2.7 || ^3.6"\n'}, (2, 7)),
        ({"setup.cfg": "[options]\npython_requires = >=3.8, !=3.0.*\n"}, (3, 8)),
        ({"setup.py": "setup(python_requires='~=3.9', install_requires=['a>=1.0'])\n"}, (3, 9)),
        ({"pyproject.toml": '[project]\nrequires-python = "<3.12"\n'}, None),
    ],
)
def test_the_oldest_python(repo, files, expected):
    assert oldest_python(project_with(repo, files)) == expected


def test_classifiers_are_read_apart(repo):
    project = project_with(repo, {"setup.py": "setup(classifiers=['Programming Language :: Python :: 3.9'])\n"})
    assert (oldest_python(project), oldest_in_classifiers(project)) == (None, (3, 9))


def test_hooks(repo):
    project = project_with(repo, {declared_checks.PRE_COMMIT: HOOKS})
    hooks = declared_checks.hooks(project, "ruff", "ruff-check", "ruff-format")
    assert [(hook.id, hook.args) for hook in hooks] == [("ruff", ("--select", "F")), ("ruff-check", ("--select", "F"))]
    assert declared_checks.commands(project, "mypy") == ["python -m mypy --strict"]
    assert declared_checks.uses(project, "pylint", "ruff")
    assert not declared_checks.uses(project, "pylint", "my")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (WORKFLOW, "jobs:\n  a:\n    steps:\n      - run: |\n          ls\n          uv run ruff format\n", True),
        (WORKFLOW, "jobs:\n  a:\n    steps:\n      - {name: ruff format, run: ruff check}\n", False),
        (WORKFLOW, "jobs: [ruff format", False),
        ("tox.ini", "[testenv]\ncommands =\n    ruff format --check\n", True),
        ("noxfile.py", "def lint(session):\n    session.run('ruff', 'format', *session.posargs)\n", True),
        ("Makefile", "lint:\n\truff format\n", True),
        ("justfile", "lint:\n    ruff check  # ruff format\n", False),
    ],
)
def test_commands(repo, name, text, expected):
    assert declared_checks.runs(project_with(repo, {name: text}), "ruff", "format") is expected


@pytest.mark.parametrize(("trigger", "expected"), [("{schedule: [{cron: '0 0 * * *'}]}", True), ("push # cron", False)])
def test_a_schedule(repo, trigger, expected):
    assert declared_checks.has_scheduled_workflow(project_with(repo, {WORKFLOW: f"on: {trigger}\n"})) is expected


def test_yaml_is_not_parsed_for_a_tool_that_it_does_not_name(repo):
    repo.commit({declared_checks.PRE_COMMIT: HOOKS})
    code = (
        "import pathlib, sys; from heal_action.core.settings import Scope;"
        "from heal_action.project import declared_checks, project;"
        "sys.exit(declared_checks.uses(project.Project(pathlib.Path.cwd(), Scope()), 'black') or 'yaml' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=repo.root, check=True)
