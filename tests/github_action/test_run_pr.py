"""`heal run --pr`, from the command line to the pull request."""

from heal_action.cli import main

from .fake_github import TOKEN
from .world import git


def test_a_healed_script_becomes_a_pull_request_and_the_branch_stays(author, github, tmp_path, monkeypatch, capsys):
    author.push({"job.py": "if True\n    pass\n"})
    clone = tmp_path / "clone"
    git(tmp_path, "clone", str(github.remote), str(clone))
    git(clone, "remote", "set-url", "origin", github.clone_url)
    monkeypatch.setenv("GITHUB_SERVER_URL", github.url)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    monkeypatch.chdir(clone)
    branches = git(clone, "for-each-ref", "refs/heads")

    assert [main(["run", "--pr", "job.py"]) for _ in range(2)] == [0, 0]

    (pull,) = github.pulls
    assert pull["html_url"] in capsys.readouterr().err
    assert github.git("show", f"{pull['head']['ref']}:job.py").startswith("if True:")
    assert git(clone, "for-each-ref", "refs/heads") == branches
