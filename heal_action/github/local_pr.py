"""`heal run --pr`: a run's patch as a pull request, from a developer's machine."""

import os
import re
import subprocess
from urllib.parse import urlsplit

from heal_action.core.errors import DeliveryError, HealError
from heal_action.engine.result import Result
from heal_action.github import commits
from heal_action.github.checkout import Checkout
from heal_action.github.event import api_url
from heal_action.github.fix_branch import FixBranch
from heal_action.github.repository import Repository
from heal_action.project.files import digest

_REMOTE = re.compile(r"(?:\w+://)?(?:[^@/]*@)?(?P<host>[^:/]+)(?::\d+(?=/))?[:/](?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?")


def open_pull_request(result: Result) -> str:
    """Returns its address, or raises `DeliveryError`. The branch, the index, HEAD and the files stay as they are."""
    try:
        return _open(result)
    except HealError as error:
        raise DeliveryError(f"No pull request was opened. {error} The patch is in {result.folder}") from None


def _open(result: Result) -> str:
    server = (os.environ.get("GITHUB_SERVER_URL") or f"https://{os.environ.get('GH_HOST') or 'github.com'}").rstrip("/")
    host = urlsplit(server).hostname or ""
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or _token_from_gh(host)
    if not token:
        raise DeliveryError("There is no GitHub token. Set GITHUB_TOKEN, or run `gh auth login`.")
    checkout = Checkout(result.root, server, token)
    name = os.environ.get("GITHUB_REPOSITORY") or _origin_name(checkout, host)
    repository = Repository(os.environ.get("GITHUB_API_URL") or api_url(server), token, name)

    head = checkout.head
    base = checkout.query("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/") or repository.default_branch()
    tip = checkout.remote_tip(f"refs/heads/{base}")
    if not tip or checkout.merge_base(tip, head) != head:
        raise DeliveryError(f"It would publish commits that {base} on origin lacks. Push your branch first.")
    branch = f"heal/run-{digest(base.encode() + result.patch)[:12]}"
    fix = FixBranch(checkout, repository, f"{server}/{name}", branch, base)
    identity = commits.BOT if os.environ.get("GITHUB_ACTIONS") == "true" else {}
    return fix.deliver(head, result.patch, result.report, identity)[1]


def _origin_name(checkout: Checkout, host: str) -> str:
    """The server comes from the environment, so that a remote's address cannot choose where the token goes."""
    found = _REMOTE.fullmatch(checkout.query("config", "remote.origin.url"))
    if not found or found["host"].lower() not in (host, f"ssh.{host}"):
        raise DeliveryError(
            f"The remote `origin` is not a repository on {host}. "
            "Set GITHUB_SERVER_URL for another server, or GITHUB_REPOSITORY to owner/name."
        )
    return found["name"]


def _token_from_gh(host: str) -> str:
    command = ["gh", "auth", "token", "--hostname", host]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip()
