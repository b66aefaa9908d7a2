"""The event that started this job: the `GITHUB_*` variables and the event's payload."""

import re
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from heal_action.core.errors import HealError
from heal_action.github.repository import Pull, Repo, Repository, User

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class MergeGroup(Struct, frozen=True):
    base_sha: str


class WorkflowRun(Struct, frozen=True):
    id: int
    event: str
    head_sha: str
    head_branch: str | None = None
    head_repository: Repo | None = None


class Payload(Struct, frozen=True):
    repository: Repo = Repo()
    sender: User = User()
    pull_request: Pull | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    ref: str = ""
    before: str = ""
    deleted: bool = False


class Event(Struct, frozen=True):
    name: str
    payload: Payload
    repository: str
    ref: str
    run_id: str
    server_url: str
    api_url: str

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> "Event":
        for name in ("GITHUB_EVENT_NAME", "GITHUB_REPOSITORY"):
            if not environment.get(name):
                raise HealError(f"{name} is not set: this command is for GitHub Actions. Elsewhere, use `heal fix`.")
        server_url = (environment.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")
        payload = _payload(environment.get("GITHUB_EVENT_PATH", ""))
        return cls(
            name=environment["GITHUB_EVENT_NAME"],
            payload=payload,
            repository=environment["GITHUB_REPOSITORY"],
            ref=environment.get("GITHUB_REF") or payload.ref or f"refs/heads/{payload.repository.default_branch}",
            run_id=environment.get("GITHUB_RUN_ID", ""),
            server_url=server_url,
            api_url=environment.get("GITHUB_API_URL") or api_url(server_url),
        )

    @property
    def branch(self) -> str:
        """Empty for a tag or a pull request."""
        return self.ref.removeprefix("refs/heads/") if self.ref.startswith("refs/heads/") else ""

    @property
    def from_fork(self) -> bool:
        pull = self.payload.pull_request
        return pull is not None and not pull.is_from(self.repository)

    @property
    def from_dependabot(self) -> bool:
        users = self.payload.sender, self.payload.pull_request and self.payload.pull_request.user
        return any(user and user.login == "dependabot[bot]" for user in users)

    @property
    def usually_read_only(self) -> bool:
        return self.from_fork or self.from_dependabot

    def connect(self, token: str) -> Repository:
        return Repository(self.api_url, token, self.repository)


def is_commit(text: str) -> bool:
    """False too for the zeros that stand for "none"."""
    return bool(_COMMIT.fullmatch(text) and text.strip("0"))


def api_url(server_url: str) -> str:
    scheme, _, host = server_url.partition("://")
    return f"{scheme}://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{server_url}/api/v3"


def _payload(path: str) -> Payload:
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=Payload) if path else Payload()
    except (OSError, msgspec.DecodeError) as error:
        raise HealError(f"GITHUB_EVENT_PATH must name the event's JSON payload: {error}") from None
