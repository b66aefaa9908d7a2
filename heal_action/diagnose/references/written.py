"""Finds the imports, members and calls that cannot work among the lines that the change wrote."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator

from heal_action.analysis.guarded import is_guarded
from heal_action.analysis.import_cycles import first_cycle
from heal_action.analysis.inference import Module, class_of
from heal_action.analysis.module_paths import leaf, parent, stem_of
from heal_action.analysis.references import Form, ModuleReference, Reference, module_references, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import FAR, nearest
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.kinds import Facts, Kind
from heal_action.core.memo import memoize
from heal_action.core.records import Finding
from heal_action.diagnose.references.broken import Checks, finding, reference_finding
from heal_action.diagnose.references.signs import MEMBER_OR_KEYWORD, written_lines
from heal_action.project.project import is_test
from heal_action.project.source import Source


def findings(checks: Checks, source: Source, defined: set[str]) -> Iterator[Finding]:
    """`defined` holds the functions and classes of the files in scope."""
    baseline = checks.codebase.project.baseline_source(source.path)
    written = written_lines(baseline, source)
    if _has_moved(checks, source):
        written.update(statement.lineno for statement in scopes_of(source).all(ast.ImportFrom) if statement.level)
    if not written or source.path.endswith(".pyi"):
        return
    for use in module_references(source):
        if use.statement.lineno in written:
            yield from _unknown_module(checks, use)
            yield from _cycle(checks, use)
    # Reading other modules is what costs time, and a word that the file already used this way is seldom wrong.
    familiar = set() if _has_moved(checks, source) or not baseline else _members_and_keywords(baseline)
    imports = written.intersection(alias.lineno for alias in scopes_of(source).all(ast.alias))
    in_imports = references(checks.now, source, bool, imports) if imports else ()
    elsewhere = references(checks.now, source, lambda word: word not in familiar, written - imports)
    for reference in (*in_imports, *elsewhere):
        if message := _problem(checks, reference):
            yield reference_finding(Kind.UNKNOWN_REFERENCE, message, reference)
    for call in scopes_of(source).all(ast.Call):
        if not written.isdisjoint(range(call.lineno, (call.end_lineno or 0) + 1)):
            keywords = {keyword.arg for keyword in call.keywords if keyword.arg}
            if last_name(call) in defined or not keywords <= familiar:
                yield from checks.wrong_call(source, call)


def defined_in(sources: Iterable[Source]) -> set[str]:
    return set().union(*map(_definitions, sources))


@memoize
def _definitions(source: Source) -> set[str]:
    # A pattern that starts with a literal is found far sooner.
    return {name for keyword in ("def", "class") for name in re.findall(rf"{keyword} (\w+)", source.text)}


@memoize
def _members_and_keywords(source: Source) -> set[str]:
    return set(MEMBER_OR_KEYWORD.findall(source.text))


def _has_moved(checks: Checks, source: Source) -> bool:
    return checks.codebase.old_path(source.path) not in (None, source.path)


def _cycle(checks: Checks, use: ModuleReference) -> Iterator[Finding]:
    """Following a longer cycle would mean reading much of the project, so that is left to the tests."""
    now, here = checks.now, stem_of(use.source.path)
    stem = now.locate(use.source.path, use.module) if use.names and not use.statement.col_offset else None
    other = now.source(stem) if stem and stem != here else None
    if not stem or not other or not re.search(rf"(?m)^from [\w.]*\b{re.escape(leaf(here))} import", other.text):
        return
    cycles = (first_cycle(now, here), first_cycle(now, stem))
    if all((use.source, use.statement) in cycle for cycle in cycles):
        message = f"this file and {other.path} each need the other to have been imported first"
        yield finding(Kind.IMPORT_CYCLE, message, use.source, use.statement.lineno, Facts(name=use.names[0]))


def _is_typo(name: str, names: set[str]) -> bool:
    return any(near.distance < FAR for near in nearest(name, names))


def _problem(checks: Checks, reference: Reference) -> str | None:
    name, owner, now = reference.name, reference.owner, checks.now
    if isinstance(owner, Module) and reference.form is not Form.GLOBAL and checks.module_lacks(reference):
        # A package's missing child may be made by its build.
        may_be_built = now.layout.is_package(owner.stem) and not _has_moved(checks, reference.source)
        is_wrong = not may_be_built or _is_typo(name, now.names(owner.stem))
        return f"{now.layout.file(owner.stem)} has no `{name}`" if is_wrong else None
    known = class_of(owner)
    if not known or name in (members := now.member_names(known)):
        return None
    return f"`{known.node.name}` has no `{name}`" if _is_typo(name, members) and checks.class_lacks(reference) else None


def _unknown_module(checks: Checks, use: ModuleReference) -> Iterator[Finding]:
    """It is reported only if there is a sign of what was meant, since a build may add modules."""
    now, source = checks.now, use.source
    stem = now.locate(source.path, use.module)
    if stem is None:
        name = use.module.partition(".")[0]
        is_wrong = bool(name) and _lacks_leading_dot(checks, use, name)
    else:
        missing = now.layout.first_missing(stem)
        name, package = checks.module_label(source.path, missing), parent(missing)
        is_wrong = (
            not now.layout.exists(stem)
            and now.lacks(package, leaf(missing))
            and now.layout.is_package(package)
            and checks.is_absent(missing)
            and not leaf(missing).startswith("_")
            and (_is_typo(leaf(missing), now.layout.children(package)) or _is_misplaced(checks, use))
        )
    if is_wrong and not is_guarded(source, use.statement):
        message = f"there is no module `{name}`"
        yield finding(Kind.MISSING_MODULE, message, source, use.statement.lineno, Facts(name=name))


def _is_misplaced(checks: Checks, use: ModuleReference) -> bool:
    old = checks.codebase.old_path(use.source.path)
    meant = checks.codebase.before.locate(old, use.module) if old and old != use.source.path else None
    return bool(meant and checks.codebase.before.layout.exists(meant)) or bool(use.with_other_dots(checks.now))


def _lacks_leading_dot(checks: Checks, use: ModuleReference, top: str) -> bool:
    """A script, a test and whatever extends `sys.path` can import the modules beside them without one."""
    source, interpreter = use.source, checks.session.interpreter
    if top in sys.stdlib_module_names or is_test(source.path) or not use.names or not use.with_other_dots(checks.now):
        return False
    if any(sign in source.text for sign in ("__main__", "sys.path")) or leaf(stem_of(source.path)) == "__main__":
        return False
    own = checks.now.layout.top_package(source.path)
    others = (checks.now.locate(source.path, other.module) for other in module_references(source))
    is_used_as_package = any(stem and f"{stem}/".startswith(f"{own}/") for stem in others)
    return is_used_as_package and interpreter.found and not interpreter.has_module(top)
