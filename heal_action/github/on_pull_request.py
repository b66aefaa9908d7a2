"""`heal ci` on a pull request: a comment and suggestions, and on request a commit or a fix branch."""

from contextlib import suppress

from heal_action.core.errors import HealError
from heal_action.core.settings import Scope
from heal_action.engine.result import Result
from heal_action.github import comment, commits, posts, signing, suggestions
from heal_action.github.artifact import Artifact
from heal_action.github.event import is_commit
from heal_action.github.job import Job
from heal_action.github.repository import Pull
from heal_action.output import markdown
from heal_action.project.git import GitError


def run(job: Job, pull: Pull) -> int:
    mode, base = job.delivery_mode("comment"), _merge_base(job, pull)
    may_push = mode in ("commit", "branch")
    artifact = job.record(_heal_head(job, pull.head.sha, Scope(since=base), may_push))
    if mode != "none" and _is_outdated(job, pull):
        job.notice("The pull request has newer commits, so nothing is posted or pushed for this one.")
    elif mode != "none":
        if may_push:
            _push(job, pull, artifact, mode)
        committed = bool(job.commit and not job.pull_request)
        with job.delivering("post the comment"):
            left_to_apply = artifact._replace(patch=b"") if committed else artifact
            comment.post(job.repository, pull.number, left_to_apply, job.event.run_id, job.notes)
        if job.delivery != "read-only" and not committed:
            with job.delivering("post the review suggestions"):
                patches = suggestions.split_diff(job.checkout.diff(base, pull.head.sha))
                suggestions.post(job.repository, pull.number, pull.head.sha, artifact.report, patches)
    return job.finish(artifact)


def _merge_base(job: Job, pull: Pull) -> str:
    if not (is_commit(pull.base.sha) and is_commit(pull.head.sha)):
        raise HealError("The event's payload lacks the pull request's base and head commits. Check GITHUB_EVENT_PATH.")
    try:
        base = job.checkout.merge_base(pull.base.sha, pull.head.sha)
    except GitError as error:
        advice = "Give the token `contents: read`, or set `fetch-depth: 0` on actions/checkout."
        raise HealError(f"The pull request's history could not be fetched. {advice} {error}") from None
    if not base:
        raise HealError("The pull request shares no history with its base branch. Rebase it.")
    return base


def _heal_head(job: Job, head: str, scope: Scope, for_push: bool) -> Result:
    """By default the checkout is a merge with the base branch, whose lines and tests are not the pull request's."""
    if job.checkout.head == head:
        return job.heal(scope, for_push)
    try:
        with job.checkout.at(head):
            result = job.heal(scope, for_push)
            if result.patch and not job.settings.dry_run:
                with suppress(GitError):
                    job.checkout.run("apply", "--reverse", "--whitespace=nowarn", stdin=result.patch)
            return result
    except GitError as error:
        advice = "Set `ref: ${{ github.event.pull_request.head.sha }}` on actions/checkout."
        raise HealError(f"The pull request's own commit could not be checked out. {advice} {error}") from None


def _is_outdated(job: Job, pull: Pull) -> bool:
    """A slow or repeated job must not overwrite what a newer commit's job has posted."""
    try:
        return job.checkout.remote_tip(f"refs/pull/{pull.number}/head") not in ("", pull.head.sha)
    except GitError:
        return False


def _push(job: Job, pull: Pull, artifact: Artifact, mode: str) -> None:
    fix = job.fix_branch(f"pr-{pull.number}", pull.head.ref)
    if not artifact.patch:
        if not (job.event.from_fork or artifact.report.tests_could_not_run):
            with job.delivering("close the fix pull request"):
                fix.close(f"heal has no repair to offer for {pull.head.sha[:7]}.")
    elif job.event.from_fork:
        job.notice("heal cannot push to a fork, so apply the repairs as shown below.")
    elif commits.is_by_heal(job.checkout, pull.head.sha):
        job.notice("The last commit is heal's own, and heal never pushes on top of that.")
    elif mode == "commit" and pull.head.ref != job.event.payload.repository.default_branch:
        with job.delivering("push the commit", required=True):
            patch, report, is_bots = artifact.patch, artifact.report, job.event.from_dependabot
            commit = commits.create(job.checkout, pull.head.sha, patch, report, commits.BOT, is_replaceable=is_bots)
            commit = signing.signed(job.checkout, job.repository, commit)
            commits.push(job.checkout, commit, pull.head.ref, expected=pull.head.sha)
            job.commit = commit
            pushed = f"heal pushed the repairs as `{commit[:7]}`: pull before you continue."
            job.notice(f"{pushed} {posts.CI_WILL_NOT_START}")
    else:
        with job.delivering("open the fix pull request", required=True):
            delivered = fix.deliver(pull.head.sha, artifact.patch, artifact.report, commits.BOT, job.settings.draft)
            job.commit, job.pull_request = delivered
            job.notes.append(f"To get the repairs into {markdown.code(pull.head.ref)}, merge {job.pull_request}")
