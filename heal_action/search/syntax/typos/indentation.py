"""Lines and blocks at the wrong depth or in the wrong place."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from keyword import iskeyword

from heal_action.search.syntax.fixes import Change, Fix, insert
from heal_action.search.syntax.outline import Fault, following
from heal_action.search.syntax.tokens import Statement, indent_at, line_start, statements, tokenize, width

_CLAUSES = ("elif", "else", "except", "finally")
_DEFINITIONS = ("def", "class", "async", "@")
_EXITS = ("return", "raise", "break", "continue")
_MAY_LEAD = re.compile(r"""[rRuU]?["']|from\s+__future__\b""")
_HEADER_AND_BODY = re.compile(r"^([ \t]*)[a-z][^\n#]*:[ \t]*\n+\1([ \t]+)\S", re.MULTILINE)


def indent_unit(text: str) -> str:
    """The step by which the file indents its blocks."""
    steps = Counter(match[2] for match in _HEADER_AND_BODY.finditer(text[:100_000]))
    steps["    "] += 0
    return max(steps, key=lambda step: steps[step] + {"    ": 1.5, "\t": 1.0, "  ": 0.8}.get(step, 0))


def indentation(text: str, fault: Fault, unit: str) -> Iterator[Fix]:
    ahead = following(text, fault.statement) if fault.statement.code else []
    if ahead:
        yield from _reindent_this(text, fault, ahead, unit)
    if fault.before:
        yield from _reindent_earlier(text, fault, unit)
        yield from _mixed_tabs(text, fault, unit)
    if fault.kind == "no body":
        header = fault.before[-1].statement
        # A comment where the body belongs says that the body is still to be written.
        note = re.compile(rf"(?:\n+{header.indent}[ \t]+#.*)*").match(text, header.end)
        end = note.end() if note else header.end
        cost = 2.0 if end > header.end and (fault.statement.width - header.width) % width(unit) == 0 else 6.5
        yield insert(cost, "Give the empty block a `pass`", end, f"\n{header.indent}{unit}pass").as_guess()
    if fault.kind == "order" and fault.before and fault.statement.word in _CLAUSES:
        yield from _cut_off_clause(text, fault, unit)


def misplaced_statement(text: str, fault: Fault, unit: str) -> Iterator[Fix]:
    """One that parses, but that the compiler refuses where it stands."""
    if re.search(r"outside (of )?(function|loop)|not properly in loop", fault.message):
        yield from (fix for fix in indentation(text, fault, unit) if fix.summary.startswith("Indent"))
    elif "must occur at the beginning" in fault.message and not (late := fault.statement).indent:
        first = next(entry.statement for entry in fault.before if not _MAY_LEAD.match(entry.statement.code))
        line = text[late.start : late.end] + "\n"
        moved = Change(first.start, first.start, line), Change(late.start, late.end + 1, "")
        yield Fix(1.0, "Move the `__future__` import to the top", moved)


def _reindent_this(text: str, fault: Fault, ahead: list[Statement], unit: str) -> Iterator[Fix]:
    this = ahead[0]
    previous = fault.before[-1] if fault.before else None
    if previous and previous.statement.opens_block:
        below = [later.indent for later in ahead[1:2] if later.width > previous.statement.width]
        targets = {previous.statement.indent + unit, *(below if not this.opens_block else ())}
    else:
        targets = {entry.statement.indent for entry in previous.ancestry()} if previous else {""}
    for target in sorted(targets - {this.indent}):
        # A file's first line can only belong at the margin, however far from it.
        distance = abs(width(target) - this.width) if previous else 1
        cost = 1.5 + _distance_cost(distance, unit) + _off_grid(target, unit)
        if previous and previous.statement.word in _EXITS and target == previous.statement.indent:
            cost += 3.0  # It could never run there.
        if this.code[0] in "+-":
            cost += 3.0  # It continues the line before.
        if _is_method(this) and not (previous and _in_class(fault, target)):
            cost += 3.0
        for extra, run in _runs(text, ahead, fault, width(target) > this.width):
            alone = len(run) == 1 and this.opens_block and len(ahead) > 1
            step = 1.5 * (alone and ahead[1].width - width(target) != width(unit))
            if len(run) > 1 and this.opens_block and run[1].width - this.width != width(unit):
                step = 1.5
            fix = _shift(cost + extra + step, text, run, target)
            yield fix.as_guess() if _may_lack_a_line(fault, run, width(target)) else fix


