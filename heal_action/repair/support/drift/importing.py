"""Spells a replacement the way a file would, and keeps the file's imports in step."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from heal_action.analysis.imports import Import, ImportStatement
from heal_action.core.records import Edit
from heal_action.diagnose.removals import live
from heal_action.diagnose.removals.usage import Binding, Usage, within
from heal_action.edits.imports import add_imports, remove_import
from heal_action.execute.session import Session


class Need(NamedTuple):
    """An import that the new code needs."""

    wanted: Import
    beside: ImportStatement | None = None
    """The import of the old name: the new one belongs in the same scope, under the same conditions."""
    fallback: Import | None = None
    """For the supported Pythons that lack it."""


class Speller:
    """For one place. It collects the imports that its spellings need."""

    def __init__(self, session: Session, usage: Usage, node: ast.expr, origin: Binding | None) -> None:
        self._session, self._usage, self._node, self._origin = session, usage, node, origin
        self.needs: list[Need] = []

    def __call__(self, name: str) -> str | None:
        if name.startswith("builtins."):
            bare = name.removeprefix("builtins.")
            return None if self._usage.lookup(bare, self._node) else bare
        module = live.sighting(self._session, name).module
        for binding in sorted(self._usage.bindings, key=lambda each: (-len(each.bound), len(each.loaded))):
            # Importing a package need not import its modules.
            is_loaded = within(binding.loaded, module) or module == "os.path"
            if within(name, binding.bound) and is_loaded and self._is_visible(binding):
                self.needs.append(Need(Import.of(*binding), binding.statement))
                return binding.local + name.removeprefix(binding.bound)
        member = name.removeprefix(module).removeprefix(".")
        options = [(Import(module), name), *([(Import(module, member.partition(".")[0]), member)] if member else [])]
        for wanted, spelling in reversed(options) if self._prefers_from(module) else options:
            if self.is_free(wanted):
                self.needs.append(Need(wanted, self._origin.statement if self._origin else None))
                return spelling
        return None

    def _prefers_from(self, module: str) -> bool:
        origin = self._origin
        return bool(origin and origin.is_from) or any(
            each.is_from and each.loaded.rpartition(".")[0] == module for each in self._usage.bindings
        )

    def is_free(self, wanted: Import) -> bool:
        meant = f"{wanted.module}.{wanted.name}" if wanted.name else wanted.bound
        holders = self._usage.lookup(wanted.bound, self._node)
        return all(each and (each.bound == meant or (each == self._origin and each.is_from)) for each in holders)

    def _is_visible(self, binding: Binding) -> bool:
        usage, statement = self._usage, binding.statement
        around = {parent for _, parent in usage.ancestry(self._node)}
        is_beside = self._origin is not None and statement is self._origin.statement
        always_runs = usage.parents[statement] is usage.scope(statement) and usage.parents[statement] in around
        runs_first = statement.lineno < self._node.lineno
        holds = binding in usage.lookup(binding.local, self._node) and usage.is_sole(binding)
        return (always_runs or is_beside) and runs_first and holds


def import_edits(
    usage: Usage, needs: Sequence[Need], dropped: Collection[Binding], spent: Collection[Binding]
) -> Iterator[Edit]:
    """`dropped` imports must go; `spent` ones go if nothing seems to need them."""
    wanted = {(need.wanted, need.beside) for need in needs}
    unneeded = {
        each for each in spent if (Import.of(*each), each.statement) not in wanted and not _is_kept(usage, each)
    }
    going = {*dropped, *unneeded}
    present = {(Import.of(*each), usage.parents[each.statement]) for each in usage.bindings if each not in going}
    added: dict[ImportStatement | None, list[Need]] = defaultdict(list)
    for need in sorted(needs, key=lambda each: each.beside.lineno if each.beside else 0):
        block = usage.parents[need.beside] if need.beside else usage.tree
        if (need.wanted, block) not in present or isinstance(block, ast.If | ast.Try):
            present.add((need.wanted, block))
            is_there = need.beside and any(Import.of(need.beside, each) == need.wanted for each in need.beside.names)
            if need not in added[need.beside] and not is_there:
                added[need.beside].append(need)
    if loose := added.pop(None, []):
        yield from add_imports(usage.source, [need.wanted for need in loose])
    for statement in sorted({*filter(None, added), *(each.statement for each in going)}, key=lambda each: each.lineno):
        aliases = [each.alias for each in going if each.statement is statement]
        yield from _statement_edits(usage, statement, aliases, added[statement])


def _is_kept(usage: Usage, binding: Binding) -> bool:
    """Named in `__all__`, a doctest or a quoted annotation, or needed by a use of a sister module."""
    mention = re.compile(rf"^{binding.local}(\.|$)|>>>.*\b{binding.local}\b")
    strings = (node.value for node in usage.nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return any(mention.search(text) for text in strings)


def _statement_edits(
    usage: Usage, statement: ImportStatement, going: list[ast.alias], needs: list[Need]
) -> Iterator[Edit]:
    source = usage.source
    lead = source.text[source.offset(statement.lineno) : source.start(statement)]
    trail = source.text[source.end(statement) : source.offset((statement.end_lineno or 0) + 1)].rstrip("\r\n")
    shares_line = bool(lead.strip()) or trail.lstrip().startswith(";")
    separator = "; " if shares_line else f"\n{lead}"
    lines = _lines([need.wanted for need in needs if shares_line or not need.fallback])
    if not shares_line and (guarded := [need for need in needs if need.fallback]):
        unit = "\t" if "\n\t" in source.text else "    "
        lines += ["try:", *(unit + line for line in _lines([need.wanted for need in guarded])), "except ImportError:"]
        lines += [unit + line for line in _lines([need.fallback for need in guarded if need.fallback])]
    if lines and len(going) == len(statement.names):
        yield _replacement(usage, statement, separator.join(lines))
        return
    if going:
        yield from remove_import(source, statement, *going)
    if lines:
        yield source.insert(source.end(statement) + len(trail) * (not shares_line), separator + separator.join(lines))


def _replacement(usage: Usage, statement: ImportStatement, text: str) -> Edit:
    """A statement whose names all move together keeps its layout."""
    source = usage.source
    old, new = (re.fullmatch(r"from\s+(\S+)\s+import\b(.*)", each, re.S) for each in (source.segment(statement), text))
    if old and new and re.findall(r"\w+", re.sub("#.*", "", old[2])) == re.findall(r"\w+", new[2]):
        return Edit(source.path, source.start(statement) + old.start(1), source.start(statement) + old.end(1), new[1])
    return source.replace(statement, text)


def _lines(imports: Sequence[Import]) -> list[str]:
    clauses: dict[str, list[str]] = defaultdict(list)
    for each in imports:
        if each.name:
            clauses[each.module].append(each.clause)
    plain = sorted(str(each) for each in imports if not each.name)
    return [*plain, *(f"from {module} import {', '.join(names)}" for module, names in sorted(clauses.items()))]
