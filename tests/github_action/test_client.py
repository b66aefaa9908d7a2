"""Paging, limits and errors of the REST API."""

import pytest

from heal_action.core.errors import DeliveryError
from heal_action.github import event
from heal_action.github.repository import Repository

from .fake_github import API, NAME, PERSON, TOKEN, Refusal

MARKER = "<!-- heal:v1 comment heal -->"


@pytest.fixture
def repository(github, pauses):
    github.add_pull("feature")
    return Repository(github.url + API, TOKEN, NAME)


def test_the_comment_is_found_on_a_late_page_and_a_pasted_marker_is_not_it(repository, github):
    github.add(github.comments, on=1, body=MARKER, user=PERSON)
    for _ in range(110):
        github.add(github.comments, on=1, body=f"Another bot quotes {MARKER}")
    mine = github.add(github.comments, on=1, body=MARKER)

    assert repository.comment(1, MARKER).id == mine["id"]


def test_with_a_persons_token_heal_finds_its_comment_under_their_name(repository, github):
    github.user = PERSON
    github.add(github.comments, on=1, body=MARKER, user={"login": "stranger", "type": "User"})
    repository.add_comment(1, MARKER, MARKER)

    assert repository.comment(1, MARKER).user.login == PERSON["login"]


@pytest.mark.parametrize(
    ("refusal", "pause"),
    [
        (Refusal(403, "You have exceeded a secondary rate limit", headers={"Retry-After": 7}), 7),
        (Refusal(403, "API rate limit exceeded", headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1030}), 31),
        (Refusal(403, "You have exceeded a secondary rate limit"), 60),
        (Refusal(429, "Too Many Requests"), 60),
        (Refusal(502, "Bad Gateway"), 1),
    ],
)
def test_a_transient_error_is_retried(repository, github, pauses, refusal, pause):
    github.refusals["issues_create_comment"] = [refusal]

    repository.add_comment(1, MARKER, MARKER)

    assert (pauses, len(github.comments)) == ([pause], 1)


@pytest.mark.parametrize(
    ("refusal", "posts", "advice"),
    [
        (Refusal(403, "Resource not accessible by integration"), 1, "pull-requests: write"),
        (Refusal(401, "Bad credentials"), 1, "has expired"),
        (Refusal(429, "Too Many Requests", headers={"Retry-After": 3600}), 1, "again in 61 minutes"),
        (Refusal(429, "Too Many Requests"), 3, "rate limit"),
        (Refusal(502, "Bad Gateway"), 4, "again later"),
    ],
)
def test_a_lasting_error_ends_with_advice(repository, github, refusal, posts, advice):
    github.refusals["issues_create_comment"] = [refusal] * 20

    with pytest.raises(DeliveryError, match=advice):
        repository.add_comment(1, MARKER, MARKER)

    assert len(github.writes) == posts


def test_where_drafts_are_not_offered_the_pull_request_is_an_ordinary_one(author, repository, github):
    author.push({}, "heal/main")
    refused = [{"code": "custom", "message": "Draft pull requests are not supported in this repository."}]
    github.refusals["pulls_create"] = [Refusal(422, "Validation Failed", refused)]

    repository.add_pull("heal/main", "main", "title", "body", draft=True)

    assert github.pulls[-1]["draft"] is False


def test_a_pull_request_that_lost_its_marker_is_updated_and_not_doubled(author, repository, github):
    author.push({}, "heal/main")
    existing = github.add_pull("heal/main", body="edited by a person")

    assert repository.add_pull("heal/main", "main", "title", "body", draft=False).number == existing["number"]
    assert existing["body"] == "body"


def test_the_fake_notices_a_request_that_the_description_forbids(repository, github):
    repository.edit_pull(repository.pulls(state="open")[0], state="shut")

    assert "'shut' is not one of" in github.violations[0]
    github.violations.clear()


@pytest.mark.parametrize(
    ("server", "api"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example.com:8443", "https://git.example.com:8443/api/v3"),
    ],
)
def test_the_api_address_follows_from_the_servers(server, api):
    assert event.api_url(server) == api
