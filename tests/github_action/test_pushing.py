"""`--deliver commit` and `--deliver branch` on a pull request."""

import base64
import shutil
from pathlib import Path

from .fake_github import PERSON, TOKEN
from .world import CHECK, GOOD, TYPO, git


def test_the_commit_is_exactly_the_verified_patch(actions, author, github, open_pull):
    paths = ["shop.py", "sub dir/ünï.py", "x[1].py"]
    author.push(dict.fromkeys([*paths, "x1.py"], GOOD))
    pull = open_pull(dict.fromkeys(paths, TYPO))
    head = github.branches()["feature"]

    def litter(workspace):
        (workspace / "build.log").write_text("untracked")
        (workspace / "x1.py").write_text(GOOD + "\n\nBUILT = True\n")

    step = actions.pull_request(pull, "--deliver=commit", prepare=litter)

    assert step.status == 1
    assert step.outputs["commit"] == github.branches()["feature"]
    assert github.git("log", "-1", "--format=%P %an", "feature") == f"{head} github-actions[bot]"
    assert github.git("diff", "main", "feature") == ""
    assert "close and reopen" in github.comments[0]["body"]
    assert "git apply" not in github.comments[0]["body"]
    assert github.reviews == []


def test_a_repository_that_requires_signatures_takes_the_commit_of_a_bot(actions, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    hook = github.remote / "hooks" / "update"
    hook.parent.mkdir(exist_ok=True)
    refusal = "echo 'Commits must have verified signatures.' >&2; exit 1"
    hook.write_text(f"#!/bin/sh\ngit cat-file commit $3 | grep -q ^gpgsig || {{ {refusal}; }}\n")
    hook.chmod(0o755)

    bot, github.user = github.user, PERSON
    assert "requires signed commits" in actions.pull_request(pull, "--deliver=commit").log
    github.user = bot
    step = actions.pull_request(pull, "--deliver=commit")

    assert (step.status, step.outputs["commit"]) == (1, github.branches()["feature"])
    assert github.git("diff", "main", "feature") == ""


def test_a_partial_clone_without_credentials_gets_the_base_with_the_token(actions, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    github.git("config", "uploadpack.allowFilter", "true")

    def partial(workspace):
        shutil.rmtree(workspace)
        git(workspace.parent, "clone", "--filter=blob:none", "-b", "feature", github.remote.as_uri(), workspace.name)
        git(workspace, "remote", "set-url", "origin", github.clone_url)

    step = actions.pull_request(pull, prepare=partial)

    assert (step.outputs["outcome"], step.outputs["not-checked"]) == ("repaired", "")


def test_heal_never_pushes_on_top_of_its_own_commit(actions, author, github, open_pull):
    pull = open_pull({"shop.py": TYPO, "other.py": TYPO})
    actions.pull_request(pull, "--deliver=commit", prepare=lambda workspace: (workspace / "other.py").write_text(GOOD))
    before = github.branches()

    steps = [actions.pull_request(pull, f"--deliver={mode}") for mode in ("commit", "branch")]

    assert [(step.status, step.outputs["outcome"]) for step in steps] == [(1, "repaired")] * 2
    assert github.branches() == before
    assert "never pushes on top" in github.comments[0]["body"]


def test_a_push_made_meanwhile_is_not_overwritten(actions, author, github, open_pull):
    pull, newer = open_pull({"shop.py": TYPO}), []

    step = actions.pull_request(pull, "--deliver=commit", prepare=lambda _: newer.append(author.push({}, "feature")))

    assert (step.status, step.outputs["delivery"]) == (4, "failed")
    assert [github.branches()["feature"]] == newer
    assert "has moved" in github.comments[0]["body"]


def test_a_refused_push_names_its_cause_and_supplies_the_patch(actions, author, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    hook = github.remote / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho 'refusing to allow a GitHub App to create or update workflow'\nexit 1\n")
    hook.chmod(0o755)

    step = actions.pull_request(pull, "--deliver=commit")

    assert step.status == 4
    assert "`workflows` permission" in step.commands[-1]
    assert "git apply" in github.comments[0]["body"]
    assert len(github.review_comments) == 1
    git(author.folder, "apply", step.outputs["patch"])


def test_a_workflow_file_does_not_block_the_other_repairs(actions, github, open_pull):
    step = actions.pull_request(open_pull({"shop.py": TYPO, ".github/workflows/tool.py": TYPO}), "--deliver=commit")

    assert github.git("diff", "--name-only", "feature~", "feature") == "shop.py"
    assert step.outputs["outcome"] == "broken"
    assert ".github/workflows/tool.py" in github.comments[0]["body"]


def test_a_token_that_may_not_push_names_the_permission(actions, github, open_pull):
    github.read_only = True

    step = actions.pull_request(open_pull({"shop.py": TYPO}), "--deliver=commit")

    assert step.status == 4
    assert "contents: write" in step.summary


def test_a_token_left_by_the_checkout_draws_a_warning_and_the_push_works(actions, github, open_pull):
    header = "AUTHORIZATION: basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()

    def persist(workspace):
        git(workspace, "config", f"http.{github.url}/.extraheader", header)

    step = actions.pull_request(open_pull({"shop.py": TYPO}), "--deliver=commit", prepare=persist)

    assert "persist-credentials: false" in step.commands[0]
    assert step.outputs["commit"] == github.branches()["feature"]


def test_the_checkouts_hooks_do_not_run_with_the_token(actions, open_pull):
    def install_hook(workspace):
        hook = workspace / ".git/hooks/pre-push"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\nexit 1\n")
        hook.chmod(0o755)

    assert actions.pull_request(open_pull({"shop.py": TYPO}), "--deliver=commit", prepare=install_hook).outputs[
        "commit"
    ]


def test_a_fix_branch_follows_the_pull_request_until_that_is_healthy(actions, author, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    step = actions.pull_request(pull, "--deliver=branch")
    fix = github.pulls[1]
    assert (step.status, fix["base"]["ref"], step.outputs["pull-request"]) == (1, "feature", fix["html_url"])
    assert fix["html_url"] in github.comments[0]["body"]

    rewritten = author.push({"shop.py": TYPO, "notes.txt": "rebased"}, "feature", force=True)
    actions.pull_request(pull, "--deliver=branch")
    assert github.git("rev-parse", "heal/pr-1~") == rewritten

    author.push({"shop.py": GOOD}, "feature")
    assert actions.pull_request(pull, "--deliver=branch").status == 0
    assert [pull["state"] for pull in github.pulls] == ["open", "closed"]


def test_a_pull_request_from_main_gets_a_fix_branch_instead_of_a_commit(actions, author, github):
    author.push({}, "release")
    main = author.push({"shop.py": TYPO})

    actions.pull_request(github.add_pull("main", "release"), "--deliver=commit")

    assert github.branches()["main"] == main
    assert github.pulls[1]["base"]["ref"] == "main"


def test_newlines_that_git_converts_are_committed_as_git_stores_them(actions, author, github, open_pull):
    author.push({".gitattributes": "shop.py text eol=crlf\n", "check.py": CHECK})

    step = actions.pull_request(open_pull({"shop.py": TYPO}), "--deliver=commit")

    assert b"\r\n" in Path(step.outputs["patch"]).read_bytes()
    assert github.git("diff", "main", "feature") == ""
