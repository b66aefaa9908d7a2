"""Reads and writes the comments, reviews, pull requests and issues of one GitHub repository."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from msgspec import Struct

from heal_action.core.errors import DeliveryError
from heal_action.github.client import ApiError, Client, ForbiddenError


class User(Struct, frozen=True):
    login: str = ""
    type: str = ""


class Repo(Struct, frozen=True):
    full_name: str = ""
    default_branch: str = ""


class PullRef(Struct, frozen=True):
    ref: str = ""
    sha: str = ""
    repo: Repo | None = None
    """None when the fork was deleted."""


class Post(Struct, frozen=True):
    """A comment, review, issue or pull request."""

    id: int = 0
    number: int = 0
    body: str | None = None
    user: User | None = None
    html_url: str = ""


class Issue(Post, frozen=True):
    pull_request: object = None


class Pull(Post, frozen=True):
    head: PullRef = PullRef()
    base: PullRef = PullRef()
    merged_at: str | None = None

    def is_from(self, repository: str) -> bool:
        return self.head.repo is not None and self.head.repo.full_name.lower() == repository.lower()


class ChangedFile(Struct, frozen=True):
    filename: str
    patch: str = ""


class Verification(Struct, frozen=True):
    verified: bool = False


class GitObject(Struct, frozen=True):
    sha: str
    verification: Verification = Verification()


@contextmanager
def _needs_permission(scope: str) -> Iterator[None]:
    try:
        yield
    except ForbiddenError as error:
        raise ForbiddenError(f"{error} The token needs the permission `{scope}: write`.") from None


class Repository:
    def __init__(self, api_url: str, token: str, name: str) -> None:
        self.name = name
        self._credentials = api_url, token
        self._path = f"/repos/{name}"

    @cached_property
    def _client(self) -> Client:
        return Client(*self._credentials)

    @cached_property
    def _login(self) -> str:
        """Empty for a workflow's or an app's token, which may not ask."""
        try:
            return self._client.get("/user", User).login
        except ForbiddenError:
            return ""
        except ApiError as error:
            if error.status in (401, 404):
                return ""
            raise

    def is_own(self, post: Post, marker: str) -> bool:
        """Whether a post is heal's. Anyone can paste a marker, so the author counts too."""
        if not (post.user and (post.body or "").startswith(marker)):
            return False
        return post.user.type == "Bot" or post.user.login == self._login

    def default_branch(self) -> str:
        return self._client.get(self._path, Repo).default_branch

    def add_git_object(self, collection: str, **fields: object) -> GitObject:
        """A blob, tree or commit. Nothing refers to it yet, so making it twice does no harm."""
        return self._client.create(f"{self._path}/git/{collection}", GitObject, lambda: None, **fields)

    def comment(self, number: int, marker: str) -> Post | None:
        comments = self._client.pages(f"{self._path}/issues/{number}/comments", Post)
        return next((comment for comment in comments if self.is_own(comment, marker)), None)

    @_needs_permission("pull-requests")
    def add_comment(self, number: int, marker: str, body: str) -> None:
        path = f"{self._path}/issues/{number}/comments"
        self._client.create(path, Post, lambda: self.comment(number, marker), body=body)

    @_needs_permission("pull-requests")
    def edit_comment(self, comment: Post, body: str) -> None:
        if comment.body != body:
            self._client.update(f"{self._path}/issues/comments/{comment.id}", body=body)

    def review_comments(self, number: int) -> list[Post]:
        return self._client.pages(f"{self._path}/pulls/{number}/comments", Post)

    @_needs_permission("pull-requests")
    def add_review(self, number: int, commit: str, body: str, comments: list[dict[str, str | int]]) -> None:
        def find() -> Post | None:
            return next((post for post in self.review_comments(number) if post.body == comments[0]["body"]), None)

        fields = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": comments}
        self._client.create(f"{self._path}/pulls/{number}/reviews", Post, find, **fields)

    def changed_files(self, number: int) -> list[ChangedFile]:
        return self._client.pages(f"{self._path}/pulls/{number}/files", ChangedFile)

    def pulls(self, **query: str) -> list[Pull]:
        return self._client.pages(f"{self._path}/pulls", Pull, **query)

    def pulls_from(self, branch: str, state: str = "open") -> list[Pull]:
        return self.pulls(state=state, head=f"{self.name.partition('/')[0]}:{branch}")

    def add_pull(self, branch: str, base: str, title: str, body: str, draft: bool) -> Pull:
        def find() -> Pull | None:
            return next((pull for pull in self.pulls_from(branch) if pull.base.ref == base), None)

        try:
            fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
            with _needs_permission("pull-requests"):
                return self._client.create(f"{self._path}/pulls", Pull, find, **fields)
        except ForbiddenError as error:
            if "not permitted to create" not in str(error):
                raise
            raise DeliveryError(
                'Actions may not create pull requests here. Turn on "Allow GitHub Actions to create and approve '
                "pull requests\" under Settings > Actions > General, or give heal an app's token."
            ) from None
        except ApiError as error:
            if draft and "draft pull requests are not supported" in str(error).lower():
                return self.add_pull(branch, base, title, body, draft=False)
            if "already exists" in str(error) and (existing := find()):
                self.edit_pull(existing, title=title, body=body)
                return existing
            raise

    @_needs_permission("pull-requests")
    def edit_pull(self, pull: Pull, **fields: str) -> None:
        self._client.update(f"{self._path}/pulls/{pull.number}", **fields)

    @_needs_permission("issues")
    def issue(self, marker: str) -> Issue | None:
        issues = self._client.pages(f"{self._path}/issues", Issue, state="open")
        return next((issue for issue in issues if not issue.pull_request and self.is_own(issue, marker)), None)

    @_needs_permission("issues")
    def add_issue(self, marker: str, title: str, body: str) -> Issue:
        return self._client.create(f"{self._path}/issues", Issue, lambda: self.issue(marker), title=title, body=body)

    @_needs_permission("issues")
    def edit_issue(self, issue: Issue, **fields: str) -> None:
        self._client.update(f"{self._path}/issues/{issue.number}", **fields)
