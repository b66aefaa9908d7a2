"""The record of a run's writes, from which any of them can be taken back.

`journal.jsonl` is only ever appended to. Its first line is `{"version": 1, "root": ...}`; then come
`{"path", "original"}` before a file's first write, `{"path", "wrote"}` before each write, and `{"status"}` when the
run is `kept` or `undone`. Contents are in `backups/`, named by their SHA-256.
"""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from heal_action.core.errors import HealError, StopError
from heal_action.project.files import digest, rewrite_source, scratch_name, write_atomically
from heal_action.state.folder import State

VERSION = 1


class Journal:
    def __init__(self, state: State, folder: Path, root: Path) -> None:
        self.folder = folder
        self.root = root
        self.status = "provisional"
        self._file = folder / "journal.jsonl"
        self._marker = state.pending / folder.name
        self._originals: dict[str, str] = {}
        self._written: dict[str, list[str]] = {}

    @classmethod
    def open(cls, state: State, folder: Path) -> "Journal":
        journal = cls(state, folder, folder)
        lines = journal._file.read_bytes().splitlines() if journal._file.exists() else []
        for line in lines:
            # A torn line was never acted on.
            with suppress(ValueError):
                journal._absorb(json.loads(line))
        return journal

    def _absorb(self, entry: dict[str, str]) -> None:
        if "version" in entry:
            if int(entry["version"]) > VERSION:
                raise HealError(f"Run {self.folder.name} was journalled by a newer heal. Upgrade heal.")
            # Relative, so that the repository may be moved.
            self.root = (self.folder / entry["root"]).resolve()
        elif "original" in entry:
            self._originals[entry["path"]] = entry["original"]
        elif "wrote" in entry:
            self._written.setdefault(entry["path"], []).append(entry["wrote"])
        else:
            self.status = entry["status"]

    def _append(self, entry: dict[str, str]) -> None:
        with self._file.open("ab") as file:
            header = [] if self._originals else [{"version": VERSION, "root": self._root_as_stored()}]
            # The leading newline ends any line that a full disk tore.
            file.write("".join(f"\n{json.dumps(line)}" for line in (*header, entry)).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._absorb(entry)

    def _root_as_stored(self) -> str:
        try:
            return os.path.relpath(self.root, self.folder.resolve())
        except ValueError:  # Another drive.
            return str(self.root)

    def _backup(self, name: str) -> Path:
        return self.folder / "backups" / name

    def _store(self, data: bytes) -> str:
        backup = self._backup(digest(data))
        if not backup.exists():
            backup.parent.mkdir(exist_ok=True)
            write_atomically(backup, data)
        return backup.name

    @property
    def edited(self) -> list[str]:
        """The files that were last written with other than their original bytes."""
        return [path for path, written in self._written.items() if written[-1] != self._originals[path]]

    def backup_of(self, path: str) -> Path | None:
        return self._backup(self._originals[path]) if path in self._originals else None

    def versions(self, path: str) -> list[Path]:
        """The backups of what the run left in a file, and of what it found there."""
        names = (self._written[path][-1], self._originals[path]) if path in self._written else ()
        return [self._backup(name) for name in names]

    def protect(self, path: str, original: bytes) -> None:
        if path not in self._originals:
            self._marker.touch()
            self._append({"path": path, "original": self._store(original)})

    def record(self, path: str, data: bytes) -> None:
        self._append({"path": path, "wrote": self._store(data)})

    def write(self, path: str, expected: bytes, data: bytes) -> None:
        """Replaces a file that still holds `expected`. Raises `StopError` if it does not, or on a disk error."""
        target = self.root / path
        try:
            self._expect(path, expected)
            self.protect(path, expected)
            self.record(path, data)
            self._expect(path, expected)  # Again, since syncing the journal takes a while.
            rewrite_source(target, data)
        except OSError as error:
            raise StopError("write failed", f"{path} could not be written: {error.strerror}.") from None

    def _expect(self, path: str, expected: bytes) -> None:
        if (self.root / path).read_bytes() != expected:
            raise StopError("edited meanwhile", f"{path} was edited while heal ran, so heal stopped. Run it again.")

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
                problems.append(f"{path} could not be restored: {error.strerror}. {self._whereabouts(path)}")
        if not retry:
            with suppress(OSError):
                if self._originals and (not problems or self.status == "provisional"):
                    self._append({"status": "undone"})
                self._marker.unlink(missing_ok=True)
        return problems

    def _restore(self, path: str) -> list[str]:
        target, original, written = self.root / path, self._originals[path], self._written[path]
        scratch_name(target.resolve()).unlink(missing_ok=True)
        if not target.exists():
            return [f"{path} is gone, so heal's edit to it was not taken back. {self._whereabouts(path)}"]
        current = target.read_bytes()
        # Of a finished run only the last write stands; a match with an earlier one is someone else's doing.
        ours = written if self.status == "provisional" else written[-1:]
        if digest(current) == original:
            return []
        if digest(current) in ours:
            rewrite_source(target, self._backup(original).read_bytes())
        elif written[-1] != original:
            merged = _merge(target, self._backup(written[-1]), self._backup(original))
            if merged is None:
                return [f"{path} was edited where heal wrote, so it was left as it is. {self._whereabouts(path)}"]
            rewrite_source(target, merged)
        return []

    def _whereabouts(self, path: str) -> str:
        return f"The original is {self.backup_of(path)}"


def _merge(current: Path, written: Path, original: Path) -> bytes | None:
    """`current` without heal's edit; None if the two edits collide."""
    try:
        command = ["git", "merge-file", "--stdout", "--", str(current), str(written), str(original)]
        done = subprocess.run(command, input=b"", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


def recover(state: State) -> list[str]:
    """Takes back what killed runs left. Call it with the lock held."""
    notes = []
    for marker in sorted(state.pending.iterdir(), reverse=True):
        journal = Journal.open(state, state.runs / marker.name)
        if journal.status != "provisional":
            marker.unlink()
            continue
        edited = journal.edited
        problems = journal.take_back()
        if marker.exists():
            raise HealError(" ".join(["An interrupted run's edits could not be taken back.", *problems]))
        if edited:
            notes += problems or [f"Took back the unproved edits of interrupted run {marker.name}."]
    return notes
