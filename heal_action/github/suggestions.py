"""Review suggestions, for repairs whose lines all lie in the pull request's diff."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from heal_action.core.report import Change, RepairRecord, Report
from heal_action.github import posts
from heal_action.github.repository import Repository
from heal_action.output import markdown

MAX_COMMENTS = 30
MAX_SUGGESTION = 20_000

Comment = dict[str, str | int]
Hunk = dict[int, str]
"""The lines of the head's side, by number."""

_HUNK_HEADER = re.compile(r"@@ -\S+ \+(\d+)")


class Anchor(NamedTuple):
    """The lines of the diff that a suggestion replaces."""

    path: str
    first: int
    last: int
    replacement: tuple[str, ...]

    @property
    def places(self) -> set[tuple[str, int]]:
        return {(self.path, line) for line in range(self.first, self.last + 1)}


def hunks_of(patch: str) -> list[Hunk]:
    """Reads one file's diff, with or without its header."""
    hunks: list[Hunk] = []
    number = 0
    for line in patch.split("\n"):
        if header := _HUNK_HEADER.match(line):
            number = int(header[1])
            hunks.append({})
        elif hunks and line.startswith((" ", "+")):
            hunks[-1][number] = line[1:].removesuffix("\r")
            number += 1
    return hunks


def split_diff(diff: str) -> dict[str, str]:
    """Each file's part of a git diff. A name that git quotes is left out, and so gets no suggestions."""
    parts = re.split(r"^diff --git ", diff, flags=re.MULTILINE)
    return {name[1]: part for part in parts if (name := re.search(r"^\+\+\+ b/(.*?)\t?\n@@", part, re.MULTILINE))}


def post(repository: Repository, number: int, head: str, report: Report, patches: dict[str, str]) -> None:
    groups = list(_comment_groups(report, patches))
    if not groups:
        return
    earlier = repository.review_comments(number)
    comments: list[Comment] = []
    for hidden, group in groups:
        if len(comments) + len(group) <= MAX_COMMENTS and not any(repository.is_own(old, hidden) for old in earlier):
            comments += group
    if comments:
        repository.add_review(number, head, "Repairs from heal. Each one says how it was verified.", comments)


def _comment_groups(report: Report, patches: dict[str, str]) -> Iterable[tuple[str, list[Comment]]]:
    taken: set[tuple[str, int]] = set()
    for guess, repairs in ((False, report.fixes_applied), (True, report.suggestions)):
        for repair in repairs:
            found = [_anchor(report.directory + change.path, change, patches) for change in repair.changes]
            anchors = [anchor for anchor in found if anchor]
            places = [place for anchor in anchors for place in anchor.places]
            # Half a repair is a wrong one, and GitHub takes one suggestion for a line.
            if not found or None in found or len(taken.union(places)) < len(taken) + len(places):
                continue
            taken.update(places)
            edits = [(report.directory + change.path, change.old, change.new) for change in repair.changes]
            hidden = posts.marker("suggestion", hashlib.sha256(ascii(edits).encode()).hexdigest()[:16])
            parts = enumerate(anchors, 1)
            yield hidden, [_comment(hidden, _text(repair, guess, part, len(anchors)), anchor) for part, anchor in parts]


def _anchor(path: str, change: Change, patches: dict[str, str]) -> Anchor | None:
    old, new = change.old, change.new
    if sum(map(len, new)) > MAX_SUGGESTION or not all(map(posts.is_verbatim, new)):
        return None
    for hunk in hunks_of(patches.get(path, "")):
        if old and tuple(hunk.get(change.line + offset) for offset in range(len(old))) == old:
            return Anchor(path, change.line, change.line + len(old) - 1, new)
        # A suggestion replaces its lines, so an insertion repeats a neighbour.
        if not old and change.line in hunk and posts.is_verbatim(hunk[change.line]):
            return Anchor(path, change.line, change.line, (*new, hunk[change.line]))
        if not old and change.line - 1 in hunk and posts.is_verbatim(hunk[change.line - 1]):
            return Anchor(path, change.line - 1, change.line - 1, (hunk[change.line - 1], *new))
    return None


def _text(repair: RepairRecord, guess: bool, part: int, parts: int) -> str:
    sentences = [
        f"**{markdown.prose(repair.summary[:300])}.**",
        markdown.prose(f"{repair.reason} {repair.proof.detail}"[:2000]),
    ]
    if guess:
        sentences.append("This is a guess: check that it is what you meant.")
    if parts > 1:
        sentences.append(f"Part {part} of {parts}: apply them together.")
    return " ".join(sentences)


def _comment(hidden: str, text: str, anchor: Anchor) -> Comment:
    code = "".join(f"{line}\n" for line in anchor.replacement)
    # Not `markdown.block`, because blank lines at the end count here.
    fence = markdown.fence_for(code)
    span: Comment = {"start_line": anchor.first, "start_side": "RIGHT"} if anchor.first < anchor.last else {}
    body = f"{hidden}\n{text}\n\n{fence}suggestion\n{code}{fence}"
    return {"path": anchor.path, "line": anchor.last, "side": "RIGHT", **span, "body": body}
