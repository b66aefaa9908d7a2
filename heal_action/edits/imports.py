"""Edits that add, remove and replace imports, in the file's own style."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum

from heal_action.analysis.imports import Import, ImportStatement, origin
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import line_range
from heal_action.core.records import Edit
from heal_action.project.diffs import edits_between
from heal_action.project.source import Source

_FILE_HEADER = re.compile(r"#!|#.*(coding[:=]|copyright|licen[cs]e|spdx|(ruff|flake8|mypy|pylint):)", re.IGNORECASE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _Section(IntEnum):
    FUTURE = 0
    STANDARD = 1
    INSTALLED = 2
    PROJECT = 3
    RELATIVE = 4


def add_imports(
    source: Source, wanted: Iterable[Import], *, used_at: int | None = None, own: Collection[str] = ()
) -> tuple[Edit, ...]:
    """In sorted places above line `used_at`. `own` holds the project's top-level modules, which sort last."""
    result = source
    for imported in wanted:
        limit = used_at and used_at + len(result.lines) - len(source.lines)
        result = result.edited(_add_import(result, imported, limit, own))
    return edits_between(source, result.text)


def _add_import(source: Source, wanted: Import, used_at: int | None, own: Collection[str]) -> tuple[Edit, ...]:
    """Nothing if the file has this import already, or does not parse."""
    if source.tree is None:
        return ()
    blocks = _blocks(source.tree, used_at)
    statements = [statement for block in blocks for statement in block]
    if any(Import.of(statement, alias) == wanted for statement in statements for alias in statement.names):
        return ()
    for statement in statements:
        joinable = isinstance(statement, ast.ImportFrom) and origin(statement) == wanted.module
        if wanted.name and joinable and statement.names[0].name != "*" and not _one_name_a_line(statements):
            return _join(source, statement, wanted)
    if not blocks:
        return (_first_import(source, source.tree, wanted),)
    return (_among(source, blocks, wanted, {*own, *source.path.split("/")[:-1]}),)


def remove_import(source: Source, statement: ImportStatement, *aliases: ast.alias) -> tuple[Edit, ...]:
    """Takes names out of an import, and the statement with its last one."""
    kept = [alias for alias in statement.names if alias not in aliases]
    if not kept:
        return (remove_statement(source, statement),)
    edits = []
    for at, alias in enumerate(statement.names):
        if alias in kept:
            continue
        if _has_own_line(source, alias):
            edits.append(source.replace_lines(alias.lineno, alias.lineno, ""))
        elif at < statement.names.index(kept[-1]):
            edits.append(Edit(source.path, source.start(alias), source.start(statement.names[at + 1]), ""))
        else:
            edits.append(Edit(source.path, source.end(statement.names[at - 1]), source.end(alias), ""))
    return tuple(edits)


def replace_imports(
    source: Source,
    statement: ImportStatement,
    removed: Collection[ast.alias],
    added: Sequence[Import],
    fallbacks: Mapping[Import, Import] | None = None,
) -> tuple[Edit, ...]:
    """Takes names out of a statement and puts new imports beside it, so in its scope and under its conditions.

    An import that has a fallback goes in `try` ... `except ImportError`, unless the statement shares its line.
    """
    lead = source.text[source.offset(statement.lineno) : source.start(statement)]
    trail = source.text[source.end(statement) : source.offset((statement.end_lineno or 0) + 1)].rstrip("\r\n")
    shares_line = bool(lead.strip()) or trail.lstrip().startswith(";")
    separator = "; " if shares_line else f"\n{lead}"
    guarded = {} if shares_line else dict(fallbacks or {})
    lines = import_lines([wanted for wanted in added if wanted not in guarded])
    if guarded:
        unit = "\t" if "\n\t" in source.text else "    "
        lines += ["try:", *(unit + line for line in import_lines(guarded)), "except ImportError:"]
        lines += [unit + line for line in import_lines(guarded.values())]
    if lines and len(removed) == len(statement.names):
        return (_replace_statement(source, statement, separator.join(lines)),)
    end = source.end(statement) + (0 if shares_line else len(trail))
    insertion = [source.insert(end, separator + separator.join(lines))] if lines else []
    return *remove_import(source, statement, *removed), *insertion


