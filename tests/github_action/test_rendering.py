"""Suggestions, bodies, annotations and SARIF, from reports made for the purpose."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from heal_action.core.report import Change, ErrorRecord, Proof, RepairRecord, Report
from heal_action.github import comment, commits, job, posts, suggestions
from heal_action.github.artifact import Artifact
from heal_action.github.repository import Repository
from heal_action.output import annotations, sarif

from .fake_github import API, NAME, TOKEN
from .world import GOOD, TYPO

LINES = [f"line {number}" for number in range(1, 41)]


def report(**fields):
    return Report(run_id="1", correlation_id="1", started_at="", head="a" * 40, **fields)


def repair(*changes, summary="Repair it", diff="-old\n+new\n"):
    return RepairRecord("1", "names.x", "names", summary, "Because.", "sure", Proof("tests"), "", changes, diff)


def change(line, old, *new):
    return Change("a.txt", line, tuple(old), new)


@pytest.fixture
def suggest(author, github, open_pull):
    """Lines 7 to 13 and 37 to 40 are in the diff. Returns the file as it is after every suggestion is taken."""
    author.push({"a.txt": "".join(f"{line}\n" for line in LINES).replace("line 10", "old").replace("line 40", "old")})
    open_pull({"a.txt": "".join(f"{line}\n" for line in LINES)})

    def suggest(*repairs):
        patches = suggestions.split_diff(github.git("diff", "main...feature"))
        repository = Repository(github.url + API, TOKEN, NAME)
        suggestions.post(repository, 1, github.branches()["feature"], report(fixes_applied=repairs), patches)
        lines = list(LINES)
        for posted in sorted(github.review_comments, key=lambda posted: -posted["line"]):
            (block,) = [token for token in MarkdownIt().parse(posted["body"]) if token.info == "suggestion"]
            lines[posted.get("start_line", posted["line"]) - 1 : posted["line"]] = block.content.splitlines()
        return lines

    return suggest


@pytest.mark.parametrize(
    "changes",
    [
        [change(9, ["line 9", "line 10"], "both")],
        [change(10, ["line 10"])],
        [change(7, [], "inserted", "")],
        [change(41, [], "", "appended")],
        [change(10, ["line 10"], "```", "")],
        [change(8, ["line 8"], "one"), change(38, ["line 38"], "two")],
    ],
    ids=["range", "deletion", "insertion", "at the end", "fence and blank line", "two hunks"],
)
def test_taking_the_suggestions_makes_the_repair(suggest, changes):
    expected = list(LINES)
    for edit in reversed(changes):
        expected[edit.line - 1 : edit.line - 1 + len(edit.old)] = edit.new

    assert suggest(repair(*changes)) == expected


def test_what_does_not_fit_whole_and_exactly_is_not_suggested(suggest):
    half_outside = repair(change(1, [], "import os"), change(10, ["line 10"], "os"))
    over_the_edge = repair(change(13, ["line 13", "line 14"], "x"))
    after_another_repair = repair(change(9, ["line 9, repaired"], "x"))
    redacted = repair(change(8, ["line 8"], "key = '[redacted]'"))
    first, rival = (repair(change(11, ["line 11"], text)) for text in ("first", "rival"))

    lines = suggest(half_outside, over_the_edge, after_another_repair, redacted, first, rival)

    assert lines == [*LINES[:10], "first", *LINES[11:]]


@pytest.mark.parametrize("limit", [5000, posts.MAX_BODY])
def test_a_huge_report_is_cut_to_fit_and_keeps_its_command(limit):
    repairs = (repair(diff="+🙂 @octocat ```\n" * 900),) * 40
    artifact = Artifact("", report(fixes_applied=repairs), b"+x\n" * 9000, b"", quotable=True)

    body = comment.render(artifact, "77", limit=limit)

    assert 4900 < len(body.encode("utf-16-le")) // 2 <= limit
    assert body.count("<details") == body.count("</details>")
    last_block = [token for token in MarkdownIt().parse(body) if token.type == "fence"][-1]
    assert (last_block.info, "gh run download 77 --name heal " in last_block.content) == ("sh", True)


def test_a_secret_near_the_repair_is_in_no_post(actions, author, github, open_pull):
    def with_secret(text):
        return text.replace("def total", 'PASSWORD = "hunter2-hunter2"\n\ndef total')

    author.push({"shop.py": with_secret(GOOD)})

    step = actions.pull_request(open_pull({"shop.py": with_secret(TYPO)}))

    assert "hunter2" not in github.comments[0]["body"] + step.summary + step.log
    assert "gh run download" in github.comments[0]["body"]


def test_a_commit_subject_mentions_nobody_and_closes_nothing():
    subject = commits.subject(report(fixes_applied=(repair(summary="Ask @octocat\nfixes #1 [skip ci]"), repair())))

    assert subject == "Ask @ octocat fixes # 1 [ skip ci], and 1 more repair"


def test_job_names_are_safe_and_distinct():
    keys = [
        job.key(*given) for given in [("", ""), ("libs/api", "libs/api 3.12"), ("é", ""), ("ü", ""), ("", "x" * 99)]
    ]

    assert keys[:2] == ["", "libs-api-3.12"]
    assert len(set(keys)) == len(keys)
    assert all(re.fullmatch(r"[\w.-]{0,80}", key, re.ASCII) for key in keys)


def test_an_annotation_is_one_escaped_line():
    error = ErrorRecord("Key:Error", "100%\n::warning::x", path="a,b.py", line=3)

    assert annotations.render(report(directory="api/", errors_classified=(error,))) == (
        "::error file=api/a%2Cb.py,line=3,title=heal%3A Key%3AError::100%25%0A::warning::x\n"
    )


def test_annotations_stay_within_the_runners_limit():
    lines = annotations.render(report(errors_classified=(ErrorRecord("E", "m"),) * 25)).splitlines()

    assert (len(lines), lines[-1]) == (10, "::error title=heal::16 more are in the summary.")


def test_sarif_places_every_result_and_leaves_out_what_is_repaired():
    errors = (
        ErrorRecord("NameError", "x", path="a b.py", line=0, id="f1"),
        ErrorRecord("CommandFailed", "make failed"),
        ErrorRecord("F821", "y", fix_success=True, path="b.py", line=1),
    )

    (run,) = json.loads(sarif.render(report(directory="api/", errors_classified=errors)))["runs"]

    (result,) = run["results"]
    place = {"artifactLocation": {"uri": "api/a%20b.py"}, "region": {"startLine": 1}}
    assert result["locations"] == [{"physicalLocation": place}]
    assert run["tool"]["driver"]["rules"] == [{"id": result["ruleId"]}]
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"] == "make failed"


@pytest.mark.parametrize(("form", "start"), [("github", "::error file=shop.py,line=7,"), ("sarif", '{\n  "$schema"')])
def test_the_formats_of_heal_fix(repo, form, start):
    repo.commit({"shop.py": GOOD})
    repo.write({"shop.py": TYPO})

    assert repo.heal("--no-run", "--no-healing", "--format", form).output.startswith(start)
