"""Calls git in a way that no user configuration can change."""

import os
import subprocess
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from heal_action.core.errors import HealError

TIMEOUT = 300
# `git diff` would otherwise rewrite the index to refresh it.
_PINNED = ("-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false", "--literal-pathspecs")
DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--ignore-submodules", "--text")
REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("ALTERNATE_OBJECT_DIRECTORIES", "CONFIG", "CONFIG_PARAMETERS", "OBJECT_DIRECTORY", "DIR"),
        *("WORK_TREE", "IMPLICIT_WORK_TREE", "GRAFT_FILE", "INDEX_FILE", "NO_REPLACE_OBJECTS", "REPLACE_REF_BASE"),
        *("PREFIX", "INTERNAL_SUPER_PREFIX", "SHALLOW_FILE", "COMMON_DIR"),
    )
)
"""They tie a child to the commit being made. `GIT_CONFIG_COUNT` does not: users give git a mirror or a login by it."""


class GitError(HealError):
    pass


def decode(output: bytes) -> str:
    """Unlike `os.fsdecode` on Windows, it takes any bytes."""
    return output.decode(sys.getfilesystemencoding(), "surrogateescape")


class Git:
    """Runs git at the top of a working tree, so every path is relative to `top`."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.first_head = ""
        """HEAD when the repository was discovered, if that was learned at no cost."""

    @classmethod
    def discover(cls, folder: Path) -> "Git | None":
        """None outside a repository, or when git is not installed."""
        if "GIT_DIR" not in os.environ:
            answers = cls(folder).query("rev-parse", "--show-toplevel", "--absolute-git-dir", "HEAD^{commit}", "--")
            match answers.split("\n"):
                case [top, own_folder, head, "--"]:
                    git = cls(Path(top).resolve())
                    git.folder, git.first_head = Path(own_folder), head
                    return git
        # A hook in a linked worktree gets GIT_DIR alone, which makes any folder look like the top.
        unset = {} if "GIT_WORK_TREE" in os.environ else {"GIT_DIR": None}
        try:
            return cls(Path(cls(folder).text("rev-parse", "--show-toplevel", env=unset)).resolve())
        except GitError as error:
            if "dubious ownership" in str(error):
                raise
            return None

    def run(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str | None] | None = None, timeout: float = TIMEOUT
    ) -> bytes:
        """Its output, or `GitError`. `env` adds variables, and removes those set to None."""
        pinned = {"GIT_DIFF_OPTS": None, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        merged = {name: value for name, value in {**os.environ, **pinned, **(env or {})}.items() if value is not None}
        command = ["git", *_PINNED, *arguments]
        try:
            done = subprocess.run(command, cwd=self.top, env=merged, input=stdin, capture_output=True, timeout=timeout)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git {arguments[0]} could not be run: {error}") from None
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def text(self, *arguments: str, env: Mapping[str, str | None] | None = None) -> str:
        return decode(self.run(*arguments, env=env)).removesuffix("\n")

    def names(self, *arguments: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return decode(self.run(*arguments)).split("\0")[:-1]

    def query(self, *arguments: str) -> str:
        """Like `text`, but empty when the command fails."""
        try:
            return self.text(*arguments)
        except GitError:
            return ""

    def commit_id(self, revision: str) -> str:
        """Empty if there is no such commit."""
        return self.query("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    @cached_property
    def folder(self) -> Path:
        """This worktree's `.git`, wherever that is."""
        return self.path("HEAD").parent

    def path(self, name: str) -> Path:
        """A file that a variable or a setting may have moved out of `folder`, such as the index."""
        return self.top / self.text("rev-parse", "--git-path", name)
