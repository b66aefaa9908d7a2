"""Turns a verified patch into a commit and pushes it, leaving HEAD, the index and the working tree alone."""

import hashlib
import re
import tempfile
from pathlib import Path

from heal_action.core.errors import DeliveryError
from heal_action.core.report import Report
from heal_action.github.checkout import Checkout
from heal_action.github.client import ForbiddenError
from heal_action.project.git import GitError

TRAILER = "Healed-by: heal"
_BOT = {"NAME": "github-actions[bot]", "EMAIL": "41898282+github-actions[bot]@users.noreply.github.com"}
BOT = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in _BOT.items()}
MAX_LISTED = 50

_PUSH_ADVICE = {
    r"stale info|fetch first|non-fast-forward": "The branch has moved since this run began. Run heal on its new head.",
    r"create or update workflow": (
        "This token may not push a commit whose workflow files differ from the default branch's. "
        "Bring the branch up to date, or give heal a token with the `workflows` permission."
    ),
    r"verified signatures|must be signed": (
        "The repository requires signed commits, and GitHub signs them only for a workflow's or an app's token."
    ),
    r"protected branch|rule violations|GH006|GH013": "A branch rule forbids it. Use `deliver: branch`, or exempt heal.",
    r"cannot lock ref|file conflict": "Another branch is in the way, such as one called `heal`. Rename it.",
}


def subject(report: Report) -> str:
    first, *others = [repair.summary for repair in report.fixes_applied if repair.diff] or ["Repair the code"]
    text = _plain_line(first)
    more = f", and {len(others)} more repair{'s' * (len(others) > 1)}" if others else ""
    return (text if len(text) <= 80 else f"{text[:79]}…") + more


def create(
    checkout: Checkout,
    parent: str,
    patch: bytes,
    report: Report,
    identity: dict[str, str],
    fix_branch: str = "",
    *,
    is_replaceable: bool = False,
) -> str:
    """A commit that is `parent` and the patch, and nothing else. Dependabot rebases over one that is replaceable."""
    tree = _tree(checkout, parent, patch)
    repairs = [repair for repair in report.fixes_applied if repair.diff][:MAX_LISTED]
    body = [_plain_line(f"- {repair.summary}. {repair.reason} {repair.proof.detail}") for repair in repairs]
    body += ["", "[dependabot skip]"] * is_replaceable
    trailers = [TRAILER, _checksum_trailer(fix_branch, tree, parent)] if fix_branch else [TRAILER]
    message = "\n".join([subject(report), "", *body, "", *trailers, ""]).encode(errors="replace")
    try:
        return checkout.run("commit-tree", "-p", parent, tree, stdin=message, env=identity).decode().strip()
    except GitError as error:
        raise DeliveryError(f"The commit could not be made. {error}") from None


def is_by_heal(checkout: Checkout, commit: str) -> bool:
    return TRAILER in _lines(checkout, commit)


def is_untouched(checkout: Checkout, commit: str, fix_branch: str) -> bool:
    """Whether a fix branch is as heal pushed it: nobody has added to it, amended it or rebased it."""
    return _checksum_trailer(fix_branch, *content(checkout, commit)) in _lines(checkout, commit)


def content(checkout: Checkout, commit: str) -> list[str]:
    """A commit's tree and parents."""
    lines = _lines(checkout, commit)
    return [line.split()[1] for line in lines[: lines.index("")] if line.startswith(("tree ", "parent "))]


def push(checkout: Checkout, commit: str, branch: str, expected: str) -> None:
    """Moves `branch` only if it is still at `expected`; with that empty, only if it does not exist."""
    ref = f"refs/heads/{branch}"
    flags = ["--quiet", "--no-follow-tags", "--recurse-submodules=no", f"--force-with-lease={ref}:{expected}"]
    try:
        checkout.remote("push", *flags, "origin", f"{commit}:{ref}")
    except GitError as error:
        refused = f"The push to {branch} was refused."
        for pattern, advice in _PUSH_ADVICE.items():
            if re.search(pattern, str(error), re.IGNORECASE):
                raise DeliveryError(f"{refused} {advice} {error}") from None
        if re.search(r"error: 403|denied|not granted|could not read Username|Authentication failed", str(error)):
            raise ForbiddenError(f"{refused} The token needs the permission `contents: write`. {error}") from None
        raise DeliveryError(f"{refused} {error}") from None


def _tree(checkout: Checkout, parent: str, patch: bytes) -> str:
    with tempfile.TemporaryDirectory(prefix="heal-") as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        checkout.run("read-tree", parent, env=index)
        # Where git converts newlines, the working tree's CRLF is a bare line feed in the commit.
        for candidate in dict.fromkeys([patch, patch.replace(b"\r\n", b"\n")]):
            try:
                checkout.run("apply", "--cached", "--whitespace=nowarn", stdin=candidate, env=index)
                return checkout.text("write-tree", env=index)
            except GitError as error:
                problem = error
    raise DeliveryError(f"The repair builds on changes that are not committed. Commit and push them first. {problem}")


def _lines(checkout: Checkout, commit: str) -> list[str]:
    return checkout.text("cat-file", "commit", commit).split("\n")


def _checksum_trailer(*facts: str) -> str:
    """No longer matches once the commit is amended, rebased or moved to another branch."""
    return f"Heal-Seal: v1 {hashlib.sha256(' '.join(facts).encode()).hexdigest()[:16]}"


def _plain_line(text: str) -> str:
    """One line that mentions nobody, closes no issue and skips no CI. Commit messages have no code spans."""
    return re.sub(
        r"[#@](?=\w)|GH-(?=\d)|/issues/|\[(?=skip |ci skip|no ci|actions skip)", r"\g<0> ", " ".join(text.split())
    )
