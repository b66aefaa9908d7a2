"""heal as a user gets it: from a wheel, from a git address, and through pre-commit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import TOOLS, Repo
from packages import Packages

CHECKOUT = Path(__file__).parents[2]
WORKING = {
    "shop/__init__.py": "",
    "shop/prices.py": """
        import math


        def total(prices):
            return math.fsum(prices)
        """,
    "shop/labels.py": """
        import yaml


        def label(product):
            return yaml.safe_load(product)["name"].upper()
        """,
    "shop/stock.py": """
        def available(count):
            if count > 0:
                return True
            return False
        """,
    "tests/test_shop.py": """
        from shop import labels, prices, stock


        def test_total():
            assert prices.total([1, 2]) == 3


        def test_label():
            assert labels.label("name: tea") == "TEA"


        def test_available():
            assert stock.available(1)
        """,
}
TYPOS = {
    "shop/prices.py": ("import math\n\n\n", ""),
    "shop/labels.py": (".upper", ".uper"),
    "shop/stock.py": ("0:", "0"),
}


def call(*argv, cwd=None, env=None):
    done = subprocess.run(
        argv, cwd=cwd, env=env or os.environ, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return done.returncode, done.stdout


def succeed(*argv, **options):
    status, output = call(*argv, **options)
    assert status == 0, output


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return tmp_path_factory.mktemp("installed")


@pytest.fixture
def address(shared):
    """A repository with heal's source as it stands, committed or not."""
    source = shared / "heal"
    if not source.exists():
        repo = Repo(source)
        shutil.copytree(CHECKOUT / "heal_action", source / "heal_action", ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
            shutil.copy(CHECKOUT / name, source)
        repo.commit()
        repo.git("tag", "v1")
    return source


@pytest.fixture
def shop(repo, shared, programs, monkeypatch):
    """Its tests need pytest and PyYAML, which its `.venv` has and an installed heal lacks."""
    monkeypatch.setenv("UV_CACHE_DIR", str(shared / "uv"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(shared / "pre-commit"))
    monkeypatch.setenv("PATH", str(programs))
    (repo.root / ".venv").symlink_to(sys.prefix)
    repo.commit(WORKING | {".gitignore": ".venv\n"})
    return repo


def break_three_things(shop):
    working = shop.snapshot()
    shop.write({path: shop.read(path).replace(*typo) for path, typo in TYPOS.items()})
    return working, shop.snapshot()


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_heal_repairs_three_faults_and_undoes_them(shop, address, tmp_path, monkeypatch, way):
    package = f"git+{address.as_uri()}"
    if way == "wheel":
        succeed(TOOLS / "uv", "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path / "dist", address)
        (package,) = (tmp_path / "dist").glob("*.whl")
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "bin"))
    succeed(TOOLS / "uv", "tool", "install", "--python", sys.executable, package)
    working, broken = break_three_things(shop)

    status, output = call(tmp_path / "bin" / "heal", cwd=shop.root)

    assert (status, shop.snapshot()) == (0, working), output
    assert output.count("Proof: tests") == 3
    succeed(tmp_path / "bin" / "heal", "undo", cwd=shop.root)
    assert shop.snapshot() == broken


def install_hook(shop, address, hook="heal"):
    configuration = f"repos:\n- repo: {address.as_uri()}\n  rev: v1\n  hooks:\n  - id: {hook}\n"
    shop.commit({".pre-commit-config.yaml": configuration})
    succeed(TOOLS / "pre-commit", "install", "-t", "pre-commit", "-t", "pre-push", cwd=shop.root)


@pytest.mark.works_ahead
def test_git_commit_repairs_and_the_second_commit_goes_through(shop, address, tmp_path):
    # Its own environment, since this project's links to a folder in which other work goes on.
    (shop.root / ".venv").unlink()
    packages = Packages(tmp_path / "wheels", shop.root)
    packages.borrow_pytest()
    packages.borrow("yaml")
    install_hook(shop, address)
    working, broken = break_three_things(shop)
    shop.git("add", "-A")

    status, output = call("git", "commit", "-m", "Break", cwd=shop.root)

    assert (status, shop.snapshot()) == (1, working), output
    assert output.count("Proof: tests") == 3
    assert shop.git("show", ":shop/stock.py").encode() == broken["shop/stock.py"]
    shop.write({"shop/stock.py": shop.read("shop/stock.py") + "# Done.\n"})
    assert shop.heal().status == 0
    status, output = call("git", "commit", "-am", "Work", cwd=shop.root)
    assert (status, "Healthy" in output) == (0, True), output
    assert "having passed on the same files: bug rules and tests" in output


def test_unstaged_edits_survive_a_repair_of_the_same_line(shop, address):
    install_hook(shop, address, "heal-static")
    shop.write({"shop/stock.py": shop.read("shop/stock.py").replace("0:", "0")})
    shop.git("add", "-A")
    shop.write({"shop/stock.py": shop.read("shop/stock.py").replace("> 0", ">= 1:  # Mine.")})
    mine = shop.snapshot()

    status, output = call("git", "commit", "-m", "Break", cwd=shop.root)

    assert (status, shop.snapshot()) == (1, mine), output
    assert "Repaired" in output
    shop.heal("undo")
    assert shop.snapshot() == mine


@pytest.mark.parametrize("way", ["staged", "-a", "worktree"])
def test_a_test_that_uses_git_cannot_touch_the_commit(shop, address, tmp_path, way):
    test = """
        import subprocess


        def test_scratch_repository(tmp_path):
            (tmp_path / "stray.txt").write_text("x")
            for words in (["init"], ["add", "stray.txt"]):
                subprocess.run(["git", *words], cwd=tmp_path, check=True)
        """
    shop.commit({"tests/test_git.py": test})
    install_hook(shop, address)
    folder = shop.root
    if way == "worktree":
        folder = tmp_path / "linked"
        shop.git("worktree", "add", "-q", folder)
        (folder / ".venv").symlink_to(sys.prefix)
    settings = shop.read(".git/config")
    with (folder / "tests" / "test_git.py").open("a") as file:
        file.write("# More.\n")
    if way == "staged":
        shop.git("add", "-A")

    status, output = call("git", "commit", "-m", "Work", *([] if way == "staged" else ["-a"]), cwd=folder)

    assert (status, "4 tests passed" in output) == (0, True), output
    assert call("git", "show", "--name-only", "--format=", cwd=folder)[1] == "tests/test_git.py\n"
    assert call("git", "status", "--porcelain", cwd=folder)[1] == ""
    assert shop.read(".git/config") == settings


def test_the_hooks_own_environment_is_never_taken_for_the_projects(shop, address):
    install_hook(shop, address)
    (shop.root / ".venv").unlink()
    shop.write({"shop/labels.py": shop.read("shop/labels.py") + "# More.\n"})

    status, output = call("git", "commit", "-am", "Work", cwd=shop.root)

    assert (status, "Python was not found" in output) == (0, True), output


def test_the_push_hook_runs_everything_and_stops_a_broken_push(shop, address, tmp_path):
    succeed("git", "init", "--bare", tmp_path / "remote")
    shop.git("remote", "add", "origin", tmp_path / "remote")
    shop.git("push", "-q", "origin", "main")
    install_hook(shop, address, "heal-push")
    working, _ = break_three_things(shop)
    shop.commit()

    status, output = call("git", "push", "origin", "main", cwd=shop.root, env=os.environ)

    assert (status, shop.snapshot()) == (1, working), output
    assert "Commit the repairs and push again" in output
