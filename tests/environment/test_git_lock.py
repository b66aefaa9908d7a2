import os
import subprocess
import time
from contextlib import contextmanager

import pytest

from heal_action.repair.environment import git_lock

SCRIPTS = {
    "job.sh": "git add job.sh\n",
    "job.py": "import subprocess\nsubprocess.run(['git', 'add', 'job.py'], check=True, stderr=subprocess.DEVNULL)\n",
}


@contextmanager
def live_commit(folder):
    """`git commit -a`, with its editor open until `release` appears beside the folder."""
    (folder / "notes.txt").write_text("changed\n")
    opened, release = folder.parent / "opened", folder.parent / "release"
    editor = f"touch '{opened}'; while [ ! -e '{release}' ]; do sleep 0.05; done; echo Message >"
    with subprocess.Popen(["git", "commit", "-qa"], cwd=folder, env={**os.environ, "GIT_EDITOR": editor}) as git:
        try:
            while not opened.exists():
                assert git.poll() is None
                time.sleep(0.02)
            yield git
        finally:
            release.touch()


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_lock_of_a_killed_git_is_removed(repo, script):
    repo.commit({**SCRIPTS, "notes.txt": ""})
    with live_commit(repo.root) as git:
        git.kill()
    assert (repo.root / ".git" / "index.lock").exists()
    outcome = repo.heal("run", script)
    assert (outcome.status, outcome.fixes) == (0, ["environment.git-lock"])
    assert outcome.report["errors_classified"][0]["error_type"] == "git_lock"


@pytest.mark.parametrize("linked", [False, True])
def test_the_lock_of_a_live_commit_is_left_however_old(repo, tmp_path, linked):
    repo.commit({**SCRIPTS, "notes.txt": ""})
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    folder = tmp_path / "linked" if linked else repo.root
    with live_commit(folder) as git:
        lock = next((repo.root / ".git").rglob("index.lock"))
        os.utime(lock, (0, 0))
        outcome = repo.heal("run", "job.sh", cwd=folder)
        assert outcome.status == 1
        assert f"git (process {git.pid}) may hold" in outcome.output
        assert lock.exists()
    assert git.returncode == 0


def test_a_live_commit_is_waited_for(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(git_lock, "WAIT_FACTOR", 3000)
    script = "git add job.sh || { (sleep 1; touch ../release) >/dev/null 2>&1 & exit 1; }\n"
    repo.commit({"job.sh": script, "notes.txt": ""})
    with live_commit(repo.root) as git:
        outcome = repo.heal("run", "job.sh")
    assert (outcome.status, git.returncode) == (0, 0)
    assert "Wait for index.lock and retry" in outcome.output


def test_the_lock_of_the_commit_that_started_heal_is_not_waited_for(repo):
    repo.commit({**SCRIPTS, "notes.txt": "", "heal.toml": '[scripts.job]\npath = "job.sh"\nidempotent = true\n'})
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nheal --hook commit\n", "job.sh": SCRIPTS["job.sh"] * 2})
    (repo.root / ".git" / "hooks" / "pre-commit").chmod(0o755)
    commit = subprocess.run(["git", "commit", "-am", "Work"], cwd=repo.root, capture_output=True, text=True)
    assert commit.returncode == 1
    assert "The git command that started heal holds" in commit.stderr
