"""The second of the pair of workflows, and what it does with bad input."""

import contextlib
import json
import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from heal_action.core.errors import HealError
from heal_action.github import artifact, comment, posts

from .world import TYPO, live_markdown, payload

FORK = "stranger/Hello-World"


@pytest.fixture
def fork(actions, author, open_pull, tmp_path):
    """A fork's pull request, healed without privileges, and its downloaded artifact."""
    pull = open_pull({"shop.py": TYPO}, head_repository=FORK)
    folder = Path(shutil.copytree(actions.pull_request(pull, "--deliver=none").outputs["folder"], tmp_path / "in/heal"))
    event = author.workflow_run_event(pull, 77)
    return SimpleNamespace(
        pull=pull, folder=folder, publish=lambda: actions.step("workflow_run", event, "publish", str(folder.parent))
    )


def rewrite(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def test_the_result_is_posted_once_on_the_pull_request_that_the_event_names(fork, github):
    github.add_pull("feature")
    github.add_pull("feature", head_repository="stranger/another")
    before = github.branches()

    assert [fork.publish().status for _ in range(2)] == [0, 0]

    (comment,), (suggestion,) = github.comments, github.review_comments
    assert comment["on"] == suggestion["on"] == fork.pull["number"]
    assert "+    return sum(prices)" in comment["body"]
    assert github.branches() == before


def test_nothing_is_posted_once_the_pull_request_has_moved_on(fork, author, github):
    author.push({}, "feature")

    assert (fork.publish().status, github.writes) == (0, [])


def test_a_bad_artifact_is_refused(fork, github, tmp_path):
    report, patch, job = (fork.folder / name for name in (artifact.REPORT, artifact.PATCH, artifact.MANIFEST))
    good = shutil.copytree(fork.folder, tmp_path / "good")
    damages = {
        "not about commit": lambda: rewrite(report, lambda content: content | {"head": "1" * 40}),
        "another version": lambda: rewrite(report, lambda content: content | {"schema": 99}),
        "Expected `array`": lambda: rewrite(report, lambda content: content | {"fixes_applied": 1}),
        "outside the project": lambda: rewrite(report, lambda content: content | {"directory": "../"}),
        "job name": lambda: rewrite(job, lambda content: content | {"key": "two words"}),
        "isoformat": lambda: rewrite(report, lambda content: content | {"started_at": "@octocat"}),
        "truncated": lambda: report.write_text("{"),
        "over 5 MB": lambda: patch.write_bytes(b" " * (artifact.MAX_BYTES + 1)),
        "'.git/config'": lambda: patch.write_text(patch.read_text().replace("shop.py", ".git/config")),
        "more than edit": lambda: patch.write_text("diff --git a/link b/link\nnew file mode 120000\n"),
        "not a plain file": lambda: (patch.unlink(), patch.symlink_to(good / artifact.PATCH)),
    }
    for reason, damage in damages.items():
        damage()
        step = fork.publish()
        assert (step.status, github.calls) == (2, []), reason
        assert reason in step.log
        shutil.rmtree(fork.folder)
        shutil.copytree(good, fork.folder)


def test_every_text_in_the_report_stays_text(fork, github):
    words = "`x\n\n@octocat fixes #1 <img src=x> [here](page.html) ``` \n```\n@octocat"

    def filled(value, key=""):
        if isinstance(value, dict):
            return {name: filled(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [filled(item) for item in value or [words] * (key in ("notes", "recommendations", "tests"))]
        is_checked = key in ("head", "level", "final_status", "verdict", "directory", "started_at")
        return words if isinstance(value, str) and not is_checked else value

    def unrepaired_too(content):
        errors = content["errors_classified"]
        more = {"errors_classified": [*errors, errors[0] | {"fix_success": False}], "advice": errors}
        more |= {"metrics": [{"name": "", "unit": "", "before": 1, "after": 2}], "model_usage": {"model": ""}}
        return filled(content | more | {"suggestions": content["fixes_applied"], "final_status": "failed_unfixable"})

    rewrite(fork.folder / artifact.REPORT, unrepaired_too)

    assert fork.publish().status == 0
    live = live_markdown(github.comments[0]["body"])
    assert [word for word in ("@octocat", "#1", "<img", "href") if word in live] == []


def test_a_token_that_may_not_post_fails_the_delivery(fork, github):
    github.read_only = True

    step = fork.publish()

    assert step.status == 4
    assert "pull-requests: write" in step.log


def test_a_run_that_left_no_artifact_is_no_error(actions):
    step = actions.step("workflow_run", payload("workflow_run"), "publish", "nothing-downloaded")

    assert step.status == 0
    assert "no heal artifact" in step.log


def test_other_events_are_refused(actions):
    assert actions.step("push", payload("push"), "publish", ".").status == 2


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_any_report_is_refused_or_rendered_as_text(fork):
    rng, rendered = random.Random(1), 0
    report = fork.folder / artifact.REPORT
    good = report.read_text()
    values = [None, True, -1, 0, 10**30, 1e308, "", "\0", "`" * 9, "x" * 70_000, "\n@octocat <img src=x>", [], [""], {}]
    for _ in range(600):
        content = json.loads(good)
        holder, key = rng.choice(list(places(content)))
        holder[key] = rng.choice(values)
        report.write_text(json.dumps(content))
        with contextlib.suppress(HealError):
            body = comment.render(artifact.read(fork.folder), "77")
            assert len(body) <= posts.MAX_BODY
            assert "@octocat" not in live_markdown(body)
            rendered += 1
    assert rendered > 50
