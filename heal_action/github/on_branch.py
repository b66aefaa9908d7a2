"""`heal ci` on a push, a schedule or a manual run: one fix pull request, or else one issue, while a branch is red."""

from contextlib import suppress

from heal_action.core.errors import HealError
from heal_action.core.settings import Scope
from heal_action.engine.result import Result
from heal_action.github import comment, commits, posts
from heal_action.github.artifact import Artifact
from heal_action.github.event import is_commit
from heal_action.github.fix_branch import FixBranch
from heal_action.github.job import Job
from heal_action.github.repository import Issue, Post
from heal_action.output import markdown
from heal_action.project.git import GitError

EVERYTHING = Scope(everything=True)


def report_only(job: Job, before: str) -> int:
    return job.finish(job.record(job.heal(_since(job, before) or EVERYTHING)))


def run(job: Job) -> int:
    event, head = job.event, job.checkout.head
    pushed = event.name == "push"
    before = event.payload.before if pushed else ""
    mode = _mode(job)
    if mode == "none":
        return report_only(job, before)

    fix = job.fix_branch(event.branch, event.branch)
    marker = posts.marker("issue", fix.name)
    open_posts = _open_posts(job, fix, marker)
    # While the branch is red, its change is everything since it was last green, and not just this push.
    change = _since(job, next(filter(None, (posts.read_state(post, "since") for post in open_posts)), before))
    scope, result = _heal(job, change, thorough=bool(open_posts) or not pushed, for_push=mode != "comment")
    artifact = job.record(result)

    if _is_outdated(job, head):
        job.notice(f"The checkout is not the newest commit of `{event.branch}`, so nothing is posted or pushed for it.")
    elif artifact.patch and mode != "comment" and not (pushed and commits.is_by_heal(job.checkout, head)):
        with job.delivering("open the fix pull request", required=True):
            delivered = fix.deliver(head, artifact.patch, artifact.report, commits.BOT, job.settings.draft, scope.since)
            job.commit, job.pull_request = delivered
            job.runner.annotate("notice", note := f"The repairs are in {job.pull_request}")
            job.notes.append(note)
        if job.pull_request and not artifact.report.tests_could_not_run:
            _close_issue(job, marker, open_posts, f"heal has a repair in {job.pull_request}")
    else:
        _without_pull_request(job, artifact, fix, marker, open_posts, scope.since)
    return job.finish(artifact, fix_is_waiting=bool(job.pull_request) and artifact.report.green and not pushed)


def _mode(job: Job) -> str:
    branch = job.event.branch
    if not branch or branch.startswith("heal/") or job.delivery_mode("") == "none":
        return "none"
    default_branch = job.event.payload.repository.default_branch
    if not default_branch and job.event.name != "schedule":  # a schedule runs on no other
        with suppress(HealError):
            default_branch = job.repository.default_branch()
    mode = job.delivery_mode("branch" if default_branch in ("", branch) else "none")
    if mode == "commit":
        job.runner.annotate("notice", "`deliver: commit` is for pull requests. Here the repairs go to a fix branch.")
    return mode


def _since(job: Job, before: str) -> Scope | None:
    """None for a new branch, or when a force push has taken the commit away. Gets history for the repairers too."""
    with suppress(GitError):
        if not is_commit(before):
            job.checkout.fetch(job.checkout.head)
        elif (base := job.checkout.merge_base(before, job.checkout.head)) not in ("", job.checkout.head):
            return Scope(since=base)
    return None


def _heal(job: Job, change: Scope | None, thorough: bool, for_push: bool) -> tuple[Scope, Result]:
    if change:
        result = job.heal(change, for_push)
        # A healthy change does not show that what an earlier run found is gone.
        if result.patch or not result.report.green or not thorough:
            return change, result
    return EVERYTHING, job.heal(EVERYTHING, for_push)


def _open_posts(job: Job, fix: FixBranch, marker: str) -> list[Post]:
    """A failure here comes up again, and is reported, if there is something to deliver."""
    found: list[Post | None] = []
    with suppress(HealError):
        found.append(fix.pull)
        found.append(job.repository.issue(marker))
    return [post for post in found if post]


def _is_outdated(job: Job, head: str) -> bool:
    """After a push, only the newest commit's job may post. Other runs need only be on the branch."""
    try:
        tip = job.checkout.remote_tip(job.event.ref)
        return tip not in ("", head) and (job.event.name == "push" or job.checkout.merge_base(tip, head) != head)
    except GitError:
        return False


def _without_pull_request(
    job: Job, artifact: Artifact, fix: FixBranch, marker: str, open_posts: list[Post], since: str
) -> None:
    branch, head = job.event.branch, artifact.report.head[:7]
    reason = f"{markdown.code(branch)} is green at {head}."
    if missing := artifact.report.not_checked:
        reason += f" Not checked: {markdown.prose(', '.join(dict.fromkeys(check.label for check in missing)))}."
    if artifact.broken:
        reason = f"This patch is out of date at {head}."
        with job.delivering("post the issue"):
            title = f"heal: {branch} is broken" + (f" ({job.key})" if job.key else "")
            header = f"{markdown.code(branch)} is broken at {head}."
            footer = comment.how_to_apply(artifact, job.event.run_id)
            body = posts.body(marker + posts.state_line(since=since), artifact.report, header, footer)
            if issue := job.repository.issue(marker):
                job.repository.edit_issue(issue, body=body)
            job.notes.append(f"The diagnosis is in {(issue or job.repository.add_issue(marker, title, body)).html_url}")
    if artifact.report.tests_could_not_run:
        job.notice("The tests could not run, so heal closes no issue or pull request.")
        return
    if not artifact.broken:
        _close_issue(job, marker, open_posts, reason)
    with job.delivering("close the fix pull request"):
        fix.close(reason)


def _close_issue(job: Job, marker: str, open_posts: list[Post], reason: str) -> None:
    for post in open_posts:
        if isinstance(post, Issue):
            with job.delivering("close the issue"):
                job.repository.edit_issue(post, state="closed", body=posts.closed(marker, reason, post))
