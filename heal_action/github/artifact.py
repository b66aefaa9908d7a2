"""The files that a job leaves behind, and reading them back as untrusted data."""

import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from heal_action.core.errors import HealError
from heal_action.core.report import SCHEMA, Report
from heal_action.output import files, sarif
from heal_action.output.files import PATCH, REPORT, SUGGESTIONS_PATCH

SARIF = "heal.sarif"
MANIFEST = "job.json"

MAX_BYTES = 5 * 2**20
MAX_ARTIFACTS = 20
KEY = r"[A-Za-z0-9_.-]{0,80}"

_FILE_HEADER = re.compile(rb'^(?:--- |\+\+\+ )"?[ab]/(.*)$|^diff --git "?a/(.*) "?b/(.*)$', re.MULTILINE)
_NOT_AN_EDIT = re.compile(rb"^(?:(?:old|new|new file) mode (?!100644)|rename |copy |GIT binary patch)", re.MULTILINE)


class Manifest(Struct, frozen=True):
    schema: int
    key: str
    quotable: bool


class Artifact(NamedTuple):
    key: str
    """Tells a matrix's jobs apart. Empty for a lone job at the repository's top."""
    report: Report
    patch: bytes
    suggestions_patch: bytes
    quotable: bool
    """The patches are exact, so they are not redacted. A post may show them only if they hold no secret."""

    @property
    def name(self) -> str:
        return f"heal-{self.key}" if self.key else "heal"

    @property
    def broken(self) -> bool:
        """Whether the commit needs an edit. A retry or an install changes no file."""
        report = self.report
        return not report.green or bool(report.errors_classified and any(fix.diff for fix in report.fixes_applied))

    @property
    def outcome(self) -> str:
        if not self.broken:
            return "not checked" if self.report.not_checked else "healthy"
        return "repaired" if self.report.green else "suggested" if self.report.suggestions_heal else "broken"

    def write(self, folder: Path) -> None:
        contents = {
            MANIFEST: msgspec.json.encode(Manifest(SCHEMA, self.key, self.quotable)),
            SARIF: sarif.render(self.report).encode(),
            **files.contents(self.report, self.patch, self.suggestions_patch),
        }
        for name, content in contents.items():
            files.save(folder / name, content)


def read_artifacts(folder: Path) -> list[Artifact]:
    """One artifact is unpacked into the folder itself, and several into a folder each."""
    found = sorted(path.parent for pattern in (MANIFEST, f"*/{MANIFEST}") for path in folder.glob(pattern))
    if len(found) > MAX_ARTIFACTS:
        raise HealError(f"{folder} holds {len(found)} artifacts, and heal posts {MAX_ARTIFACTS} at most.")
    return list(map(read, found))


def read(folder: Path) -> Artifact:
    try:
        manifest = msgspec.json.decode(_bytes(folder / MANIFEST), type=Manifest)
        report = msgspec.json.decode(_bytes(folder / REPORT), type=Report)
        if {manifest.schema, report.schema} != {SCHEMA}:
            raise ValueError("another version of heal made it, so use one version in both workflows")
        if not re.fullmatch(KEY, manifest.key):
            raise ValueError("its job name is invalid")
        datetime.fromisoformat(report.started_at)
        patches = _bytes(folder / PATCH), _bytes(folder / SUGGESTIONS_PATCH)
        artifact = Artifact(manifest.key, report, *patches, manifest.quotable)
        _check_paths(artifact)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise HealError(f"The artifact in {folder} was rejected: {str(error)[:300]}.") from None
    return artifact


def _bytes(path: Path) -> bytes:
    if path.is_symlink() or path.parent.is_symlink() or (path.exists() and not path.is_file()):
        raise ValueError(f"{path.name} is not a plain file")
    if not path.exists():
        return b""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path.name} is over {MAX_BYTES // 2**20} MB")
    return path.read_bytes()


def _check_paths(artifact: Artifact) -> None:
    report, patches = artifact.report, artifact.patch + b"\n" + artifact.suggestions_patch
    if _NOT_AN_EDIT.search(patches):
        raise ValueError("its patch does more than edit text files")
    repairs = report.fixes_applied + report.suggestions
    paths = [report.directory + change.path for repair in repairs for change in repair.changes]
    paths += [name.decode(errors="replace") for names in _FILE_HEADER.findall(patches) for name in names if name]
    for path in paths:
        if {"", "..", ".git"} & set(path.lower().split("/")):
            raise ValueError(f"it edits {path!r}, which is outside the project")