def import_lines(imports: Collection[Import]) -> list[str]:
    """Sorted statements, with the names from one module joined."""
    clauses: dict[str, list[str]] = defaultdict(list)
    for wanted in imports:
        if wanted.name:
            clauses[wanted.module].append(wanted.clause)
    plain = sorted(str(wanted) for wanted in imports if not wanted.name)
    return [*plain, *(f"from {module} import {', '.join(names)}" for module, names in sorted(clauses.items()))]


def _replace_statement(source: Source, statement: ImportStatement, text: str) -> Edit:
    """A statement whose names all move together keeps its layout."""
    old, new = (re.fullmatch(r"from\s+(\S+)\s+import\b(.*)", code, re.S) for code in (source.segment(statement), text))
    if old and new and re.findall(r"\w+", re.sub("#.*", "", old[2])) == re.findall(r"\w+", new[2]):
        return Edit(source.path, source.start(statement) + old.start(1), source.start(statement) + old.end(1), new[1])
    return source.replace(statement, text)


def remove_statement(source: Source, statement: ast.stmt) -> Edit:
    """The only statement of a block becomes `pass`."""
    scopes = scopes_of(source)
    if scopes.parents[statement] is not scopes.tree and scopes.block(statement) == [statement]:
        return source.replace(statement, "pass")
    start, end, last = source.start(statement), source.end(statement), statement.end_lineno or statement.lineno
    if separator := re.compile(r"[ \t]*;[ \t]*(?=[^\s#])").match(source.text, end):
        return Edit(source.path, start, separator.end(), "")
    if lead := source.text[source.offset(statement.lineno) : start].rstrip():
        return Edit(source.path, source.offset(statement.lineno, len(lead.rstrip("; \t"))), end, "")
    # The blank lines on one side of it would otherwise join those on the other.
    above = statement.lineno - 1
    while last < len(source.lines) and not source.line(last + 1).strip() and not above:
        last += 1
    is_set_apart = above and not source.line(above).strip() and not source.line(last + 1).strip()
    return source.replace_lines(above if is_set_apart else statement.lineno, last, "")


def _has_own_line(source: Source, alias: ast.alias) -> bool:
    return bool(re.fullmatch(rf"\s*{re.escape(source.segment(alias))}\s*,?\s*(#.*)?", source.line(alias.lineno)))


def _blocks(tree: ast.Module, used_at: int | None) -> list[list[ImportStatement]]:
    """Runs of top-level imports, down to the first definition."""
    blocks: list[list[ImportStatement]] = [[]]
    shared_lines = {node.end_lineno for node in tree.body if not isinstance(node, ImportStatement)}
    for node in tree.body:
        if isinstance(node, _DEFINITIONS) or (used_at and (node.end_lineno or 0) >= used_at):
            break
        if isinstance(node, ImportStatement) and node.end_lineno not in shared_lines:
            blocks[-1].append(node)
        else:
            blocks.append([])
    return [block for block in blocks if block]


def _one_name_a_line(statements: Sequence[ImportStatement]) -> bool:
    from_imports = (statement for statement in statements if isinstance(statement, ast.ImportFrom))
    origins = [origin(statement) for statement in from_imports if not statement.names[0].asname]
    return len(set(origins)) < len(origins) and all(len(statement.names) == 1 for statement in statements)


def _join(source: Source, statement: ImportStatement, wanted: Import) -> tuple[Edit, ...]:
    names = statement.names
    at = len(names)
    for key in (_by_kind, str.lower, str):
        keys = [key(alias.name) for alias in names]
        if keys == sorted(keys):
            at = sum(other <= key(wanted.name or "") for other in keys)
            break
    nearest = names[min(at, len(names) - 1)]
    if not all(_has_own_line(source, alias) for alias in names) or not source.segment(statement).endswith(")"):
        if at < len(names):
            return (source.insert(source.start(nearest), f"{wanted.clause}, "),)
        return (source.insert(source.end(nearest), f", {wanted.clause}"),)
    line = f"{source.line(nearest.lineno)[: nearest.col_offset]}{wanted.clause}"
    if at < len(names):
        return (source.insert(source.offset(_with_comments(source, nearest.lineno)), f"{line},\n"),)
    below = source.offset(nearest.lineno + 1)
    if source.text[source.end(nearest) : below].lstrip().startswith(","):
        return (source.insert(below, f"{line},\n"),)
    return source.insert(source.end(nearest), ","), source.insert(below, f"{line}\n")


