"""The settings file, `heal init` and `heal validate`."""

import re
import tomllib

import pytest
import yaml

from heal_action.core.settings import NOT_FROM_FILE, Settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max-round = 3", "unknown key `max-round`. The nearest valid key is `max-rounds`"),
        ("max_time = 3", "nearest valid key is `max-time`"),
        ("skip = ['lnt']", "unknown value `lnt` in `skip`. The nearest valid value is `lint`"),
        ("deliver = 'coment'", "nearest valid value is `comment`"),
        ("scripts.a = {path = 'a', idempotant = true}", "nearest valid key is `idempotent`"),
        ("engines.mypi.enabled = false", "nearest valid key is `mypy`"),
        ("max-rounds = 'ten'", "bad value in `max-rounds`"),
        ("max-time = -1", "bad value in `max-time`"),
        ("model = 'openai:x'", "`model` cannot be set in a file"),
        ("run = 'a && b'", "never given to a shell"),
        ('run = ["echo \'a"]', "cannot be split"),
        ("redact = ['(']", "bad regular expression"),
        ("report = '../out.json'", "must lie in the working tree"),
        ("run = ", "not valid TOML"),
    ],
)
@pytest.mark.parametrize("command", ["validate", "fix"])
def test_a_bad_setting_names_its_file_key_and_fix(repo, command, text, message):
    repo.write({"pyproject.toml": f"[tool.heal]\n{text}\n"})

    outcome = repo.heal(command)

    assert outcome.status == 2
    assert outcome.output.startswith("heal: pyproject.toml")
    assert message in outcome.output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_editors_save_them_and_flags_win(repo, encoding):
    repo.write({"heal.toml": "# Für alle\r\nrun = 'false'\r\n".encode(encoding)})

    assert repo.heal("--no-healing").status == 1
    assert repo.heal("--run", "true").status == 0


def test_a_later_init_that_adds_something_leaves_the_settings_without_a_word(repo):
    repo.write({"heal.toml": "max-rounds = 3\n"})

    outcome = repo.heal("init", "--hook")

    assert (outcome.status, repo.read("heal.toml")) == (0, "max-rounds = 3\n")
    assert "--force" not in outcome.output


def test_init_keeps_the_rest_of_pyproject_and_needs_force_to_replace(repo):
    repo.write({"pyproject.toml": b"[project]\r\nname='a'  # Mine.\r\n", "manage.py": "import django\n"})

    assert "python manage.py test" in repo.heal("init").output
    assert repo.heal("init").status == 2
    assert repo.heal("init", "--force").status == 0
    expected = "[project]\nname='a'  # Mine.\n\n[tool.heal]\nrun = [\"python manage.py test\"]\n"
    assert repo.read("pyproject.toml") == expected.replace("\n", "\r\n")


def test_the_full_configuration_is_valid_and_lists_the_settings(repo):
    repo.write({"tests/test_a.py": "import pytest\n", "jobs/nightly.py": ""})

    assert "python -m pytest" in repo.heal("init", "--full", "--output", "full.toml").output

    text = re.sub(r"^# (?=[\w-]+ = )(?!python)", "", repo.read("full.toml"), flags=re.MULTILINE)
    repo.write({"full.toml": text})
    assert repo.heal("validate", "full.toml").output == "heal: full.toml is valid.\n"
    for_one_run = {"python", "junit", "skip", "dry-run", "no-healing", "format", "verbose", *NOT_FROM_FILE}
    assert set(tomllib.loads(text)) == set(Settings.__struct_encode_fields__) - for_one_run


@pytest.mark.parametrize(
    "existing",
    [
        None,
        "repos: []\n",
        "repos:\n# Mine.\n-   repo: meta\n    hooks: []\nfail_fast: true\n",
        "repos:\n    - repo: meta\n",
    ],
)
def test_init_adds_the_hook_once(repo, existing):
    repo.write({".pre-commit-config.yaml": existing} if existing else {})
    before = yaml.safe_load(existing or "repos: []")

    for _ in range(2):
        assert repo.heal("init", "--hook").status == 0

    after = yaml.safe_load(repo.read(".pre-commit-config.yaml"))
    assert after["repos"].pop()["hooks"][0]["id"] == "heal"
    assert after.pop("default_install_hook_types") == ["pre-commit", "pre-merge-commit"]
    assert after == before


def test_init_writes_workflows_that_install_the_project(repo):
    repo.write({"pyproject.toml": "[project]\nname = 'a'\noptional-dependencies.test = []\n"})

    repo.heal("init", "--workflow", "pull-request", "--workflow", "forks", "--workflow", "nightly")

    workflows = {file.name: yaml.safe_load(file.read_text()) for file in (repo.root / ".github/workflows").iterdir()}
    assert set(workflows) == {"heal.yml", "heal-forks.yml", "heal-publish.yml", "heal-nightly.yml"}
    assert workflows["heal.yml"]["jobs"]["heal"]["steps"][2]["run"] == "python -m pip install -e '.[test]' pytest\n"
