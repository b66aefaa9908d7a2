"""A failing `--run` command that is a checker is read as that checker's findings."""

import pytest


@pytest.mark.parametrize(
    "command", ["black --check -q .", "ruff format --check .", "python -m ruff format --diff a.py"]
)
def test_a_formatter_s_complaint_is_repaired(repo, command):
    repo.commit({"a.py": "x=1\n"})
    assert repo.heal("fix", "--run", command).status == 0
    assert repo.read("a.py") == "x = 1\n"


def test_mypy_s_text_output_gives_the_same_facts_as_its_json(repo):
    repo.commit({"pyproject.toml": "[dependency-groups]\ndev = ['mypy']\n", "a.py": "import jsonschema\n"})
    outcome = repo.heal("fix", "--run", "mypy --cache-dir=/dev/null a.py")
    assert "mypy needs the stubs in types-jsonschema" in outcome.output