def _may_lack_a_line(fault: Fault, run: list[Statement], target: int) -> bool:
    """Whether the fault may be a lost header, or a lost start of the line, rather than the indentation."""
    this = run[0]
    if this.code.isidentifier() and not iskeyword(this.code):
        return True
    follows_statement = bool(fault.before) and not fault.before[-1].statement.opens_block
    is_deeper = follows_statement and this.width > max(fault.before[-1].statement.width, target + 1)
    return is_deeper and len(run) > 1 and this.word not in _CLAUSES


def _runs(text: str, ahead: list[Statement], fault: Fault, inwards: bool) -> Iterator[tuple[float, list[Statement]]]:
    """The runs of statements, starting at the faulty one, that may be misindented together."""
    this = ahead[0]
    level = list(takewhile(lambda later: later.width >= this.width, ahead))
    starts = [at for at, later in enumerate(level) if later.width == this.width and later.word not in _CLAUSES]
    whole = level[: next((at for at in starts if at), len(level))]
    yield 0.0, [this]
    if len(whole) > 1:
        yield 0.3, whole
    if len(level) == len(whole):
        return
    if not inwards or fault.kind in ("dedent", "tabs"):
        yield 0.5, level
        return
    # A body that was never indented has no visible end. A definition or a blank line is the best sign of one.
    header = fault.before[-1].statement.word if fault.before else ""
    for at in [*(at for at in starts if at), len(level)][:12]:
        if at <= len(whole):
            continue
        last, rest = level[at - 1], level[at:]
        if rest and rest[0].word in _DEFINITIONS and header == "class":
            continue
        paused = not rest or "\n\n" in text[last.end : rest[0].start] or rest[0].word in _DEFINITIONS
        if paused or last.word in _EXITS:
            yield (-0.8 if header in _DEFINITIONS else 1.0) + 0.02 * at, level[:at]
        if rest and (last.word in _EXITS or rest[0].word in _DEFINITIONS):
            return
    clause = next((at for at, later in enumerate(level) if later.word in _CLAUSES and later.width == this.width), 0)
    if clause > 1:
        yield 0.5, level[:clause]


def _reindent_earlier(text: str, fault: Fault, unit: str) -> Iterator[Fix]:
    """The fault shows on this line, but an earlier one is misindented."""
    this, previous = fault.statement, fault.before[-1]
    for entry in previous.ancestry():
        earlier = entry.statement
        outer = entry.parent.statement if entry.parent else None
        if not outer and not entry.sibling:
            continue
        targets = {this.indent} if this.code else set()
        if entry is previous and earlier.opens_block:
            targets = {above.statement.indent for above in entry.ancestry()[1:]}
        elif outer and earlier.width - outer.width != width(unit):
            targets.add(outer.indent + unit)
        elif entry is previous and entry.sibling and not this.code:
            continue
        for target in sorted(targets - {earlier.indent}):
            cost = 1.8 + _distance_cost(abs(width(target) - earlier.width), unit) + _off_grid(target, unit)
            cost += 0.5 * (entry is not previous) - 0.6 * bool(_off_grid(earlier.indent, unit))
            if _is_method(earlier) and not (outer and outer.word == "class"):
                cost -= 2.0
            if entry is previous and len(fault.before) > 1 and fault.before[-2].statement.indent == target:
                cost -= 1.3  # The lines on both sides of it agree.
            yield _shift(cost, text, [earlier], target)
            first = entry
            while first.sibling:
                first = first.sibling
            block = [above.statement for above in fault.before if above.statement.start >= first.statement.start]
            if outer and len(block) > 1 and width(target) > outer.width:
                yield _shift(cost + 1.0 + min(0.3 * len(block), 2), text, block, target)


