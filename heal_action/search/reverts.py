"""Mutants that revert a part of the change: a hunk, a lost statement, a line, a few tokens."""

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, is_docstring, line_range
from heal_action.core.records import Edit
from heal_action.project.diffs import Hunk
from heal_action.project.source import Source
from heal_action.search.lookups import function_at, names_bound
from heal_action.search.mutant import Mutant, quoted, tokens, words

MAX_LINES = 40
"""Of a hunk that is taken apart."""
_NOT_RESTORED = Function | ast.ClassDef | ast.Pass | ast.Import | ast.ImportFrom


class Reverts:
    def __init__(self, old: Source, new: Source, hunks: list[Hunk]) -> None:
        self._old, self._new, self._hunks = old, new, hunks
        self._pairs = {hunk: self._paired(hunk) for hunk in hunks}
        self._renames = self._find_renames()

    def of(self, hunk: Hunk) -> Iterator[Mutant]:
        old, new = self._old_text(hunk), "".join(self._new.lines[hunk.new_start : hunk.new_end])
        if _shape(old) == _shape(new):
            return
        size = hunk.old_end - hunk.old_start + hunk.new_end - hunk.new_start
        if size <= MAX_LINES:
            yield from self._lost_statements(hunk)
            for was, now in self._pairs[hunk]:
                yield from self._line(was, now)
            yield from self._moved(hunk)
            yield from self._added_statements(hunk)
        if not words(new):
            summary, cost = f"Put back {quoted(old)}", 0.2
        else:
            first, last = hunk.new_start + 1, hunk.new_end
            lines = f"lines {first} to {last}" if last > first else f"line {first}"
            summary, cost = f"Revert the change to {lines}", 3.2 + min(size, 20) / 20
        yield self._mutant(summary, cost, hunk.new_start + 1, self._undoing(hunk))

    def _mutant(self, summary: str, cost: float, line: int, *edits: Edit) -> Mutant:
        return Mutant(edits, summary, cost, "revert", self._new.path, line)

    def _old_text(self, hunk: Hunk) -> str:
        return self._renamed("".join(self._old.lines[hunk.old_start : hunk.old_end]))

    def _undoing(self, hunk: Hunk) -> Edit:
        return self._new.replace_lines(hunk.new_start + 1, hunk.new_end, self._old_text(hunk))

    def _paired(self, hunk: Hunk) -> list[tuple[int, int]]:
        """Pairs of line numbers: an old line, and the new line that was made from it."""
        olds, news = range(hunk.old_start + 1, hunk.old_end + 1), range(hunk.new_start + 1, hunk.new_end + 1)
        pairs = []
        for now in news if olds and len(olds) + len(news) <= MAX_LINES else ():
            line = words(self._new.line(now))
            similarity, was = max((SequenceMatcher(None, words(self._old.line(at)), line).ratio(), at) for at in olds)
            if line and similarity >= 0.5:
                pairs.append((was, now))
        return pairs

    def _find_renames(self) -> dict[str, str]:
        """What is put back must use the author's new names."""
        found, remaining, former = {}, set(words(self._new.text)), set(words(self._old.text))
        for was, now in (pair for pairs in self._pairs.values() for pair in pairs):
            old, new = words(self._old.line(was)), words(self._new.line(now))
            for one, other in zip(old, new, strict=True) if len(old) == len(new) else ():
                is_bound = re.search(rf"(?:def |for |as |^\s*(?:self\.)?){re.escape(other)}\b", self._new.line(now))
                if one.isidentifier() and one not in remaining and other not in former and is_bound:
                    found[one] = other
        return found

    def _renamed(self, text: str) -> str:
        return re.sub(r"\w+", lambda name: self._renames.get(name[0], name[0]), text) if self._renames else text

    def _lost_statements(self, hunk: Hunk) -> Iterator[Mutant]:
        statements, kept = scopes_of(self._old).statements, {was for was, _ in self._pairs[hunk]}
        for line in range(hunk.old_start + 1, hunk.old_end + 1):
            statement = statements.get(line)
            if not statement or statement.lineno != line or isinstance(statement, _NOT_RESTORED):
                continue
            if is_docstring(statement) or line_range(statement)[-1] > hunk.old_end or line in kept:
                continue
            text = self._renamed("".join(self._old.lines[line - 1 : statement.end_lineno]))
            if "NotImplementedError" in text or self._is_superseded(statement, hunk):
                continue
            nearest = max((now for was, now in self._pairs[hunk] if was < line), default=hunk.new_start)
            places = sorted(range(hunk.new_start, hunk.new_end + 1), key=lambda place: abs(place - nearest))[:6]
            for rank, place in enumerate(places):
                cost = (0.8 if hunk.new_end > hunk.new_start else 0.0) + 0.2 * rank
                edit = self._new.insert(self._new.offset(place + 1), text)
                yield self._mutant(f"Put back {quoted(text)}", cost, place + 1, edit)

    def _is_superseded(self, statement: ast.stmt, hunk: Hunk) -> bool:
        """The change gives the same thing a value in its place, so putting it back would only overwrite that."""
        if not isinstance(statement, ast.Assign):
            return False
        target = self._renamed(self._old.segment(statement.targets[0]))
        assignment = re.compile(rf"\s*{re.escape(target)}\s*(:[^=]*)?=(?!=)(?!.*\b{re.escape(target)}\b)")
        is_reassigned = any(map(assignment.match, self._new.lines[hunk.new_start : hunk.new_end])) or (
            _is_parameter(self._new, hunk.new_start, target) and not _is_parameter(self._old, statement.lineno, target)
        )
        return is_reassigned and bool(assignment.match(self._renamed(self._old.line(statement.lineno))))

    def _line(self, was: int, now: int) -> Iterator[Mutant]:
        old, new = self._renamed(self._old.line(was)), self._new.line(now)
        before, after, start = tokens(old), tokens(new), self._new.offset(now)
        matcher = SequenceMatcher(None, [token[0] for token in before], [token[0] for token in after], autojunk=False)
        pieces = [bounds for tag, *bounds in matcher.get_opcodes() if tag != "equal"]
        for old_from, old_to, new_from, new_to in pieces:
            text, (left, right) = old[slice(*_gap(before, old_from, old_to))], _gap(after, new_from, new_to)
            code = new[: after[-1].end()]
            summary = f"Change {quoted(code)} back to {quoted(code[:left] + text + code[right:])}"
            edit = Edit(self._new.path, start + left, start + right, text)
            yield self._mutant(summary, 0.3 + 0.25 * max(old_to - old_from, new_to - new_from), now, edit)
        if old != new:
            is_rearranged = sorted(words(old)) == sorted(words(new))
            edit = Edit(self._new.path, start, start + len(new), old)
            yield self._mutant(f"Change {quoted(new)} back to {quoted(old)}", 0.6 if is_rearranged else 2.6, now, edit)

    def _moved(self, hunk: Hunk) -> Iterator[Mutant]:
        """Lines that the change moved from this hunk to one nearby."""
        lost = words(self._old_text(hunk))
        for other in self._hunks if lost else ():
            arrived = "".join(self._new.lines[other.new_start : other.new_end])
            if other != hunk and abs(other.new_start - hunk.new_start) < MAX_LINES and words(arrived) == lost:
                summary = f"Move {quoted(arrived)} back"
                yield self._mutant(summary, -0.3, hunk.new_start + 1, self._undoing(hunk), self._undoing(other))

    def _added_statements(self, hunk: Hunk) -> Iterator[Mutant]:
        """Removing one is seldom suggested, but it narrows the fault down to a line."""
        statements, edited = scopes_of(self._new).statements, {now for _, now in self._pairs[hunk]}
        for line in range(hunk.new_start + 1, hunk.new_end + 1):
            statement = statements.get(line)
            if not statement or statement.lineno != line or line in edited or isinstance(statement, _NOT_RESTORED):
                continue
            block = scopes_of(self._new).block(statement)
            if len(block) > 1 and not is_docstring(statement) and line_range(statement)[-1] <= hunk.new_end:
                edit = self._new.replace_lines(line, line_range(statement)[-1], "")
                cost = 0.5 if is_leftover(self._new, statement) else 3.0
                yield self._mutant(f"Remove {quoted(self._new.segment(statement))}", cost, line, edit)


def is_leftover(source: Source, statement: ast.stmt) -> bool:
    """What a merge or a debugging session leaves: a line twice, or an exit with live code behind it."""
    block = scopes_of(source).block(statement)
    at = block.index(statement)
    twice = any(ast.dump(other) == ast.dump(statement) for other in (*block[:at][-1:], *block[at + 1 : at + 2]))
    exits = re.match(r"(return|raise|break|continue|assert False|(sys\.)?exit)\b", source.segment(statement))
    return twice or bool(exits and block[at + 1 :])


def _is_parameter(source: Source, line: int, name: str) -> bool:
    function = function_at(source, line)
    return function is not None and name in names_bound(function.args)


def _gap(line: list[re.Match[str]], first: int, stop: int) -> tuple[int, int]:
    """The columns of some tokens, with the space around them, so that a token can come or go."""
    return line[first - 1].end() if first else line[0].start(), line[stop].start() if line[stop:] else line[-1].end()


def _shape(text: str) -> list[tuple[int, list[str]]]:
    return [(len(line) - len(line.lstrip()), code) for line in text.splitlines() if (code := words(line))]