def _by_kind(name: str) -> str:
    """isort's default: constants, then classes, then the rest."""
    return ("0" if name.isupper() and len(name) > 1 else "1" if name[0].isupper() else "2") + name.lower()


def _with_comments(source: Source, line: int) -> int:
    """The first line of the comment that stands right above a line, unless that is the file's header."""
    first = line
    while source.line(first - 1).lstrip().startswith("#"):
        first -= 1
    return line if first == 1 and any(_FILE_HEADER.match(source.line(at)) for at in range(1, line)) else first


def _first_import(source: Source, tree: ast.Module, wanted: Import) -> Edit:
    has_docstring = ast.get_docstring(tree, clean=False) is not None
    following = next(iter(tree.body[has_docstring:]), None)
    if has_docstring:
        above = tree.body[0].end_lineno or 1
    else:
        above = _with_comments(source, line_range(following).start) - 1 if following else len(source.lines)
        while above and not source.line(above).strip():
            above -= 1
    below = above + 1
    while below <= len(source.lines) and not source.line(below).strip():
        below += 1
    gap = 0 if following is None else 2 if isinstance(following, _DEFINITIONS) else 1
    text = "\n" * bool(above) + f"{wanted}\n" + "\n" * max(gap - (below - above - 1), 0)
    return _after_line(source, above, text)


def _after_line(source: Source, line: int, text: str) -> Edit:
    unfinished = line > 0 and not source.lines[line - 1].endswith(("\n", "\r"))
    return source.insert(source.offset(line + 1), "\n" * unfinished + text)


def _section(module: str, own: Collection[str]) -> _Section:
    top = module.partition(".")[0]
    if top == "__future__":
        return _Section.FUTURE
    if top in sys.stdlib_module_names:
        return _Section.STANDARD
    return _Section.RELATIVE if not top else _Section.PROJECT if top in own else _Section.INSTALLED


def _among(source: Source, blocks: list[list[ImportStatement]], wanted: Import, own: Collection[str]) -> Edit:
    def head(statement: ImportStatement) -> Import:
        return Import.of(statement, statement.names[0])

    def section_of(statement: ImportStatement) -> _Section:
        return _section(head(statement).module, own)

    section = _section(wanted.module, own)
    # Code between two blocks often extends `sys.path` for the second.
    fallback = blocks[-1] if section >= _Section.PROJECT else blocks[0]
    block = next((candidate for candidate in blocks if section in map(section_of, candidate)), fallback)
    if same_section := [statement for statement in block if section_of(statement) == section]:
        at = _sorted_position([head(peer) for peer in same_section], wanted)
        if at == 0:
            return source.insert(source.offset(_with_comments(source, same_section[0].lineno)), f"{wanted}\n")
        return _after_line(source, same_section[at - 1].end_lineno or 0, f"{wanted}\n")
    has_blank_line = any(not source.line(line).strip() for line in range(block[0].lineno, block[-1].lineno))
    gap = "\n" if has_blank_line or len(set(map(section_of, block))) == 1 else ""
    if earlier := [statement for statement in block if section_of(statement) < section]:
        return _after_line(source, earlier[-1].end_lineno or 0, f"{gap}{wanted}\n")
    return source.insert(source.offset(_with_comments(source, block[0].lineno)), f"{wanted}\n{gap}")


def _sorted_position(same_section: Sequence[Import], wanted: Import) -> int:
    def by_module(imported: Import) -> tuple[int, str, str]:
        dots = len(imported.module) - len(imported.module.lstrip("."))
        return -dots, imported.module.lower(), _by_kind(imported.name) if imported.name else ""

    def plain_first(imported: Import) -> tuple[int, str, str]:
        dots, *rest = by_module(imported)
        return dots + 1000 * bool(imported.name), rest[0], rest[1]

    for key in (plain_first, by_module):
        keys = [key(peer) for peer in same_section]
        if keys == sorted(keys):
            return sum(other <= key(wanted) for other in keys)
    alike = [at for at, peer in enumerate(same_section) if bool(peer.name) == bool(wanted.name)]
    return alike[-1] + 1 if alike else len(same_section) if wanted.name else 0
