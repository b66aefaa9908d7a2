"""Files that are not the author's running code, and checkouts that are out of the ordinary."""

import subprocess

import pytest

from heal_action.core.settings import Scope
from heal_action.project.project import Project

GOOD = "def total(prices):\n    amount = sum(prices)\n    return amount\n"
TYPO = GOOD.replace("return amount", "return amuont")
BROKEN = "def f()\n    return 1\n"
HOOKS = """
    exclude: ^old/
    repos:
      - repo: https://example.com/ruff-pre-commit
        rev: v0.6.9
        hooks: [{id: ruff, exclude: ^attic/}]
      - repo: https://example.com/mirrors-mypy
        rev: v1.11.0
        hooks: [{id: mypy, exclude: ^untyped/}]
"""
SETTINGS = {
    ".gitattributes": "api/** linguist-generated\nlib/** linguist-vendored=true\nlib/ours.py -linguist-vendored\n",
    ".pre-commit-config.yaml": HOOKS,
    "pyproject.toml": '[tool.ruff]\nextend-exclude = ["legacy"]\n',
    "starter/copier.yml": "port: 80\n",
    "inner/.git": "gitdir: ../.git/modules/inner\n",
    "tests/conftest.py": 'pytest_plugins = ["tests.plugins.fixtures.db"]\n',
    "tests/test_shop.py": "from invalid_input import CASES\n",
}
FILES = [
    ("{{cookiecutter.name}}/app.py", GOOD, "template"),
    ("project/manage.py-tpl", "#!/usr/bin/env python\n", "template"),
    ("hooks/after.py", "DEBUG = {{ cookiecutter.debug }}\n", "template"),
    ("app/settings.py", "{% if celery %}\nimport celery\n{% endif %}\n", "template"),
    ("starter/conf.py", "PORT = $port\n", "template"),
    ("templates/conf.py", "PORT = ${port}\n", "template"),
    ("templates/engine.py", 'TAG = "{% if a %}{{ a }}"\n', ""),
    ("render.py", 'TAG = "{{ a }}\n', ""),
    ("price.py", "print($price)\n", ""),
    ("tests/data/colon.py", BROKEN, "test data"),
    ("tests/bad_syntax.py", BROKEN, "test data"),
    ("sample.py", f"# Intentionally invalid.\n{BROKEN}", "test data"),
    ("tests/plugins/fixtures/db.py", BROKEN, ""),
    ("tests/invalid_input.py", BROKEN, ""),
    ("tests/data/test_rows.py", BROKEN, ""),
    ("shop/data/rows.py", BROKEN, ""),
    ("api/client.py", GOOD, ".gitattributes"),
    ("lib/six.py", GOOD, ".gitattributes"),
    ("lib/ours.py", GOOD, ""),
    ("shop/legacy/a.py", GOOD, "ruff"),
    ("old/a.py", GOOD, "pre-commit"),
    ("attic/a.py", GOOD, "pre-commit"),
    ("untyped/a.py", GOOD, ""),
    ("inner/a.py", GOOD, "submodule"),
]


def test_what_is_left_out_and_why(repo):
    repo.write(SETTINGS | {path: text for path, text, _ in FILES})
    project = Project(repo.root, Scope())

    for path, _, why in FILES:
        reason = project.why_excluded(path)
        assert why in reason if why else not reason, (path, reason)
        assert (path in project.checked) == (not why), path


@pytest.mark.parametrize(
    "command", ["merge --no-commit theirs", "cherry-pick theirs", "revert --no-commit HEAD~", "rebase theirs"]
)
def test_the_other_side_is_left_out_but_a_conflict_is_the_authors(repo, command):
    repo.commit({"both.py": "A = 0\n", "ours.py": "A = 0\n"})
    repo.git("switch", "-qc", "theirs")
    repo.commit({"both.py": "A = 1\n", "theirs.py": GOOD})
    repo.git("switch", "-q", "main")
    repo.commit({"both.py": "A = 2\n", "ours.py": "A = 2\n"})
    repo.commit({"both.py": "A = 3\n"})
    subprocess.run(["git", *command.split()], cwd=repo.root, capture_output=True)
    repo.git("add", "both.py")

    project = Project(repo.root, Scope(staged=True))

    assert len(project.touched) == 2
    assert project.checked == ["both.py"]


@pytest.mark.parametrize(("folder", "status"), [(".", 1), ("shop", 0)])
def test_a_vendored_file_is_reported_only_by_a_declared_check_and_never_edited(repo, folder, status):
    settings = f'[tool.ruff.lint]\nselect = ["F"]\n\n[tool.heal]\nchecks = ["ruff check {folder}"]\n'
    repo.commit({".gitattributes": "lib/* linguist-vendored\n", "pyproject.toml": settings, "shop/a.py": GOOD})
    repo.write({"lib/six.py": "import os\n" + TYPO})

    assert (repo.heal("--no-run").status, repo.read("lib/six.py")) == (status, "import os\n" + TYPO)


def test_a_file_and_a_link_to_it_are_repaired_once(repo):
    repo.write({"shop.py": TYPO})
    (repo.root / "store.py").symlink_to("shop.py")

    assert (repo.heal("--no-run").status, repo.read("shop.py")) == (0, GOOD)
    assert (repo.root / "store.py").is_symlink()


@pytest.mark.parametrize("sparse", [False, True])
def test_a_partial_clone_that_cannot_download_is_checked_as_far_as_it_can_be(repo, sparse):
    repo.commit({"shop.py": "OLD = unknown\n", "far/a.py": "A = 1\n", "sum.py": "A = 1\n"})
    repo.commit({"shop.py": "OLD = unknown\nNEW = 1\n", "far/a.py": "A = 2\n", "sum.py": BROKEN})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", *["--sparse"] * sparse, repo.root.as_uri(), "../clone")
    repo.root = repo.root.with_name("clone")
    repo.git("remote", "set-url", "origin", repo.root.with_name("gone").as_uri())

    outcome = repo.heal("--no-run", "--since", "HEAD~")

    assert (outcome.status, outcome.report["verdict"]) == (0, "not checked")
    assert repo.read("sum.py") == BROKEN.replace("()", "():")


def test_the_push_hook_does_not_vouch_for_a_branch_that_is_not_checked_out(repo, monkeypatch):
    repo.commit({"shop.py": GOOD})
    repo.git("switch", "-qc", "topic")
    repo.commit({"shop.py": TYPO})
    repo.git("switch", "-q", "main")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "main")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "topic")

    assert "Not checked: you are pushing topic" in repo.heal("--hook", "push").output


def test_names_that_the_project_puts_into_builtins_are_defined(repo):
    setup = "import builtins, gettext\n\nbuiltins.rate = 2\nsetattr(builtins, 'tax', 1)\ngettext.install('shop')\n"
    repo.commit({"main.py": setup + "# builtins.other = 1\n"})
    repo.write({"shop.py": "print(rate, tax, _('a'), other)\n"})

    (error,) = repo.heal("--no-run", "--no-healing").remaining

    assert "`other`" in error["message"]
