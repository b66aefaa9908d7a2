"""Differences between two versions of a text: as edits, as line numbers, and as a patch."""

import os
from collections.abc import Iterator, Sequence
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from heal_action.core.records import Edit
from heal_action.core.report import Change
from heal_action.project.source import Source, split_lines

CONTEXT = 3


class Hunk(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`, counting lines from 0."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    from difflib import SequenceMatcher

    # Matching is quadratic at worst, and a repair leaves nearly all of a file alone.
    head, (old_middle, new_middle) = _common_start(old, new), edited_part(old, new)
    matcher = SequenceMatcher(None, old_middle, new_middle, autojunk=len(new_middle) > 2000)
    return [Hunk(*(head + bound for bound in bounds)) for tag, *bounds in matcher.get_opcodes() if tag != "equal"]


def edited_part(old: Sequence[str], new: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Both, without the lines that they start or end with alike."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    return old[head : len(old) - tail], new[head : len(new) - tail]


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def changes(old: Source, new: Source) -> Iterator[Change]:
    for hunk in hunks(old.lines, new.lines):
        removed = tuple(old.line(index + 1) for index in range(hunk.old_start, hunk.old_end))
        added = tuple(new.line(index + 1) for index in range(hunk.new_start, hunk.new_end))
        yield Change(old.path, hunk.old_start + 1, removed, added)


def changed_lines(old: Source, new: Source) -> set[int]:
    """The lines of `new` that were written; a deletion counts as the line after it."""
    found = hunks(old.lines, new.lines)
    return {line + 1 for hunk in found for line in range(hunk.new_start, max(hunk.new_end, hunk.new_start + 1))}


def old_line(found: Sequence[Hunk], line: int) -> int:
    """Where a line of the new version stood in the old one."""
    shift = 0
    for hunk in found:
        if line <= hunk.new_start:
            break
        if line <= hunk.new_end:
            return max(min(hunk.old_start + line - hunk.new_start, hunk.old_end), hunk.old_start + 1)
        shift = hunk.old_end - hunk.new_end
    return line + shift


def edits_between(source: Source, text: str) -> tuple[Edit, ...]:
    """Small edits that turn `source` into `text`."""
    lines, edits = split_lines(text), []
    for hunk in hunks(source.lines, lines):
        old = "".join(source.lines[hunk.old_start : hunk.old_end])
        new = "".join(lines[hunk.new_start : hunk.new_end])
        # Never cut between a carriage return and its line feed.
        head = len(os.path.commonprefix([old, new]).removesuffix("\r"))
        shared_end = os.path.commonprefix([old[head:][::-1], new[head:][::-1]])[::-1]
        splits_newline = shared_end[:1] == "\n" and any(t.removesuffix(shared_end).endswith("\r") for t in (old, new))
        tail = len(shared_end) - splits_newline
        start = source.offset(hunk.old_start + 1)
        edits.append(Edit(source.path, start + head, start + len(old) - tail, new[head : len(new) - tail]))
    return tuple(edits)


def overlap(first: Edit, second: Edit) -> bool:
    """Whether two edits cannot both be made. Equal edits are one edit."""
    if first == second or set(first.paths).isdisjoint(second.paths):
        return False
    is_on_whole_file = first.operation != "replace" or second.operation != "replace"
    return is_on_whole_file or (first.start < second.end and second.start < first.end)


def patch(path: str, old: bytes | None, new: bytes | None, context: int = CONTEXT, mode: int | None = None) -> bytes:
    """A unified diff that `git apply` takes. None stands for no file; `mode` is that of one created or deleted."""
    if old == new:
        return b""
    before, after = (_git_lines(data or b"") for data in (old, new))
    body = [line for group in _grouped(hunks(before, after), context) for line in _body(group, before, after, context)]
    source, target = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    end = "\t\n" if " " in path else "\n"
    header = f"diff --git {source} {target}\n"
    if old is None or new is None:
        header += f"{'new' if old is None else 'deleted'} file mode 100{'755' if (mode or 0) & 0o100 else '644'}\n"
    if body:
        header += "--- /dev/null\n" if old is None else f"--- {source}{end}"
        header += "+++ /dev/null\n" if new is None else f"+++ {target}{end}"
    marked = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in body)
    return os.fsencode(header) + "".join(marked).encode("latin-1")


def _git_lines(data: bytes) -> list[str]:
    """git ends lines at line feeds only. Latin-1 carries any byte through."""
    *whole, last = data.decode("latin-1").split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)


def _grouped(found: list[Hunk], context: int) -> list[list[Hunk]]:
    groups: list[list[Hunk]] = []
    for hunk in found:
        if groups and hunk.old_start - groups[-1][-1].old_end <= 2 * context:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return groups


def _body(group: list[Hunk], before: list[str], after: list[str], context: int) -> Iterator[str]:
    lead, trail = min(context, group[0].old_start), min(context, len(before) - group[-1].old_end)
    old_start, new_start = group[0].old_start - lead, group[0].new_start - lead
    old_count, new_count = group[-1].old_end + trail - old_start, group[-1].new_end + trail - new_start
    yield f"@@ -{old_start + bool(old_count)},{old_count} +{new_start + bool(new_count)},{new_count} @@\n"
    done = old_start
    for hunk in group:
        yield from (f" {line}" for line in before[done : hunk.old_start])
        yield from (f"-{line}" for line in before[hunk.old_start : hunk.old_end])
        yield from (f"+{line}" for line in after[hunk.new_start : hunk.new_end])
        done = hunk.old_end
    yield from (f" {line}" for line in before[done : done + trail])


def _quoted(name: str) -> str:
    escaped = "".join(f"\\{ord(char):03o}" if char in '"\\' or char < " " else char for char in name)
    return name if escaped == name else f'"{escaped}"'
