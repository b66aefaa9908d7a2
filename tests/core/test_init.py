"""`heal init`: the hook, the step in an existing job, and the written workflow."""

import tomllib

import pytest
import yaml

from heal_action.core.errors import HealError
from heal_action.core.settings import Scope
from heal_action.project.project import Project
from heal_action.setup import hook, step, workflows
from heal_action.setup.detection import origin

SOURCE = origin("some/heal@v1")
CI = ".github/workflows/ci.yml"
HOOKS = ".pre-commit-config.yaml"
PROJECT = "[project]\nname = 'a'\n"
JOB = """\
on: [push, pull_request]  # Both.
permissions: {contents: read, id-token: write}
jobs:
   test:
      runs-on: ${{ matrix.os }}
      strategy:
         matrix:
            os: [windows-latest, ubuntu-latest]
            python: ["3.9", "3.12"]
      steps:
      - &checkout
        uses: actions/checkout@v7
      - {uses: actions/setup-python@v6, with: {python-version: "${{ matrix.python }}"}}
      - run: |
            pip install -e '.[yaml]'
            pytest
            # Part of the script.

   # About the next job.
   other:
      steps: [*checkout]
"""


def saved(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return Project(root, Scope())


def only_gained_lines(before, file):
    after = iter(file.read_bytes().decode().splitlines(keepends=True))
    return all(line in after for line in before.splitlines(keepends=True))


@pytest.mark.parametrize("text", [JOB, "\ufeff" + JOB.replace("\n", "\r\n")])
def test_the_step_is_added_once_and_every_line_stays(tmp_path, text):
    for _ in range(2):
        step.add(saved(tmp_path, {} if (tmp_path / CI).exists() else {CI: text}), tmp_path, SOURCE)

    data = (tmp_path / CI).read_bytes()
    job = yaml.safe_load(data)["jobs"]["test"]
    assert only_gained_lines(text, tmp_path / CI) and data.count(b"\r") in (0, data.count(b"\n"))
    assert data.index(b"some/heal") < data.index(b"# About")
    assert [each.get("uses") for each in job["steps"][2:]] == [None, "some/heal@v1"]
    assert job["steps"][3]["if"] == (
        "${{ !cancelled() && github.event_name == 'pull_request'"
        " && matrix.os == 'ubuntu-latest' && matrix.python == '3.12' }}"
    )
    assert job["permissions"] == {"contents": "read", "id-token": "write", "pull-requests": "write"}
    assert job["strategy"]["fail-fast"] is False


@pytest.mark.parametrize("given", ["{}", "{pull-requests: read}", "\n         contents: read # Mine."])
def test_the_permissions_of_the_job_are_extended(tmp_path, given):
    text = JOB.replace("      strategy:", f"      permissions: {given}\n      strategy:")
    step.add(saved(tmp_path, {CI: text}), tmp_path, SOURCE)
    job = yaml.safe_load((tmp_path / CI).read_text())["jobs"]["test"]
    assert job["permissions"] == {"contents": "read", "pull-requests": "write"}


@pytest.mark.parametrize(
    ("text", "source", "message"),
    [
        (JOB, None, "--source"),
        (JOB.replace(", pull_request", ""), SOURCE, "does not run on"),
        (JOB.replace("  pytest", "  tox"), SOURCE, "through tox"),
        (JOB.replace("steps:\n", "steps: &all\n").replace("[*checkout]", "*all"), SOURCE, "by hand"),
    ],
)
def test_a_job_that_cannot_take_the_step_is_left_alone(tmp_path, text, source, message):
    with pytest.raises(HealError, match=message):
        step.add(saved(tmp_path, {CI: text, "tox.ini": "[testenv]\ncommands = pytest\n"}), tmp_path, source)
    assert (tmp_path / CI).read_text() == text


def test_without_a_terminal_the_step_is_only_offered(repo):
    repo.commit({CI: JOB})
    assert "heal init --step" in repo.heal("init").output
    assert repo.read(CI) == JOB
    assert repo.heal("init", "--step", "--source", "some/heal@v1").status == 0
    assert "some/heal@v1" in repo.read(CI)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffrepos:  # Mine.\r\n# id: heal\r\n-   repo: meta\r\n\r\n# Next.\r\nfail_fast: true\r\n",
        "ci: {skip: [a]}\n'repos':\n\n    - {repo: meta}  # Mine.\n",
        "---\ndefault_install_hook_types:\n- pre-push\nrepos:\n- repo: meta\n",
    ],
)
def test_the_hook_goes_last_and_covers_merges(tmp_path, text):
    saved(tmp_path, {HOOKS: text})

    hook.add(tmp_path, SOURCE)

    after = yaml.safe_load((tmp_path / HOOKS).read_bytes())
    assert [repo["repo"] for repo in after["repos"]] == ["meta", "https://github.com/some/heal"]
    assert after["default_install_hook_types"][-2:] == ["pre-commit", "pre-merge-commit"]
    assert only_gained_lines(text.removeprefix("\ufeff").partition("\n")[2], tmp_path / HOOKS)


