"""Schedules, pushes, manual runs and the merge queue."""

import venv

import pytest

from .fake_github import Refusal
from .world import GOOD, HOPELESS, TYPO, git, payload

UNTESTED_TYPO = GOOD.replace("ceil(price)", "ceil(pirce)")


def test_one_fix_pull_request_is_kept_up_to_date_and_closed_when_main_is_green(actions, author, github):
    broken = author.push({"shop.py": TYPO})
    first = actions.nightly("--draft")
    (fix,) = github.pulls
    assert (first.status, fix["draft"], fix["head"]["ref"], fix["base"]["ref"]) == (0, True, "heal/main", "main")
    assert "+    return sum(prices)" in fix["body"]
    assert github.branches() == {"main": broken, "heal/main": first.outputs["commit"]}

    assert actions.nightly(GIT_COMMITTER_DATE="2030-01-01T00:00:00Z").outputs["commit"] == first.outputs["commit"]

    moved = author.push({"notes.txt": "more"})
    assert actions.ci("workflow_dispatch", payload("workflow_dispatch")).status == 0
    assert github.git("rev-parse", "heal/main~") == moved

    author.push({"shop.py": GOOD})
    assert actions.nightly().status == 0
    assert (len(github.pulls), fix["state"], github.issues) == (1, "closed", [])
    assert "is green" in fix["body"]


def test_a_green_night_writes_nothing(actions, github):
    assert (actions.nightly().status, github.writes) == (0, [])


def test_a_broken_push_fails_and_main_is_never_pushed_to(actions, github):
    step = actions.push({"shop.py": TYPO}, "--deliver=commit")

    assert step.status == 1
    assert "pricse" in github.git("show", "main:shop.py")
    assert "pricse" not in github.git("show", "heal/main:shop.py")


def test_later_runs_remember_a_fault_that_only_its_push_showed(actions, github):
    actions.push({"shop.py": UNTESTED_TYPO})

    assert actions.push({"notes.txt": "unrelated"}).status == 1
    assert actions.nightly().outputs["outcome"] == "repaired"
    assert [fix["state"] for fix in github.pulls] == ["open"]

    assert actions.push({"shop.py": GOOD}).status == 0
    assert github.pulls[0]["state"] == "closed"


def test_an_unrelated_push_does_not_close_what_the_night_found(actions, author, github):
    author.push({"tool.py": "def main()\n    pass\n"})
    actions.nightly()

    assert actions.push({"notes.txt": "unrelated"}).status == 1
    assert [fix["state"] for fix in github.pulls] == ["open"]


def test_one_issue_holds_what_cannot_be_repaired(actions, author, github):
    author.push({"shop.py": HOPELESS})
    assert [actions.nightly().status for _ in range(2)] == [1, 1]
    (issue,) = github.issues
    assert "the till is gone" in issue["body"]
    assert github.pulls == []

    author.push({"shop.py": GOOD})
    actions.nightly()

    assert issue["state"] == "closed"


def test_tests_that_cannot_run_fail_the_night_and_close_nothing(actions, author, github, tmp_path):
    author.push({"shop.py": HOPELESS})
    actions.nightly()
    author.push({"test_shop.py": "import pytest\nimport shop\n\n\ndef test_total():\n    assert shop.total([]) == 0\n"})
    venv.create(tmp_path / "bare")

    step = actions.step("schedule", {"schedule": "17 3 * * *"}, "ci", "--python", str(tmp_path / "bare"))

    assert (step.status, step.outputs["verdict"], step.outputs["outcome"]) == (2, "not checked", "not checked")
    assert "pytest" in step.outputs["not-checked"]
    assert step.summary.index("Not checked") < step.summary.index("To do") < step.summary.index("pytest")
    assert [issue["state"] for issue in github.issues] == ["open"]


def test_the_issue_and_the_fix_pull_request_replace_each_other(actions, author, github):
    for text in (TYPO, HOPELESS, TYPO):
        author.push({"shop.py": text})
        actions.nightly()

    assert [post["state"] for post in github.pulls + github.issues] == ["closed", "open", "closed"]


def test_a_partial_repair_is_offered_and_the_run_still_fails(actions, author, github):
    author.push({"shop.py": HOPELESS, "tool.py": "def main()\n    pass\n"})

    assert actions.nightly().status == 1
    assert "the till is gone" in github.pulls[0]["body"]


