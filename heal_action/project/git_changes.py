"""What differs between a base commit and the working tree."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path

from msgspec import Struct

from heal_action.core.errors import HealError
from heal_action.core.memo import memoize
from heal_action.core.threads import side_by_side
from heal_action.project.git import DIFF, Git, GitError, decode
from heal_action.project.source import PYTHON_SUFFIXES, read_start

MAX_PAIRS_COMPARED = 2500
FEW_FILES = 8
"""Up to here, a git process for each file costs little."""
_OTHER_SIDES = {
    "MERGE_HEAD": "MERGE_HEAD",
    "CHERRY_PICK_HEAD": "CHERRY_PICK_HEAD",
    "REVERT_HEAD": "REVERT_HEAD^",
    "rebase-merge": "REBASE_HEAD",
    "rebase-apply": "REBASE_HEAD",
    "MERGE_MSG": "AUTO_MERGE",
    "SQUASH_MSG": "AUTO_MERGE",
}
"""By what git keeps in its folder during an operation: the revision that the operation takes files from."""


class FileChange(Struct, frozen=True):
    old: str | None
    """None for a new file."""
    new: str | None
    """None for a deleted file."""
    tracked: bool = True

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for path in (self.old, self.new) if path))

    @property
    def moved(self) -> bool:
        return len(self.paths) == 2


class Changes:
    """Paths are relative to the project's root, which is `prefix` within the repository."""

    def __init__(self, git: Git, root: Path, since: str = "", base: str = "") -> None:
        self._git = git
        self._root = root
        self.prefix = "" if root == git.top else f"{root.relative_to(git.top).as_posix()}/"
        self.head = git.first_head or git.commit_id("HEAD")
        self.base = base or (self._merge_base(since) if since else self.head)
        """Empty before the first commit."""
        self._is_snapshot = bool(base)
        self.lacks_contents = False
        """Whether git could not download the base's files, as in a partial clone without credentials."""

    def _merge_base(self, since: str) -> str:
        if base := self._git.query("merge-base", "--end-of-options", since, "HEAD"):
            return base
        if not self._git.commit_id(since):
            raise HealError(f"git knows no commit `{since}`. Check the name; in a shallow clone, fetch it first.")
        raise HealError(f"`{since}` and HEAD share no history here. In a shallow clone, run `git fetch --unshallow`.")

    @cached_property
    def merge_parents(self) -> tuple[str, ...]:
        """Of the merge that is being committed, or with which the change ends. Empty if there is none."""
        if (self._git.folder / "MERGE_HEAD").exists():
            return self.head, self._git.commit_id("MERGE_HEAD")
        has_commits = self.base != self.head and not self._is_snapshot
        parents = self._git.query("rev-parse", "HEAD^@").split() if has_commits else []
        return tuple(parents) if len(parents) == 2 else ()

    def against(self, commit: str) -> "Changes":
        other = Changes(self._git, self._root)
        other.base = commit
        return other

    def _listing(self, *arguments: str) -> list[str]:
        names = self._git.names(*arguments, "-z", "--", self.prefix or ".")
        return [name.removeprefix(self.prefix) for name in names]

    def list_files(self) -> list[str]:
        """The tracked and untracked files, read afresh."""
        return [*self._listing("ls-files"), *self._untracked()]

    def same_as_index(self) -> set[str]:
        """The files of which git has an exact copy, read afresh. It does not look at those marked as unchanged."""
        watched = {path for path, tag in self._index_tags().items() if tag == "H"}
        return watched - set(self._listing("diff-files", "--name-only"))

    def _index_tags(self) -> dict[str, str]:
        entries = self._git.names("ls-files", "-v", "-z", "--", self.prefix or ".")
        return {entry[2 + len(self.prefix) :]: entry[0] for entry in entries}

    def index_bytes(self, path: str) -> bytes:
        return self._git.run("cat-file", "--filters", f":0:{self.prefix}{path}")

    def read_ahead(self, *, staged: bool, jobs: int) -> None:
        """Asks git at once what every run comes to ask."""
        names = ["_tracked_changes"] * bool(self.base) + ["untracked", "_index"] + ["staged"] * staged
        side_by_side([partial(getattr, self, name) for name in names], jobs)

    @cached_property
    def _index(self) -> dict[str, str]:
        return self._index_tags()

    @property
    def tracked(self) -> Collection[str]:
        return self._index.keys()

    @property
    def unwatched(self) -> set[str]:
        """Tracked files that git has been told not to compare."""
        return {path for path, tag in self._index.items() if tag != "H"}

    @cached_property
    def untracked(self) -> list[str]:
        return self._untracked()

    def _untracked(self) -> list[str]:
        names = self._listing("ls-files", "--others", "--exclude-standard")
        # A virtual environment that nobody thought to ignore is still not the project.
        environments = tuple(name.removesuffix("pyvenv.cfg") for name in names if name.endswith("/pyvenv.cfg"))
        caches = {"__pycache__", "node_modules"}
        return [name for name in names if not name.startswith(environments) and caches.isdisjoint(name.split("/"))]

    def ignored(self, paths: Collection[str]) -> set[str]:
        if not paths or not (unlisted := set(paths) - {*self.tracked, *self.untracked}):
            return set()
        names = b"\0".join(os.fsencode(self.prefix + path) for path in unlisted)
        try:
            found = self._git.run("--no-literal-pathspecs", "check-ignore", "-z", "--stdin", stdin=names)
        except GitError:  # It fails when none is ignored.
            return set()
        return {name.removeprefix(self.prefix) for name in decode(found).split("\0") if name}

    @cached_property
    def generated_or_vendored(self) -> set[str]:
        """By the attributes that GitHub reads."""
        names = b"\0".join(os.fsencode(self.prefix + path) for path in (*self.tracked, *self.untracked))
        found = self._git.run("check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored", stdin=names)
        fields = decode(found).split("\0")
        return self._within(
            path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")
        )

    @cached_property
    def incoming(self) -> set[str]:
        """The files that an unfinished merge, rebase, cherry-pick or revert brought in, and nobody has edited since."""
        folder = self._git.folder
        if not self.head or not (sides := [side for name, side in _OTHER_SIDES.items() if (folder / name).exists()]):
            return set()
        # AUTO_MERGE is the tree as git merged it, conflict markers included.
        trees = {self._git.query("rev-parse", "--verify", "--quiet", side) for side in (*sides, "AUTO_MERGE")} - {""}
        changed = self.differing(self.head)
        found = {path for tree in trees for path in changed - self.differing(tree)}
        return {path for path in found if b"\n<<<<<<< " not in b"\n" + read_start(self._root / path)}

    @memoize
    def differing(self, tree: str) -> set[str]:
        counts = self._git.names(*DIFF, "--numstat", "--no-renames", "-z", tree, "--")
        return self._within(line.split("\t", 2)[-1] for line in counts)

    def _within(self, names: Iterable[str]) -> set[str]:
        return {name.removeprefix(self.prefix) for name in names if name.startswith(self.prefix)}

    @cached_property
    def staged(self) -> set[str]:
        return set(self._listing(*DIFF, "--cached", "--name-only", "--no-renames"))

    @cached_property
    def files(self) -> tuple[FileChange, ...]:
        if not self.base:
            return tuple(FileChange(None, path, tracked=False) for path in (*self.tracked, *self.untracked))
        changes = self._tracked_changes
        # git lists a file of the base that is not in the index as deleted.
        present = {each.old for each in changes if not each.new}.intersection(
            self.untracked if self._is_snapshot else ()
        )
        others = self._with_untracked([each for each in changes if each.old not in present], present)
        edited = (
            path for path in self.untracked if path in present and self._one_blob(path) != read_start(self._root / path)
        )
        return (*others, *(FileChange(path, path, tracked=False) for path in edited))

    @cached_property
    def _tracked_changes(self) -> list[FileChange]:
        scope = ("-z", self.base, "--", self.prefix or ".")
        try:
            fields = iter(self._git.names(*DIFF, "--raw", "--numstat", "-M", *scope))
        except GitError:
            if not self._git.query("config", "--get-regexp", r"^remote\..*\.promisor$"):
                raise
            # Names and exact moves need only the trees.
            fields, self.lacks_contents = iter(self._git.names(*DIFF, "--raw", "-M100%", *scope)), True
        listed, differing = [], set()
        for field in fields:
            if field.startswith(":"):
                status = field.rpartition(" ")[2][0]
                old = next(fields).removeprefix(self.prefix)
                new = next(fields).removeprefix(self.prefix) if status == "R" else old
                listed.append(FileChange(None if status == "A" else old, None if status == "D" else new))
            else:
                # Only the line counts leave out a file that was merely touched.
                differing.add(field.split("\t", 2)[-1].removeprefix(self.prefix))
        if self.lacks_contents:
            return listed
        return [change for change in listed if change.old != change.new or change.new in differing]

    def _with_untracked(self, changes: list[FileChange], known: Collection[str | None]) -> tuple[FileChange, ...]:
        """git sees a file that was moved without `git mv` as one deleted and one untracked."""
        deleted = [change.old for change in changes if change.old and not change.new and change.old.endswith(".py")]
        untracked = [path for path in self.untracked if path not in known]
        arrived = [path for path in untracked if path.endswith(PYTHON_SUFFIXES)]
        origins: dict[str, str] = {}
        if len(deleted) * len(arrived) <= MAX_PAIRS_COMPARED:
            pairs = [(self._similarity(old, new), old, new) for old in deleted for new in arrived]
            for similarity, old, new in sorted(pairs, reverse=True):
                if similarity >= 0.5 and new not in origins and old not in origins.values():
                    origins[new] = old
        kept = [change for change in changes if change.new or change.old not in origins.values()]
        return (*kept, *(FileChange(origins.get(path), path, tracked=False) for path in untracked))

    def _similarity(self, old: str, new: str) -> float:
        after = set(read_start(self._root / new).splitlines()) - {b""}
        before = set((self._one_blob(old) or b"").splitlines()) - {b""}
        return len(before & after) / max(len(before), len(after), 1)

    def base_bytes(self, path: str) -> bytes | None:
        """A file of the base commit, with the newlines that a checkout would give it."""
        return self._plain_blobs[path] if path in self._plain_blobs else self._one_blob(path)

    @memoize
    def _one_blob(self, path: str) -> bytes | None:
        # Once a download has failed, each further try would cost as long.
        offline = {"GIT_ALLOW_PROTOCOL": "none"} if self.lacks_contents else None
        try:
            return self._git.run("cat-file", "--filters", f"{self.base}:{self.prefix}{path}", env=offline)
        except GitError:
            return None

    @cached_property
    def _plain_blobs(self) -> dict[str, bytes]:
        """The base of a large change in one call. A batch cannot convert newlines, so such files are left out."""
        paths = [change.old for change in self.files if change.old and change.old == change.new]
        paths = [path for path in paths if path.endswith(PYTHON_SUFFIXES) and "\n" not in path]
        paths = [path for path in paths if b"\r" not in read_start(self._root / path)]
        if len(paths) <= FEW_FILES or self.lacks_contents:
            return {}
        wanted = b"".join(os.fsencode(f"{self.base}:{self.prefix}{path}\n") for path in paths)
        stream, found = BytesIO(self._git.run("cat-file", "--batch=%(objectsize)", stdin=wanted)), {}
        for path in paths:
            if (size := stream.readline().strip()).isdigit():
                found[path] = stream.read(int(size) + 1)[:-1]
        return {path: data for path, data in found.items() if b"\0" not in data}

    def written_lines(self, path: str) -> set[int]:
        """The lines of a tracked file that differ from the base; a deletion counts as the line after it."""
        from unidiff.patch import PatchSet

        diff = decode(self._git.run(*DIFF, "-U0", "--inter-hunk-context=0", self.base, "--", self.prefix + path))
        _, marker, body = diff.partition("\n@@")
        # unidiff misreads some file names, so it gets the hunks under a plain header.
        hunks = PatchSet(f"--- old\n+++ new{marker}{body}")[0] if marker else ()
        return {
            line
            for hunk in hunks
            for line in range(hunk.target_start, hunk.target_start + hunk.target_length) or [hunk.target_start + 1]
        }