@pytest.mark.parametrize(
    ("files", "python", "command"),
    [
        ({"pyproject.toml": PROJECT + "requires-python = '>=3.13'"}, "3.13", "-e . pytest"),
        ({"pyproject.toml": PROJECT + "requires-python = '>=3.9,<3.11'"}, "3.10", "-e . pytest"),
        (
            {"pyproject.toml": PROJECT + "optional-dependencies = {yaml = [], b = []}", CI: JOB},
            "3.12",
            "'.[yaml]' pytest",
        ),
        ({"pyproject.toml": PROJECT + "[dependency-groups]\ntest = ['pytest']"}, "3.11", "-e . --group test"),
        ({"pyproject.toml": "[tool.poetry.group.test.dependencies]\npytest = '*'"}, "3.11", "install --with test"),
        ({"requirements.txt": "", "requirements-dev.txt": "pytest", ".python-version": "3.10\r\n"}, "3.10", "-dev.txt"),
        ({"tox.ini": "[testenv]\ndeps =\n py311: a<2\n py39: b\n pytest\ncommands = pytest"}, "3.11", "'a<2' pytest"),
        (
            {
                "pyproject.toml": "[dependency-groups]\nqa = ['pytest']\n[tool.uv.workspace]\nmembers = []",
                "uv.lock": "",
            },
            "3.11",
            "uv sync --frozen --all-packages --group qa",
        ),
    ],
)
def test_the_workflow_follows_the_project(tmp_path, files, python, command):
    list(workflows.add(saved(tmp_path, files), tmp_path, "pull-request", SOURCE, force=False))
    steps = yaml.safe_load((tmp_path / ".github/workflows/heal.yml").read_text())["jobs"]["heal"]["steps"]
    assert steps[1]["with"]["python-version"] == python
    assert steps[2]["run"].endswith(f"{command}\n")


def test_the_workflows_of_a_project_in_a_folder(repo):
    repo.commit({"api/pyproject.toml": PROJECT})

    outcome = repo.heal("init", "--workflow", "pull-request", "--workflow", "forks", cwd="api")

    assert "cannot run yet" in outcome.output
    for name in ("heal.yml", "heal-forks.yml"):
        steps = yaml.safe_load(repo.read(f".github/workflows/{name}"))["jobs"]["heal"]["steps"]
        assert steps[2]["working-directory"] == steps[3]["with"]["working-directory"] == "api"


def test_a_django_site_keeps_the_selection_of_its_tests(repo):
    repo.commit({"manage.py": "from django.core.management import execute_from_command_line\n", "shop/tests.py": ""})

    assert "python manage.py test" in repo.heal("init").output
    assert "run" not in tomllib.loads(repo.read("heal.toml"))
