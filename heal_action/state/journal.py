"""The record of a run's writes, from which any of them can be undone.

`journal.jsonl` is only ever appended to. Its first line is `{"version": 3, "root", "prefix", "checkout"}`; then come
`{"path", "original", "mode"}` before a file's first write, `{"path", "wrote"}` before each write and
`{"path", "mtime"}` after it, `{"folder"}` before one is made, and `{"status"}` when the run is `kept` or `undone`.
Contents are in `backups/`, named by their SHA-256; an empty name stands for no file. Version 2 lacks the prefix, the
checkout and the times; version 1 also modes, folders and empty names.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from heal_action.core.errors import HealError, StopError
from heal_action.core.threads import side_by_side
from heal_action.project.files import digest, drop_stale_bytecode, rewrite_source, scratch_name, write_atomically
from heal_action.project.git import Git, GitError
from heal_action.state.folder import State

VERSION = 3
NO_FILE = ""
BACKUPS_AT_ONCE = 4


class Journal:
    def __init__(self, state: State, folder: Path, root: Path) -> None:
        self.folder = folder
        self.root = root
        self.status = "provisional"
        self._file = folder / "journal.jsonl"
        self._marker = state.pending / folder.name
        self._originals: dict[str, str] = {}
        self._modes: dict[str, int | None] = {}
        self._written: dict[str, list[str]] = {}
        self._new_folders: set[str] = set()
        self._git = state.git
        self._checkout: str | None = None
        self._mtimes: dict[str, int] = {}

    @classmethod
    def open(cls, state: State, folder: Path) -> "Journal":
        journal = cls(state, folder, folder)
        lines = journal._file.read_bytes().splitlines() if journal._file.exists() else []
        for line in lines:
            # A partly written line was never acted on.
            with suppress(ValueError):
                journal._load_entry(json.loads(line))
        return journal

    def _load_entry(self, entry: dict[str, Any]) -> None:
        if "version" in entry:
            if int(entry["version"]) > VERSION:
                raise HealError(f"Run {self.folder.name} was journalled by a newer heal. Upgrade heal.")
            # Relative, so that the repository may be moved.
            self.root = (self.folder / entry["root"]).resolve()
            if self._git and "prefix" in entry:  # A linked worktree moves without its state.
                self.root, self._checkout = self._git.top / entry["prefix"], entry["checkout"]
        elif "original" in entry:
            self._originals[entry["path"]] = entry["original"]
            self._modes[entry["path"]] = entry.get("mode")
        elif "folder" in entry:
            self._new_folders.add(entry["folder"])
        elif "wrote" in entry:
            self._written.setdefault(entry["path"], []).append(entry["wrote"])
            self._mtimes.pop(entry["path"], None)
        elif "mtime" in entry:
            self._mtimes[entry["path"]] = entry["mtime"]
        else:
            self.status = entry["status"]

    def _append(self, entry: dict[str, Any], *, durable: bool = True) -> None:
        with self._file.open("ab") as file:
            header = [] if self._originals else [self._header()]
            # The leading newline ends any line that a full disk cut short.
            file.write("".join(f"\n{json.dumps(line)}" for line in (*header, entry)).encode() + b"\n")
            file.flush()
            if durable:
                os.fsync(file.fileno())
        self._load_entry(entry)

    def _header(self) -> dict[str, Any]:
        header = {"version": VERSION, "root": self._root_as_stored()}
        if self._git:
            header |= {"prefix": os.path.relpath(self.root, self._git.top), "checkout": _checkout(self._git)}
        return header

    def _root_as_stored(self) -> str:
        try:
            return os.path.relpath(self.root, self.folder.resolve())
        except ValueError:  # Another drive.
            return str(self.root)

    def _backup(self, name: str) -> Path:
        return self.folder / "backups" / name

    def _store(self, data: bytes | None) -> str:
        if data is None:
            return NO_FILE
        backup = self._backup(digest(data))
        if not backup.exists():
            backup.parent.mkdir(exist_ok=True)
            write_atomically(backup, data)
        return backup.name

    def store_ahead(self, contents: Iterable[bytes | None]) -> None:
        """Makes the backups for many writes side by side, since each waits for the disk. `write` reports any error."""
        with suppress(OSError):
            side_by_side([partial(self._store, data) for data in set(contents)], BACKUPS_AT_ONCE)

    @property
    def edited(self) -> list[str]:
        """The files that were last written with other than their original bytes."""
        return [path for path, written in self._written.items() if written[-1] != self._originals[path]]

    def backup_of(self, path: str) -> Path | None:
        return self._backup(self._originals[path]) if self._originals.get(path) else None

    def versions(self, path: str) -> list[Path]:
        """The backups of what the run left in a file, and of what it found there."""
        names = (self._written[path][-1], self._originals[path]) if path in self._written else ()
        return [self._backup(name) for name in names if name]

    def protect(self, path: str, original: bytes | None, mode: int | None = None, *, durable: bool = True) -> None:
        """Backs up what a file holds before its first write."""
        if path not in self._written:
            self._marker.touch()
            if mode is None and original is not None:
                mode = stat.S_IMODE((self.root / path).stat().st_mode)
            self._append({"path": path, "original": self._store(original), "mode": mode}, durable=durable)

    def adopt(self, path: str, before: bytes | None, after: bytes | None, mode: int | None = None) -> None:
        """Records a write as heal's own."""
        self.protect(path, before, mode, durable=False)  # The next line is synced with it.
        self._append({"path": path, "wrote": self._store(after)})

    def adopt_folders(self, folders: Iterable[Path]) -> None:
        """They are removed with their last file."""
        for folder in folders:
            self._append({"folder": folder.as_posix()})

    def write(self, path: str, expected: bytes | None, data: bytes | None, mode: int | None = None) -> None:
        """Replaces a file that still holds `expected`; None stands for no file, and `mode` is for a new one.

        Raises `StopError` if the file holds something else, or on a disk error.
        """
        try:
            self._expect(path, expected)
            self.adopt(path, expected, data)
            self.adopt_folders(folder for folder in Path(path).parents if not (self.root / folder).exists())
            self._expect(path, expected)  # Again, since syncing the journal takes a while.
            self._put(path, data, mode)
            if data is not None:
                self._append({"path": path, "mtime": (self.root / path).stat().st_mtime_ns}, durable=False)
        except OSError as error:
            raise StopError("write failed", f"{path} could not be written: {error.strerror}.") from None

    def _read(self, path: str) -> bytes | None:
        return (self.root / path).read_bytes() if (self.root / path).exists() else None

    def _expect(self, path: str, expected: bytes | None) -> None:
        if self._read(path) != expected:
            raise _edited_meanwhile(path)

    def confirm(self, path: str) -> None:
        """Raises `StopError` unless the file still holds heal's edit, whatever else was added to it."""
        if len(versions := self.versions(path)) == 2 and (data := self._read(path)) != versions[0].read_bytes():
            written, original = versions
            if data is None or _merge(self.root / path, original, written) != data:
                raise _edited_meanwhile(path)

    def _put(self, path: str, data: bytes | None, mode: int | None) -> None:
        target = self.root / path
        if data is None:
            target.unlink()
            self._remove_new_folders(path)
            return
        if is_new := not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        rewrite_source(target, data)
        if is_new:
            drop_stale_bytecode(target)
            if mode is not None:
                target.chmod(mode)

    def _remove_new_folders(self, path: str) -> None:
        """An empty folder would still be importable."""
        for folder in (self.root / name for name in Path(path).parents if name.as_posix() in self._new_folders):
            if folder.is_dir() and {child.name for child in folder.iterdir()} <= {"__pycache__"}:
                shutil.rmtree(folder)

    def keep(self) -> None:
        """The edits are no longer provisional."""
        if self._originals:
            self._append({"status": "kept"})
        self._marker.unlink(missing_ok=True)

    def take_back(self) -> list[str]:
        """Restores every file, keeping what anyone else wrote since. Returns a message for each that it could not."""
        problems, retry = [], False
        for path in self._written:
            try:
                problems += self._restore(path)
            except OSError as error:
                retry = True
                problems.append(f"{path} could not be restored: {error.strerror}. {self._backup_hint(path)}")
        if not retry:
            with suppress(OSError):
                if self._originals and (not problems or self.status == "provisional"):
                    self._append({"status": "undone"})
                self._marker.unlink(missing_ok=True)
        return problems

    def leave_what_git_replaced(self) -> list[str]:
        """Gives up the files that the user has stashed, discarded, committed or left on another branch since a kill."""
        if not (git := self._git):
            return []
        has_moved, notes = self._checkout not in (None, _checkout(git)), []
        for path, written in list(self._written.items()):
            current = NO_FILE if (data := self._read(path)) is None else digest(data)
            if current == self._originals[path]:
                continue
            is_clean = not git.query("status", "--porcelain", "--ignored", "--", str(self.root / path))
            mtime = (self.root / path).stat().st_mtime_ns if current else None
            was_rewritten = current not in written or self._mtimes.get(path, mtime) != mtime
            if (is_clean and (has_moved or was_rewritten)) or (has_moved and current not in written):
                del self._written[path]
                notes.append(
                    f"git has changed {path} or the checkout since run {self.folder.name} was interrupted, so the file "
                    f"was left as it is. A stash or commit of it may hold an unproved edit. {self._backup_hint(path)}"
                )
        return notes

    def _restore(self, path: str) -> list[str]:
        target, original, written = self.root / path, self._originals[path], self._written[path]
        scratch_name(target.resolve()).unlink(missing_ok=True)
        current = NO_FILE if (data := self._read(path)) is None else digest(data)
        # Of a finished run only the last write stands; a match with an earlier one is someone else's doing.
        ours = written if self.status == "provisional" else written[-1:]
        if current == original:
            self._remove_new_folders(path)
        elif current in ours:
            self._put(path, self._backup(original).read_bytes() if original else None, self._modes[path])
        elif current == NO_FILE:
            return [f"{path} is gone, so heal's edit to it was not undone. {self._backup_hint(path)}"]
        elif written[-1] != original:
            can_merge = NO_FILE not in (original, written[-1])
            merged = _merge(target, self._backup(written[-1]), self._backup(original)) if can_merge else None
            if merged is None:
                return [f"{path} was edited where heal wrote, so it was left as it is. {self._backup_hint(path)}"]
            rewrite_source(target, merged)
        return []

    def _backup_hint(self, path: str) -> str:
        return f"The original is {backup}" if (backup := self.backup_of(path)) else "heal created it."


def _edited_meanwhile(path: str) -> StopError:
    return StopError("edited meanwhile", f"{path} was edited while heal ran, so heal stopped. Run it again.")


def _checkout(git: Git) -> str:
    """It changes with a commit, a stash or another branch."""
    return git.query("for-each-ref", "refs/stash") + git.query("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")


def _merge(current: Path, old: Path, new: Path) -> bytes | None:
    """`current` with the change from `old` to `new`; None if the two edits collide."""
    try:
        return Git(Path()).run("merge-file", "--stdout", "--", str(current), str(old), str(new), timeout=60)
    except GitError:
        return None


def recover(state: State) -> list[str]:
    """Rolls back what killed runs left. Call it with the lock held."""
    notes = []
    for marker in sorted(state.pending.iterdir(), reverse=True):
        journal = Journal.open(state, state.runs / marker.name)
        if journal.status != "provisional":
            marker.unlink()
            continue
        notes += journal.leave_what_git_replaced()
        edited = journal.edited
        problems = journal.take_back()
        if marker.exists():
            raise HealError(" ".join(["An interrupted run's edits could not be undone.", *problems]))
        if edited:
            notes += problems or [f"Rolled back the unproved edits of interrupted run {marker.name}."]
    return notes