@pytest.mark.parametrize("amend", [False, True])
def test_a_persons_work_on_the_fix_branch_is_never_lost(actions, author, github, amend):
    author.push({"shop.py": TYPO})
    actions.nightly()
    author.push({"notes.txt": "mine"}, "heal/main")
    if amend:
        git(author.folder, "reset", "--soft", "HEAD~")
        git(author.folder, "commit", "--amend", "--no-edit")
        git(author.folder, "push", "--force", "origin", "HEAD:heal/main")
    theirs = github.branches()["heal/main"]
    author.push({"other.txt": "main moves on"})

    step = actions.nightly()

    assert (step.status, github.branches()["heal/main"]) == (4, theirs)
    assert "Someone has added" in step.commands[-1]


def test_a_name_that_holds_a_persons_commits_is_passed_over(actions, author, github):
    theirs = author.push({"notes.txt": "mine"}, "heal/main")
    author.push({"shop.py": TYPO})

    assert [actions.nightly().status for _ in range(2)] == [0, 0]
    assert github.branches()["heal/main"] == theirs
    assert [fix["head"]["ref"] for fix in github.pulls] == ["heal/main+2"]


def test_a_repair_that_a_person_closed_is_not_offered_again(actions, author, github):
    author.push({"shop.py": TYPO})
    actions.nightly()
    github.pulls[0]["state"] = "closed"

    step = actions.nightly()

    assert (step.status, len(github.pulls)) == (1, 1)
    assert "closed without merging" in step.summary


def test_a_push_of_heals_own_commit_starts_no_loop(actions, author, github):
    before = github.branches()["main"]
    (author.folder / "shop.py").write_text(TYPO)
    git(author.folder, "commit", "--all", "--message", "Repair\n\nHealed-by: heal")
    git(author.folder, "push", "origin", "HEAD:main")

    step = actions.ci("push", payload("push") | {"before": before})

    assert (step.status, list(github.branches()), len(github.issues)) == (1, ["main"], 1)


def test_when_actions_may_not_create_pull_requests_the_setting_is_named(actions, author, github):
    author.push({"shop.py": TYPO})
    github.may_create_pulls = False

    step = actions.nightly()

    assert step.status == 4
    assert "Allow GitHub Actions to create and approve pull requests" in step.commands[-1]
    assert f"{github.url}/Codertocat/Hello-World/compare/main...heal/main" in step.commands[-1]
    assert "heal/main" in github.branches()


def test_a_lost_answer_opens_one_pull_request(actions, author, github):
    author.push({"shop.py": TYPO})
    github.refusals["pulls_create"] = [Refusal(502, "Bad Gateway", after_effect=True)]

    assert (actions.nightly().status, github.writes) == (0, ["pulls_create"])


@pytest.mark.parametrize("before", ["0" * 40, "1" * 40], ids=["first push", "force push"])
def test_a_push_with_no_usable_start_checks_everything(actions, author, github, before):
    author.push({"tool.py": "def main()\n    pass\n"})

    assert actions.ci("push", payload("push") | {"before": before}).outputs["outcome"] == "repaired"


def test_other_branches_and_the_merge_queue_only_get_a_report(actions, github):
    pushed = actions.push({"shop.py": TYPO}, branch="feature")
    event = payload("merge_group")
    event["merge_group"]["base_sha"] = github.branches()["main"]
    queued = actions.ci("merge_group", event, "--deliver=branch", ref="refs/heads/feature")

    assert (pushed.status, queued.status, github.calls, len(github.branches())) == (1, 1, [], 2)
    assert queued.commands[0].startswith("::error file=shop.py")


def test_a_checkout_of_another_branch_is_not_proposed_for_main(actions, author, github):
    step = actions.nightly(commit=author.push({"shop.py": TYPO}, "develop"))

    assert (step.status, github.writes, list(github.branches())) == (1, [], ["develop", "main"])


def test_a_test_runner_that_misses_failures_is_an_error_and_closes_nothing(actions, github, self_test):
    step = actions.nightly(PYTEST_ADDOPTS="--collect-only")

    assert (step.status, github.calls) == (2, [])
    assert "self-test failed" in step.commands[-1]


def test_a_deleted_branch_needs_nothing(actions, github):
    assert (actions.ci("push", payload("push") | {"deleted": True}).status, github.calls) == (0, [])
