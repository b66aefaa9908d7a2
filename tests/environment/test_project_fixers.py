"""The project's hooks, lock tools and generators, each through the real tool."""

import os
import subprocess
import sys
import zipfile

import pytest

PROJECT = '[project]\nname = "shop"\nversion = "1.0"\nrequires-python = ">=3.10,<4"\n'
MONEY = {"money/pyproject.toml": PROJECT.replace("shop", "money")}
STRIP = """
    import pathlib, subprocess, sys

    for path in map(pathlib.Path, sys.argv[1:]):
        path.write_text(path.read_text().rstrip() + "\\n")
    subprocess.run(["git", "update-index", "--force-remove", "strip.py"])
"""


@pytest.fixture(autouse=True)
def offline(isolated_environment, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_PYTHON", sys.executable)


def run(repo, *command):
    return subprocess.run(command, cwd=repo.root).returncode


def poetry_folder(pytestconfig):
    """Installed once, and apart: in heal's own environment it would hide the stand-ins of other tests."""
    folder = pytestconfig.cache.mkdir("poetry")
    if not (folder / "bin" / "poetry").exists():
        variables = {"UV_OFFLINE": "0", "UV_TOOL_DIR": str(folder), "UV_TOOL_BIN_DIR": str(folder / "bin")}
        subprocess.run(["uv", "tool", "install", "--quiet", "poetry"], env=os.environ | variables, check=True)
    return folder / "bin"


def checked_by(command):
    steps = f"    steps:\n    - run: {command}\n"
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  check:\n    runs-on: ubuntu-latest\n{steps}"}


def hooks(*entries):
    lines = (f"  - {{id: {name}, name: {name}, language: system, {rest}}}\n" for name, rest in entries)
    return {".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n" + "".join(lines)}


def test_hooks_fix_or_report_and_never_reach_the_index(repo, tmp_path):
    mark = f"entry: touch {tmp_path}/ran"
    config = hooks(
        ("strip", "entry: python strip.py, files: txt$"),
        ("spell", "entry: sh -c 'echo teh is wrong; exit 1'"),
        ("absent", "entry: no-such-program"),
        ("no-commit-to-branch", mark),
        ("publish", f"{mark}, stages: [manual]"),
        ("again", "entry: heal fix"),
    )
    repo.commit({"strip.py": STRIP, **config})
    repo.write({"notes.txt": "Buy tea.  \n\n"})
    index = (repo.root / ".git" / "index").read_bytes()
    assert repo.heal("fix", "--hook", "commit", "notes.txt").status == 0
    assert repo.heal("fix", "--no-run").status == 0
    assert repo.read("notes.txt") == "Buy tea.  \n\n"
    done = repo.heal("fix")
    assert repo.read("notes.txt") == "Buy tea.\n" and done.fixes == ["lint.project-fixer"]
    assert done.status == 1 and len(done.remaining) == 1
    assert "teh is wrong" in done.output and "no-such-program" in done.output
    assert (repo.root / ".git" / "index").read_bytes() == index and not (tmp_path / "ran").exists()


def test_a_hook_that_cannot_be_set_up_is_not_checked(repo, tmp_path):
    repo.commit({".pre-commit-config.yaml": f"repos:\n- repo: {tmp_path}/gone\n  rev: v1\n  hooks:\n  - id: tidy\n"})
    repo.write({"notes.txt": "Buy tea.\n"})
    done = repo.heal("fix")
    assert done.status == 0 and "could not be set up" in done.output and "Healthy" not in done.output


@pytest.mark.parametrize(
    ("lock", "check", "dependency"),
    [
        ("uv lock", "uv lock --check", 'dependencies = ["money"]\n[tool.uv.sources]\nmoney = { path = "money" }\n'),
        ("poetry lock", "poetry check --lock", '[tool.poetry.group.dev.dependencies]\nmoney = { path = "money" }\n'),
    ],
    ids=["uv", "poetry"],
)
def test_a_stale_lock_is_refreshed(repo, monkeypatch, pytestconfig, lock, check, dependency):
    if lock.startswith("poetry"):
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{poetry_folder(pytestconfig)}")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.write({"pyproject.toml": PROJECT, **MONEY})
    assert run(repo, *lock.split()) == 0
    repo.commit(checked_by(check))
    repo.write({"pyproject.toml": PROJECT + dependency})
    done = repo.heal("fix")
    assert done.status == 0 and run(repo, *check.split()) == 0, done.output


@pytest.fixture
def wheels(tmp_path):

    folder = tmp_path / "wheels"
    folder.mkdir()
    for name, version in (("tea", "1"), ("tea", "2"), ("milk", "1")):
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            info = f"{name}-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return folder


@pytest.mark.parametrize("tool", ["pip-compile", "uv pip compile"])
def test_compiled_requirements_keep_their_pins(repo, monkeypatch, wheels, tool):
    for name, value in {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels, "UV_FIND_LINKS": wheels}.items():
        monkeypatch.setenv(name, str(value))
    command = f"{tool} requirements.in -o requirements.txt && git diff --exit-code"
    repo.commit({"requirements.in": "tea\n", "requirements.txt": "tea==1\n", **checked_by(command)})
    repo.write({"requirements.in": "tea\nmilk\n"})
    done = repo.heal("fix")
    entries = [line for line in repo.read("requirements.txt").splitlines() if line.partition("#")[0].strip()]
    assert done.status == 0 and entries == ["milk==1", "tea==1"], done.output


def test_this_machines_index_stays_out_of_the_lock(repo, monkeypatch, wheels):
    repo.write({"pyproject.toml": PROJECT})
    assert run(repo, "uv", "lock") == 0
    repo.commit(checked_by("uv lock --check"))
    repo.write({"pyproject.toml": PROJECT + 'dependencies = ["tea"]\n'})
    before = repo.snapshot()
    monkeypatch.setenv("UV_FIND_LINKS", str(wheels))
    done = repo.heal("fix")
    assert done.status == 0 and "This machine takes packages" in done.output and repo.snapshot() == before


MODEL = "from django.db import models\n\n\nclass Item(models.Model):\n    name = models.TextField()\n"


@pytest.mark.parametrize(
    ("model", "applied", "says"),
    [
        (MODEL + "    stock = models.IntegerField(default=0)\n", True, "makemigrations"),
        (MODEL.replace("TextField", "IntegerField"), False, "does more than add"),
        (MODEL + "    stock = models.IntegerField()\n", False, "non-nullable"),
    ],
    ids=["adds", "alters", "asks"],
)
def test_a_django_migration(repo, tmp_path, model, applied, says):
    database = tmp_path / "real.sqlite3"
    repo.write({
        "manage.py": "import os\n\nfrom django.core.management import execute_from_command_line\n\n"
        'os.environ["DJANGO_SETTINGS_MODULE"] = "settings"\nexecute_from_command_line()\n',
        "settings.py": 'INSTALLED_APPS = ["shop"]\nDEFAULT_AUTO_FIELD = "django.db.models.AutoField"\n'
        f'DATABASES = {{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": r"{database}"}}}}\n',
        "shop/__init__.py": "", "shop/models.py": MODEL,
    })  # fmt: skip
    assert run(repo, sys.executable, "manage.py", "makemigrations", "shop") == 0
    database.unlink(missing_ok=True)
    repo.commit(checked_by("python manage.py makemigrations --check"))
    repo.write({"shop/models.py": model})
    done = repo.heal("fix")
    assert says in " ".join(done.output.split()) and not database.exists(), done.output
    assert ("0002" in repo.git("status", "--porcelain"), done.status) == (applied, 0 if applied else 1)


def test_an_alembic_revision_is_suggested(repo, tmp_path):
    database = tmp_path / "real.sqlite3"
    assert run(repo, "alembic", "init", "db") == 0
    environment = repo.read("db/env.py").replace("target_metadata = None", "from tables import target_metadata")
    tables = "import sqlalchemy as sa\n\ntarget_metadata = sa.MetaData()\n"
    repo.commit({
        "db/env.py": environment, "db/versions/.keep": "", "tables.py": tables, **checked_by("alembic check"),
        "alembic.ini": repo.read("alembic.ini").replace("driver://user:pass@localhost/dbname", f"sqlite:///{database}"),
    })  # fmt: skip
    repo.write({"tables.py": tables + 'sa.Table("item", target_metadata, sa.Column("id", sa.Integer))\n'})
    before = repo.snapshot()
    done = repo.heal("fix")
    assert done.status == 1 and "Revision ID" in done.output, done.output
    assert repo.snapshot() == before and not database.exists()


def test_apply_suggestions_never_takes_a_snapshot(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "syrupy")
    repo.commit({
        "test_shop.py": "def test_total(snapshot):\n    assert 12 == snapshot\n",
        "__snapshots__/test_shop.ambr": "# serializer version: 1\n# name: test_total\n  3\n# ---\n",
    })  # fmt: skip
    before = repo.snapshot()
    done = repo.heal("fix", "--all", "--apply-suggestions", "--search-time", "0")
    assert done.status == 1 and "+  12" in done.output and repo.snapshot() == before, done.output


@pytest.mark.parametrize(("lock", "command"), [("uv.lock", "`uv sync`"), ("pdm.lock", "`pdm install`")])
def test_advice_names_the_projects_own_installer(repo, lock, command):
    repo.commit({"pyproject.toml": PROJECT + 'dependencies = ["teapot"]\n', lock: "version = 1\n"})
    repo.write({"test_tea.py": "import teapot\n\n\ndef test_tea():\n    assert teapot\n"})
    assert command in " ".join(repo.heal("fix").output.split())
