"""What a pull request gets when nothing more is asked for."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from .fake_github import TOKEN, Refusal
from .world import CHECK, GOOD, HOPELESS, TYPO, git, live_markdown, payload

LONG = GOOD.replace("import math\n", "import math\n" + "".join(f"\nRATE_{n} = {n}" for n in range(40)) + "\n")


def test_a_broken_pull_request_gets_one_comment_one_suggestion_and_no_push(actions, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    before = github.branches()

    step = actions.pull_request(pull)

    assert step.status == 1
    (comment,), (suggestion,) = github.comments, github.review_comments
    assert "+    return sum(prices)" in comment["body"]
    assert "+    return sum(prices)" in step.summary
    assert (suggestion["path"], suggestion["line"]) == ("shop.py", 7)
    assert suggestion["body"].endswith("```suggestion\n    return sum(prices)\n```")
    assert github.reviews[0]["commit_id"] == before["feature"]
    assert github.branches() == before
    assert step.commands[0].startswith("::error file=shop.py,line=7,")
    assert (step.outputs["outcome"], step.outputs["delivery"]) == ("repaired", "done")
    assert json.loads(Path(step.outputs["report"]).read_text())["healed"] is True
    assert json.loads(Path(step.outputs["sarif"]).read_text())["runs"][0]["results"][0]["level"] == "error"


def test_the_command_in_the_comment_applies_the_repair(actions, author, github, open_pull):
    actions.pull_request(open_pull({"shop.py": TYPO}))

    command = re.search(r"```sh\n(.*?)```", github.comments[0]["body"], re.DOTALL)[1]
    subprocess.run(["sh", "-c", command], cwd=author.folder, check=True)

    assert (author.folder / "shop.py").read_text() == GOOD


def test_the_comment_is_updated_then_resolved_and_no_suggestion_is_repeated(actions, author, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    actions.pull_request(pull)
    second = author.push({"shop.py": TYPO.replace("import math\n", "import math\n\nRATE = 2\n")}, "feature")
    actions.pull_request(pull)
    assert (len(github.comments), len(github.reviews)) == (1, 1)
    assert second[:7] in github.comments[0]["body"]

    author.push({"shop.py": GOOD}, "feature")

    assert actions.pull_request(pull).status == 0
    (comment,) = github.comments
    assert "Resolved" in comment["body"]
    assert "pricse" not in comment["body"]


def test_a_healthy_pull_request_gets_no_comment(actions, github, open_pull):
    step = actions.pull_request(open_pull({"shop.py": GOOD + "\n\nRATE = 2\n"}))

    assert (step.status, step.outputs["outcome"], step.outputs["patch"]) == (0, "healthy", "")
    assert (github.writes, step.commands) == ([], [])


def test_a_repair_outside_the_diff_is_in_the_comment_and_is_no_suggestion(actions, author, github, open_pull):
    author.push({"shop.py": LONG})

    step = actions.pull_request(open_pull({"shop.py": LONG + "\n\nHERE = os.getcwd()\n"}))

    assert "+import os" in github.comments[0]["body"]
    assert "pulls_create_review" not in github.calls
    assert step.outputs["delivery"] == "done"


def test_a_pull_request_of_hundreds_of_files_is_diffed_locally(actions, github, open_pull):
    step = actions.pull_request(open_pull({"shop.py": TYPO} | {f"data/{n}.txt": "line\n" * 70 for n in range(310)}))

    assert (step.outputs["outcome"], len(github.review_comments)) == ("repaired", 1)
    assert "pulls_list_files" not in github.calls


def test_a_merge_checkout_is_healed_at_the_head_and_put_back(actions, author, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    author.push({"shop.py": "# One more line on main moves the rest.\n" + GOOD})
    git(author.folder, "merge", "--no-edit", "origin/feature")
    git(author.folder, "push", "origin", "HEAD:refs/pull/1/merge")
    merge = git(author.folder, "rev-parse", "HEAD")

    step = actions.pull_request(pull, commit=merge)

    assert github.review_comments[0]["line"] == 7
    assert git(step.workspace, "rev-parse", "HEAD") == merge
    assert git(step.workspace, "status", "--porcelain") == ""


def test_a_base_beyond_the_first_fetch_is_found(actions, author, github, open_pull, monkeypatch):
    monkeypatch.setattr("heal_action.github.checkout.DEPTH", 2)
    pull = open_pull({"shop.py": TYPO})
    for _ in range(3):
        author.push({}, "feature")

    assert actions.pull_request(pull).outputs["outcome"] == "repaired"


def test_history_that_cannot_be_fetched_is_an_error_and_not_an_empty_change(actions, open_pull):
    step = actions.pull_request(open_pull({"shop.py": TYPO}), GITHUB_TOKEN="")

    assert step.status == 2
    assert "fetch-depth: 0" in step.log


def test_a_checkout_that_belongs_to_another_user_is_healed(actions, open_pull):
    step = actions.pull_request(open_pull({"shop.py": TYPO}), GIT_TEST_ASSUME_DIFFERENT_OWNER="1")

    assert (step.outputs["outcome"], step.outputs["delivery"]) == ("repaired", "done")


def test_a_late_job_leaves_the_newer_comment_alone(actions, author, github, open_pull):
    pull = open_pull({"notes.txt": "fine"})
    old_event = author.pull_request_event(pull)
    author.push({"shop.py": TYPO}, "feature")
    actions.pull_request(pull)

    assert actions.pull_request(pull, event=old_event).status == 0
    assert "Resolved" not in github.comments[0]["body"]


@pytest.mark.parametrize("source", ["fork", "deleted fork", "dependabot"])
def test_a_read_only_token_falls_back_to_annotations_summary_and_patch(actions, author, github, open_pull, source):
    pull = open_pull({"shop.py": TYPO}, **({"head_repository": "stranger/Hello-World"} if "fork" in source else {}))
    event = author.pull_request_event(pull)
    if source == "dependabot":
        event["sender"]["login"] = "dependabot[bot]"
    if source == "deleted fork":
        event["pull_request"]["head"]["repo"] = None
    github.read_only = True

    step = actions.pull_request(pull, "--deliver=commit", event=event)

    assert (step.status, step.outputs["delivery"]) == (1, "read-only")
    assert step.commands[0].startswith("::error file=shop.py")
    assert "heal-forks.yml" in step.commands[-1]
    assert "+    return sum(prices)" in step.summary
    git(author.folder, "apply", step.outputs["patch"])


def test_a_failed_comment_is_told_apart_from_broken_code(actions, github, open_pull):
    github.read_only = True

    step = actions.pull_request(open_pull({"shop.py": TYPO}))

    assert (step.status, step.outputs["outcome"], step.outputs["delivery"]) == (1, "repaired", "failed")
    assert any(
        c.startswith("::warning title=heal%3A delivery failed") and "pull-requests: write" in c for c in step.commands
    )


def test_an_outage_does_not_fail_healthy_code(actions, github, open_pull):
    github.refusals["issues_list_comments"] = [Refusal(502, "Bad Gateway")] * 9

    step = actions.pull_request(open_pull({"notes.txt": "fine"}))

    assert (step.status, step.outputs["delivery"]) == (0, "failed")


def test_lost_answers_post_nothing_twice(actions, github, open_pull):
    for operation in ("issues_create_comment", "pulls_create_review"):
        github.refusals[operation] = [Refusal(502, "Bad Gateway", after_effect=True)]

    step = actions.pull_request(open_pull({"shop.py": TYPO}))

    assert (len(github.comments), len(github.reviews), step.outputs["delivery"]) == (1, 1, "done")


def test_the_projects_output_stays_text(actions, github, open_pull):
    words = "ask @octocat, fixes #1 ``` </details> <b> ##[group]x\n::notice::from the project"
    broken = HOPELESS.replace('"the till is gone"', repr(words))

    step = actions.pull_request(open_pull({"shop.py": broken}), "--verbose")

    assert (step.status, step.outputs["outcome"]) == (1, "broken")
    assert [command.split(" ")[0] for command in step.commands] == ["::error"]
    assert "##[" not in step.commands[0]
    assert "@octocat" in github.comments[0]["body"]
    assert not re.search("@octocat|#1|<b>", live_markdown(github.comments[0]["body"]))


def test_the_token_is_in_neither_the_projects_environment_nor_the_checkout(actions, github, open_pull, tmp_path):
    seen = tmp_path / "environment.txt"
    recording = f"import os\n\nopen({str(seen)!r}, 'a').write(repr(dict(os.environ)))\n{CHECK}"

    step = actions.pull_request(open_pull({"shop.py": TYPO, "check.py": recording}), "--deliver=commit")

    assert step.outputs["commit"]
    assert not re.search(f"{TOKEN}|GITHUB_OUTPUT|GITHUB_STEP_SUMMARY|extraheader", seen.read_text())
    stored = b"".join(path.read_bytes() for path in step.workspace.parent.rglob("*") if path.is_file())
    assert TOKEN.encode() not in stored
    assert b"extraheader" not in (step.workspace / ".git/config").read_bytes()


def test_each_job_of_a_matrix_has_its_own_comment_and_branch(actions, author, github, open_pull):
    author.push(
        {
            f"{name}/{file}": text
            for name in ("api", "web")
            for file, text in (("shop.py", GOOD), ("check.py", CHECK), ("pyproject.toml", ""))
        }
    )
    pull = open_pull({"api/shop.py": TYPO, "web/shop.py": TYPO})

    for directory, label in (("api", "3.12"), ("api", "3.13"), ("web", "")):
        step = actions.pull_request(pull, "--deliver=branch", f"--label={label}", directory=directory)

    assert len(github.comments) == 3
    assert [fix["head"]["ref"] for fix in github.pulls[1:]] == [
        "heal/pr-1_api-3.12",
        "heal/pr-1_api-3.13",
        "heal/pr-1_web",
    ]
    assert [suggestion["path"] for suggestion in github.review_comments] == ["api/shop.py", "web/shop.py"]
    assert github.git("diff", "--name-only", "feature", "heal/pr-1_web") == "web/shop.py"
    assert step.commands[0].startswith("::error file=web/shop.py")
    assert step.outputs["artifact"] == "heal-web"


@pytest.mark.parametrize("flag", ["--deliver=none", "--dry-run"])
def test_nothing_is_sent_when_told_so(actions, github, open_pull, flag):
    step = actions.pull_request(open_pull({"shop.py": TYPO}), flag)

    assert (step.status, github.calls) == (1, [])
    assert "+    return sum(prices)" in Path(step.outputs["patch"]).read_text()


@pytest.mark.parametrize(("name", "shape"), [("pull_request_target", "pull_request"), ("workflow_run", "workflow_run")])
def test_privileged_events_are_refused_before_any_project_code_runs(actions, author, github, name, shape):
    author.push({"check.py": "open('ran', 'w')\n"})

    step = actions.ci(name, payload(shape))

    assert (step.status, github.calls) == (2, [])
    assert "heal-publish.yml" in step.log
    assert not (step.workspace / "ran").exists()


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"GITHUB_EVENT_NAME": ""}, "heal fix"),
        ({"GITHUB_EVENT_PATH": "check.py"}, "JSON"),
        ({"GITHUB_EVENT_NAME": "pull_request"}, "no pull request"),
    ],
)
def test_a_missing_or_damaged_event_is_explained(actions, variables, advice):
    step = actions.nightly(**variables)

    assert step.status == 2
    assert advice in step.log


def test_dependabot_may_rebase_over_heals_commit(actions, author, github, open_pull):
    pull = open_pull({"shop.py": TYPO})
    event = author.pull_request_event(pull)
    event["sender"]["login"] = "dependabot[bot]"

    actions.pull_request(pull, "--deliver=commit", event=event)

    assert "[dependabot skip]" in github.git("log", "-1", "--format=%B", "feature")


def test_a_weakened_check_is_advice(actions, open_pull):
    step = actions.pull_request(open_pull({"extra.py": "import os  # noqa\n"}))

    assert step.status == 0
    assert "a `noqa` was added" in step.summary
    assert any(line.startswith("::notice file=extra.py,line=1") for line in step.commands)
