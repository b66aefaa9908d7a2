"""A test is never weakened. A mechanical repair may correct its names, but not its inputs or what it expects."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from heal_action.analysis.syntax_tree import named_functions, own_nodes
from heal_action.core.evidence import Basis, Confidence
from heal_action.core.kinds import Kind
from heal_action.core.records import Trait
from heal_action.project import diffs
from heal_action.verify.guards import facts
from heal_action.verify.guards.facts import Fact
from heal_action.verify.guards.revision import Revision

_DEPENDENCY_LIST = re.compile(r"(^|/)([^/]*(requirements|constraints)[^/]*\.(txt|in)|pyproject\.toml)$")
_EXACT = (Basis.DOCUMENTED, Basis.SAME_DEFINITION)
_TEST_NAME = re.compile(r"\b(?:def +(test\w*)|class +(Test\w*))")
_EXAMPLE = re.compile(
    r"^[ \t]*>>>(.*(?:\n[ \t]*\.\.\.(?: .*)?$)*)((?:\n(?![ \t]*(?:>>>|$|```|\"\"\"|''')).*)*)", re.MULTILINE
)
_NUMBER = re.compile(r"\b(?:0o?)*([1-9]\d*)")


def objections(revision: Revision) -> Iterator[str]:
    path = revision.path
    if revision.in_tests and not revision.candidate.mechanical and not _DEPENDENCY_LIST.search(path):
        yield f"{path} is a test, which gets only mechanical repairs"
    if Trait.SNAPSHOT in revision.candidate.traits and revision.candidate.confidence is Confidence.GUESS:
        return
    if revision.keeps_meaning:
        return
    if _weakens_doctests(revision):
        yield f"it changes a doctest in {path}"
    if not revision.in_tests:
        yield from _assertions_elsewhere(revision)
    elif not revision.before.is_python:
        if _words(revision.removed) != _words(revision.added) and not _DEPENDENCY_LIST.search(path):
            yield f"it changes the test data in {path}"
    else:
        yield from _lost_tests(revision)
        if _weakens(revision, *revision.trees) if revision.trees else _weakens_text(revision):
            yield f"it changes what a test in {path} checks"


def _words(text: str) -> list[str]:
    return re.findall(r"-?\w+", text)


def _lost_tests(revision: Revision) -> Iterator[str]:
    old, new = _test_names(revision.removed), _test_names(revision.added)
    # A second test of the same name hides the first, so it may be given a name of its own.
    gone = [name for name in old - new if new.total() < old.total() or name not in _test_names(revision.after.text)]
    yield from (f"it deletes or renames the test `{name}`" for name in gone)


def _test_names(text: str) -> Counter[str]:
    return Counter(map("".join, _TEST_NAME.findall(text)))


def _weakens(revision: Revision, before: ast.Module, after: ast.Module) -> bool:
    old, new = facts.of(before), facts.of(after)
    if _lost("obsolete", old, new):
        return _weakens_rewritten(old, new)
    if _lost("method", old, new) or not all(_may_rename(revision, name) for name in _lost("name", old, new)):
        return True
    old, new = ([fact for fact in version if fact.role not in ("name", "method")] for version in (old, new))
    if Trait.FOLLOW_UP in revision.candidate.traits:
        return _weakens_follow_up(revision, old, new)
    if _follows_removal(revision) and not _weakens_follow_up(revision, old, new):
        return False
    for hunk in diffs.hunks([fact.text for fact in old], [fact.text for fact in new]):
        lost, gained = old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end]
        if len(lost) == len(gained) and all(map(partial(_is_removed_alias, revision), lost, gained)):
            continue
        # A call may gain an argument, or lose an option, that its function now needs or no longer takes.
        changes_the_test = any(fact.role != "option" for fact in lost) or any(fact.role == "fixed" for fact in gained)
        if (lost and gained) or changes_the_test:
            return True
    return False


def _follows_removal(revision: Revision) -> bool:
    """A call that Python or a library no longer has is said in the way that it documents, or that it did itself."""
    candidate = revision.candidate
    return Trait.MIGRATION in candidate.traits and candidate.repair.evidence.basis in _EXACT


def _weakens_follow_up(revision: Revision, old: list[Fact], new: list[Fact]) -> bool:
    """Arguments may move, come and go, and a key may get its new name. What is expected stays."""
    was, now = ([fact.text for fact in version if fact.role == "fixed"] for version in (old, new))
    renamed = f"{facts.VALUE}{revision.candidate.finding.name!r}"
    return len(was) != len(now) or any(one not in (other, renamed) for one, other in zip(was, now, strict=True))


def _is_removed_alias(revision: Revision, old: Fact, new: Fact) -> bool:
    """A word that a library no longer takes for an option, as its error says, outside any assertion."""
    text = f"{facts.VALUE}'"
    if not all(fact.role == "option" and not fact.asserted and fact.text.startswith(text) for fact in (old, new)):
        return False
    message = revision.candidate.finding.message
    had, has, said = (set(re.findall(r"[^\W\d]+", words)) for words in (old.text, new.text, message))
    return Trait.MIGRATION in revision.candidate.traits and bool(had - has) and had - has <= said


def _lost(role: facts.Role, old: list[Fact], new: list[Fact]) -> Counter[str]:
    had, has = (Counter(fact.text for fact in version if fact.role == role) for version in (old, new))
    return had - has


def _weakens_rewritten(old: list[Fact], new: list[Fact]) -> bool:
    """An assertion method that no longer exists has to be said another way, with the same values."""
    values = [{fact.text for fact in version if fact.text.startswith(facts.VALUE)} for version in (old, new)]
    checks = [sum(fact.text == facts.ASSERTION for fact in version) for version in (old, new)]
    return not values[0] <= values[1] or checks[1] < checks[0]


def _may_rename(revision: Revision, name: str) -> bool:
    """A name in an assertion may be what it expects, so only a fault of naming is a reason to change it."""
    finding = revision.candidate.finding
    if finding.kind is Kind.FAILED_ASSERTION:
        return False
    if name.endswith(("Error", "Warning")) and hasattr(builtins, name):
        return finding.is_removed_api
    return finding.is_bad_name or finding.is_removed_api or revision.finding_mentions(name)


def _weakens_text(revision: Revision) -> bool:
    """For a file that does not parse, before or after."""
    removed = re.findall(r"^[ \t]*(?:self\.)?assert", revision.removed, re.MULTILINE)
    if sum("assert" in line for line in revision.added.splitlines()) < len(removed):
        return True
    return any(_NUMBER.findall(old) != _NUMBER.findall(new) for old, new in revision.texts if "assert" in old)


def _weakens_doctests(revision: Revision) -> bool:
    if ">>>" not in revision.before.text or (revision.before.is_python and not revision.before.tree):
        return False
    old, new = (_examples(source.text) for source in (revision.before, revision.after))
    if revision.candidate.mechanical:
        # Its code may have names corrected, and may gain an import.
        old, new = ([(" ".join(_NUMBER.findall(code)), want) for code, want in side if want] for side in (old, new))
    return any(hunk.old_start < hunk.old_end for hunk in diffs.hunks(list(map(str, old)), list(map(str, new))))


def _examples(text: str) -> list[tuple[str, str]]:
    """The code and the expected output of each. An output ends where its docstring does."""
    found = _EXAMPLE.findall(text.replace("\r\n", "\n"))
    return [(" ".join(code.split()), " ".join(re.split("\"\"\"|'''", want)[0].split())) for code, want in found]


def _assertions_elsewhere(revision: Revision) -> Iterator[str]:
    """A script's own checks are tests. An `assert` in other code may hold the mistake, so it may be corrected."""
    has_checks = "assert" in revision.before.text or "test_" in revision.before.text
    if not has_checks or not revision.trees or revision.candidate.mechanical:
        return
    old, new = ([node for node in ast.walk(tree) if _can_fail(node)] for tree in revision.trees)
    if len(new) < len(old) and not (Trait.REVERT in revision.candidate.traits and revision.restores):
        yield f"it removes an assertion from {revision.path}"
    old_checks, new_checks = (Counter(_own_checks(tree)) for tree in revision.trees)
    if old_checks - new_checks:
        yield f"it changes what a test in {revision.path} checks"


def _can_fail(node: ast.AST) -> bool:
    match node:
        case ast.Assert(ast.BoolOp(ast.Or(), values)):
            return not any(isinstance(value, ast.Constant) and value.value for value in values)
        case ast.Assert(test):
            return not (isinstance(test, ast.Constant) and test.value)
    return False


def _own_checks(tree: ast.Module) -> Iterator[str]:
    for name, function in named_functions(tree):
        if function.name.startswith("test_") and any(fact.text == facts.ASSERTION for fact in facts.of(function)):
            yield name + ast.dump(function)
    scripts = [tree, *(function for name, function in named_functions(tree) if name == "main")]
    yield from (ast.dump(node.test) for script in scripts for node in own_nodes(script) if isinstance(node, ast.Assert))
