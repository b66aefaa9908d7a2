"""The git checkout that a job works in, and its `origin`."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.project.git import DIFF, Git, GitError

DEPTH = 200


class Checkout(Git):
    def __init__(self, folder: Path, server_url: str, token: str) -> None:
        found = Git.discover(folder)
        if not found:
            raise HealError(f"{folder} is not a git checkout. In a workflow, run actions/checkout first.")
        super().__init__(found.top)
        self._server_url, self._token = server_url, token

    def remote(self, *arguments: str) -> str:
        """Runs a command that talks to `origin`. The token is in this one process's environment, and in no file."""
        # A hook would see the token, and the project's code may have left one.
        settings = [("core.hooksPath", os.devnull)]
        if self._token:
            basic = base64.b64encode(f"x-access-token:{self._token}".encode()).decode()
            header = f"http.{self._server_url}/.extraheader"
            # The empty value drops a header that actions/checkout stored: GitHub refuses two.
            settings += [(header, ""), (header, f"Authorization: Basic {basic}")]
        return self.text(*arguments, env=git_settings(*settings))

    @property
    def head(self) -> str:
        return self.text("rev-parse", "HEAD")

    @property
    def holds_credentials(self) -> bool:
        return "authorization" in self.query("config", "--get-regexp", r"^http\..*\.extraheader$").lower()

    def remote_tip(self, ref: str) -> str:
        """Empty when `origin` has no such ref."""
        listed = (line.split("\t") for line in self.remote("ls-remote", "origin", ref).splitlines())
        return next((commit for commit, name in listed if name == ref), "")

    def fetch(self, *commits: str) -> None:
        """Gets the commits that are missing; in a shallow clone, their recent history too."""
        if self._shallow:
            self._fetch(f"--depth={DEPTH}", "origin", *commits)
        elif missing := [commit for commit in commits if not self.commit_id(commit)]:
            self._fetch("origin", *missing)

    def merge_base(self, base: str, head: str) -> str:
        """Empty when the two share no history."""
        if not self.query("merge-base", base, head):
            self.fetch(base, head)
        if not self.query("merge-base", base, head) and self._shallow:
            self._fetch("--unshallow", "origin", base, head)
        if found := self.query("merge-base", base, head):
            self._fetch_contents(found, head)
        return found

    def _fetch_contents(self, old: str, new: str) -> None:
        """A partial clone downloads a file when git first reads it, and by then git would have no token."""
        if self.query("config", "--get-regexp", r"^remote\..*\.promisor$"):
            with suppress(GitError):
                self.remote(*DIFF, "--shortstat", "--no-renames", old, new)

    def diff(self, base: str, head: str) -> str:
        """As GitHub shows it, whatever the user's settings."""
        shape = ["--src-prefix=a/", "--dst-prefix=b/", "-U3", "--inter-hunk-context=0", "--diff-algorithm=myers", "-M"]
        return self.run(*DIFF, *shape, base, head).decode(errors="surrogateescape")

    @contextmanager
    def at(self, commit: str) -> Iterator[None]:
        """Checks out `commit`, and afterwards what was there before."""
        before = self.query("symbolic-ref", "--quiet", "--short", "HEAD") or self.head
        self._fetch_contents("HEAD", commit)
        self.run("checkout", "--quiet", "--detach", commit)
        try:
            yield
        finally:
            self.query("checkout", "--quiet", before, "--")

    @property
    def _shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def _fetch(self, *arguments: str) -> None:
        self.remote("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", *arguments)


def git_settings(*settings: tuple[str, str]) -> dict[str, str]:
    """Environment variables that give git these settings, after any that it is given already."""
    given = os.environ.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