def _mixed_tabs(text: str, fault: Fault, unit: str) -> Iterator[Fix]:
    near = [fault.statement, *(entry.statement for entry in fault.before[-1].ancestry())]
    if len(set("".join(statement.indent for statement in near))) < 2:
        return
    every = list(statements(text))
    # Python 2 took a tab for eight columns; an editor shows it as one step.
    for size in (4, 8, 2):
        widths = [len(statement.indent.expandtabs(size)) for statement in every]
        steps = {after - before for before, after in pairwise(widths) if after > before}
        indents = ["\t" * (wide // size) + " " * (wide % size) if unit == "\t" else " " * wide for wide in widths]
        changes = tuple(
            Change(statement.start, statement.start + len(statement.indent), indent)
            for statement, indent in zip(every, indents, strict=True)
            if statement.indent != indent
        )
        cost = 0.5 + 1.2 * (size != (4 if unit == "\t" else len(unit))) + 2.0 * (len(steps) > 1)
        summary = f"Indent with {'tabs' if unit == chr(9) else 'spaces'} only"
        yield Fix(cost, summary, changes, reading=f"indented with tabs of {size} columns" if size > 2 else "")


def _cut_off_clause(text: str, fault: Fault, unit: str) -> Iterator[Fix]:
    """The end of a block was dedented, and now stands between it and its `else`."""
    clause, seen = fault.statement, [entry.statement for entry in fault.before[-12:]]
    run = list(takewhile(lambda line: line.indent == clause.indent and not line.opens_block, reversed(seen)))[::-1]
    if not run or len(run) == len(seen):
        return
    last = fault.before[-len(run) - 1]
    for entry in takewhile(lambda outer: outer.statement.width > clause.width, last.ancestry()):
        target = entry.statement.indent
        fix = _shift(1.5 + _distance_cost(width(target) - clause.width, unit), text, run, target)
        # Lines that stand apart, or could never run there, may belong somewhere else altogether.
        is_apart = len(run) > 1 or "\n\n" in text[last.statement.end : run[0].start]
        yield fix.as_guess() if is_apart or entry.statement.word in _EXITS else fix


def _is_method(statement: Statement) -> bool:
    return bool(re.match(r"(?:async )?def \w+\(\s*(?:self|cls)\b", statement.code))


def _in_class(fault: Fault, indent: str) -> bool:
    outer = (entry.statement for entry in fault.before[-1].ancestry() if entry.statement.width < width(indent))
    return next((header.word == "class" for header in outer), False)


def _distance_cost(columns: int, unit: str) -> float:
    steps, rest = divmod(columns, width(unit))
    return min(0.6 + 1.2 * steps, 4.0) if not rest else min(1.1 * (columns - 1), 3.0 + 0.1 * columns)


def _off_grid(indent: str, unit: str) -> float:
    return 1.5 * bool(width(indent) % width(unit))


def _shift(cost: float, text: str, run: Sequence[Statement], target: str) -> Fix:
    old = run[0].indent
    # A line that is out by a space or so was moved alone; its continuation lines are where they were.
    whole = len(run) > 1 or abs(width(target) - width(old)) > 1
    starts = [start for statement in run for start in (_line_starts(text, statement) if whole else [statement.start])]
    changes = [Change(start, start + len(old), target) for start in starts if indent_at(text, start).startswith(old)]
    verb = "Indent" if width(target) > width(old) else "Dedent" if width(target) < width(old) else "Reindent"
    return Fix(cost, f"{verb} the {'block' if len(run) > 1 else 'line'}", tuple(changes))


def _line_starts(text: str, statement: Statement) -> list[int]:
    """Those of its lines that start outside a string, and the comment lines right above it."""
    source = text[statement.start : statement.end]
    starts = [statement.start + line_start(source, token.start) for token in tokenize(source) if token.starts_line]
    above = statement.start
    while above and text.startswith(statement.indent + "#", line := text.rfind("\n", 0, above - 1) + 1):
        starts.append(above := line)
    return starts
