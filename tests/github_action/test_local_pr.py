"""A run's patch as a pull request, from a developer's own clone."""

import pytest

from heal_action.core.errors import DeliveryError
from heal_action.core.settings import Scope, Settings
from heal_action.engine import run
from heal_action.github.local_pr import open_pull_request

from .fake_github import NAME, TOKEN
from .world import GOOD, TYPO, git


@pytest.fixture
def clone(author, github, tmp_path, monkeypatch):
    author.push({"shop.py": TYPO})
    folder = tmp_path / "clone"
    git(tmp_path, "clone", str(github.remote), str(folder))
    git(folder, "remote", "set-url", "origin", github.clone_url)
    monkeypatch.setenv("GITHUB_SERVER_URL", github.url)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    monkeypatch.chdir(folder)
    return folder


def healed(folder):
    return run.heal(Scope(paths=("shop.py",)), Settings(no_run=True), folder)


def test_only_the_patch_is_delivered_and_the_clone_stays_as_it_was(clone, github):
    (clone / "notes.txt").write_text("staged, and private")
    git(clone, "add", "notes.txt")
    result = healed(clone)

    def state():
        files = [(clone / name).read_bytes() for name in (".git/index", ".git/HEAD", ".git/config", "shop.py")]
        return files, git(clone, "for-each-ref", "refs/heads")

    before = state()

    addresses = [open_pull_request(result) for _ in range(2)]

    (pull,) = github.pulls
    assert addresses == [pull["html_url"]] * 2
    assert state() == before
    assert github.git("diff", "--name-only", "main", pull["head"]["ref"]) == "shop.py"
    assert github.git("show", f"{pull['head']['ref']}:shop.py") + "\n" == GOOD
    assert github.git("log", "-1", "--format=%an", pull["head"]["ref"]) == "Test"


def test_unpushed_commits_are_not_published(clone, github):
    git(clone, "commit", "--allow-empty", "--message", "Not ready")

    with pytest.raises(DeliveryError, match="Push your branch first"):
        open_pull_request(healed(clone))

    assert list(github.branches()) == ["main"]


def test_a_repair_of_uncommitted_work_is_not_delivered(clone):
    (clone / "shop.py").write_text(GOOD.replace("ceil(price)", "ceil(pirce)"))

    with pytest.raises(DeliveryError, match=r"not committed(?s:.*)The patch is in"):
        open_pull_request(healed(clone))


def test_the_token_is_not_used_for_a_remote_on_another_server(clone, github):
    git(clone, "remote", "set-url", "origin", f"git@elsewhere.invalid:{NAME}.git")

    with pytest.raises(DeliveryError, match="GITHUB_SERVER_URL"):
        open_pull_request(healed(clone))

    assert github.calls == []


def test_without_a_token_the_error_says_how_to_get_one(clone, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")

    with pytest.raises(DeliveryError, match="gh auth login"):
        open_pull_request(healed(clone))
