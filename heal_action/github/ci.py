"""Chooses what to do for an event."""

import os

from heal_action.core.errors import HealError
from heal_action.github import on_branch, on_pull_request
from heal_action.github.checkout import git_settings
from heal_action.github.event import Event
from heal_action.github.job import Job

PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run")
BRANCH_EVENTS = ("push", "schedule", "workflow_dispatch", "repository_dispatch")


def refuse_privileged(event: Event) -> None:
    if event.name in PRIVILEGED_EVENTS:
        raise HealError(
            f"`heal ci` runs the project's code, and under {event.name} that could be a stranger's code with your "
            "token and secrets. Use `pull_request`; for forks, the workflows heal-forks.yml and heal-publish.yml."
        )


def trust_workspace() -> None:
    """In a container job the checkout belongs to another user, and git refuses it."""
    if workspace := os.environ.get("GITHUB_WORKSPACE"):
        os.environ.update(git_settings(("safe.directory", workspace), ("safe.directory", f"{workspace}/*")))


def run(job: Job) -> int:
    payload = job.event.payload
    if job.checkout.holds_credentials:
        advice = "Set `persist-credentials: false` on actions/checkout; heal does not need it there."
        job.runner.annotate("warning", f"The checkout holds a token that the project's code can read. {advice}")
    if payload.pull_request:
        return on_pull_request.run(job, payload.pull_request)
    if job.event.name == "pull_request":
        raise HealError("The event's payload names no pull request. Check GITHUB_EVENT_PATH.")
    if payload.deleted:
        job.runner.annotate("notice", "The push deleted its branch, so there is nothing to heal.")
        return 0
    if job.event.name in BRANCH_EVENTS:
        return on_branch.run(job)
    return on_branch.report_only(job, payload.merge_group.base_sha if payload.merge_group else "")
