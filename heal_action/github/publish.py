"""Posts what an unprivileged job found. Nothing from the artifact is run, applied or pushed."""

from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.github import comment, suggestions
from heal_action.github.artifact import read_artifacts
from heal_action.github.event import Event, WorkflowRun
from heal_action.github.repository import Pull, Repository
from heal_action.github.runner import Runner

UNTRUSTED_NOTE = (
    "<sub>This report was made in a job that ran the pull request's own code. Review it as you would that code.</sub>"
)


def publish(folder: Path, event: Event, repository: Repository, runner: Runner) -> None:
    run = event.payload.workflow_run
    if event.name != "workflow_run" or run is None:
        raise HealError(f"`heal publish` is for the workflow_run event, not {event.name}. Here, use `heal ci`.")
    artifacts = read_artifacts(folder)
    if any(artifact.report.head != run.head_sha for artifact in artifacts):
        raise HealError(f"The artifact was rejected: it is not about commit {run.head_sha}, which that run checked.")
    if not artifacts:
        runner.annotate("notice", f"There is no heal artifact in {folder}, so `heal ci` ended early. See its log.")
        return
    pulls = _pulls(repository, run)
    if not pulls:
        runner.annotate("notice", f"No open pull request is at {run.head_sha[:7]} any more, so nothing is posted.")
    for pull in pulls:
        for artifact in artifacts:
            comment.post(repository, pull.number, artifact, str(run.id), [UNTRUSTED_NOTE])
        if reports := [job.report for job in artifacts if job.report.fixes_applied or job.report.suggestions]:
            patches = {file.filename: file.patch for file in repository.changed_files(pull.number)}
            for report in reports:
                suggestions.post(repository, pull.number, run.head_sha, report, patches)


def _pulls(repository: Repository, run: WorkflowRun) -> list[Pull]:
    """Found from the event alone: a number in the artifact could name anyone's pull request."""
    if run.event != "pull_request" or not run.head_repository or not run.head_branch:
        return []
    source = run.head_repository.full_name
    pulls = repository.pulls(state="open", head=f"{source.partition('/')[0]}:{run.head_branch}")
    return [pull for pull in pulls if pull.head.sha == run.head_sha and pull.is_from(source)]
