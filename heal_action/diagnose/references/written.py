"""Finds the imports, members and calls that cannot work among the lines that the change wrote."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator

from heal_action.analysis.import_cycles import first_cycle
from heal_action.analysis.inference import Module, class_of
from heal_action.analysis.module_paths import leaf, parent, stem_of
from heal_action.analysis.module_uses import ModuleUse, elsewhere, first_missing, module_uses
from heal_action.analysis.references import Form, Reference, is_guarded, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import FAR, nearest
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.records import Finding
from heal_action.diagnose.references.faults import IMPORT_CYCLE, UNKNOWN_MODULE, UNKNOWN_NAME, Faults, about, finding
from heal_action.project.project import is_test
from heal_action.project.source import Source

_MEMBER_OR_KEYWORD = re.compile(r"(?<=\.)\w+|\b\w+(?==[^=])")
_DEFINITION = re.compile(r"(?:def|class) (\w+)")


def findings(faults: Faults, source: Source, defined: set[str]) -> Iterator[Finding]:
    """`defined` holds the functions and classes of the files in scope."""
    debt = faults.states.project.debt_source(source.path)
    old = {line.strip() for line in debt.lines} if debt else set()
    written = {at for at, line in enumerate(source.lines, 1) if line.strip() not in old}
    if _has_moved(faults, source):
        written.update(each.lineno for each in scopes_of(source).all(ast.ImportFrom) if each.level)
    if not written or source.path.endswith(".pyi"):
        return
    for use in module_uses(source):
        if use.statement.lineno in written:
            yield from _unknown_module(faults, use)
            yield from _cycle(faults, use)
    # Reading other modules is what costs time, and a word that the file already used so is seldom wrong.
    familiar = set() if _has_moved(faults, source) or not debt else set(_MEMBER_OR_KEYWORD.findall(debt.text))
    imports = {alias.lineno for alias in scopes_of(source).all(ast.alias)}

    def is_wanted(word: str, line: int) -> bool:
        return line in written and (word not in familiar or line in imports)

    for reference in references(faults.now, source, is_wanted):
        if message := _complaint(faults, reference):
            yield about(UNKNOWN_NAME, message, reference)
    for call in scopes_of(source).all(ast.Call):
        is_new = last_name(call) in defined or any(each.arg and each.arg not in familiar for each in call.keywords)
        if is_new and not written.isdisjoint(range(call.lineno, (call.end_lineno or 0) + 1)):
            yield from faults.wrong_call(source, call)


def defined_in(sources: Iterable[Source]) -> set[str]:
    return {name for source in sources for name in _DEFINITION.findall(source.text)}


def _has_moved(faults: Faults, source: Source) -> bool:
    return faults.states.old_path(source.path) not in (None, source.path)


def _cycle(faults: Faults, use: ModuleUse) -> Iterator[Finding]:
    """Following a longer cycle would mean reading much of the project, so that is left to the tests."""
    now, here = faults.now, stem_of(use.source.path)
    stem = now.locate(use.source.path, use.module) if use.names and not use.statement.col_offset else None
    other = now.source(stem) if stem and stem != here else None
    if not stem or not other or not re.search(rf"(?m)^from [\w.]*\b{re.escape(leaf(here))} import", other.text):
        return
    cycles = (first_cycle(now, here), first_cycle(now, stem))
    if all(cycle and (use.source, use.statement) in cycle.steps for cycle in cycles):
        message = f"this file and {other.path} each need the other to have been imported first"
        yield finding(IMPORT_CYCLE, message, use.source, use.statement.lineno, use.names[0], is_import=True)


def _is_slip(name: str, names: set[str]) -> bool:
    return any(near.distance < FAR for near in nearest(name, names))


def _complaint(faults: Faults, reference: Reference) -> str | None:
    name, owner, now = reference.name, reference.owner, faults.now
    if isinstance(owner, Module) and reference.form is not Form.GLOBAL and faults.module_lacks(reference):
        # A package's missing child may be made by its build.
        may_be_built = now.layout.is_package(owner.stem) and not _has_moved(faults, reference.source)
        is_wrong = not may_be_built or _is_slip(name, now.names(owner.stem))
        return f"{now.layout.file(owner.stem)} has no `{name}`" if is_wrong else None
    known = class_of(owner)
    if not known or name in (members := now.member_names(known)):
        return None
    return f"`{known.node.name}` has no `{name}`" if _is_slip(name, members) and faults.class_lacks(reference) else None


def _unknown_module(faults: Faults, use: ModuleUse) -> Iterator[Finding]:
    """Only with a sign of what was meant, since a build may add modules."""
    now, source = faults.now, use.source
    stem = now.locate(source.path, use.module)
    if stem is None:
        name = use.module.partition(".")[0]
        is_wrong = bool(name) and _lacks_its_dot(faults, use, name)
    else:
        missing = first_missing(now, stem)
        name, package = faults.module_label(source.path, missing), parent(missing)
        is_wrong = (
            not now.layout.exists(stem)
            and now.lacks(package, leaf(missing))
            and now.layout.is_package(package)
            and faults.is_absent(missing)
            and not leaf(missing).startswith("_")
            and (_is_slip(leaf(missing), now.layout.children(package)) or _is_misplaced(faults, use))
        )
    if is_wrong and not is_guarded(source, use.statement):
        message = f"there is no module `{name}`"
        yield finding(UNKNOWN_MODULE, message, source, use.statement.lineno, name, is_import=True)


def _is_misplaced(faults: Faults, use: ModuleUse) -> bool:
    old = faults.states.old_path(use.source.path)
    meant = faults.states.before.locate(old, use.module) if old and old != use.source.path else None
    return bool(meant and faults.states.before.layout.exists(meant)) or bool(elsewhere(faults.now, use))


def _lacks_its_dot(faults: Faults, use: ModuleUse, top: str) -> bool:
    """A script, a test and whatever extends `sys.path` can import their neighbours without one."""
    source, interpreter = use.source, faults.session.interpreter
    if top in sys.stdlib_module_names or is_test(source.path) or not use.names or not elsewhere(faults.now, use):
        return False
    if any(sign in source.text for sign in ("__main__", "sys.path")) or leaf(stem_of(source.path)) == "__main__":
        return False
    own = faults.now.layout.top_package(source.path)
    others = (faults.now.locate(source.path, each.module) for each in module_uses(source))
    is_used_as_package = any(stem and f"{stem}/".startswith(f"{own}/") for stem in others)
    return is_used_as_package and interpreter.found and not interpreter.has_module(top)
