"""Renames nose's `setup` and `teardown`, which pytest 8 no longer calls."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import dotted_name, identifier
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Repair, Tier, repairer
from heal_action.repair.support.drift.locations import editable_sources

_HOOKS = ("setup", "teardown")


@repairer("drift.nose-setup", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not finding.failure or not finding.tests or "::" not in finding.tests[0]:
        return
    test_file = context.project.readable(finding.tests[0].partition("::")[0])
    if not test_file or not re.search(r"^class \w+\(\w|def (setup|teardown)\(", test_file.text, re.MULTILINE):
        return
    sources = [source for source in editable_sources(context, _HOOKS) if is_test(source.path)]
    hooks = [(source, hook) for source in sources for hook in _nose_hooks(source)]
    nodes = (node for _, hook in hooks for node in ast.walk(hook))
    assigned = {identifier(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)} - {""}
    sets_missing_name = finding.name in assigned
    if not (sets_missing_name or any(source is test_file for source, _ in hooks)) or not _has_pytest_8(context):
        return
    edits = tuple(edit for source, hook in hooks for edit in _rename(source, hook))
    reason = "pytest 8 stopped calling nose's `setup` and `teardown`."
    evidence = Evidence(Basis.DOCUMENTED).with_caveat("the failure may have another cause", when=not sets_missing_name)
    yield Repair("Give `setup` and `teardown` the names that pytest calls", reason, evidence, edits)


def _has_pytest_8(context: Context) -> bool:
    major = context.session.interpreter.packages().get("pytest", "").partition(".")[0]
    return major.isdigit() and int(major) >= 8


def _nose_hooks(source: Source) -> Iterator[ast.FunctionDef]:
    """Not fixtures, helpers that tests call, or hooks whose new name the file has already."""
    scopes = scopes_of(source)
    for node in scopes.all(ast.FunctionDef):
        if node.name in _HOOKS and not node.decorator_list:
            owner = scopes.parents[node]
            is_method = isinstance(owner, ast.ClassDef) and owner in scopes.tree.body and _is_pytest_class(owner)
            is_function = owner is scopes.tree and node.name not in map(identifier, scopes.all(ast.Name))
            is_hook = (is_method or is_function) and len(node.args.args) == is_method
            has_new_name = re.search(rf"\b{node.name}_(method|module)\b", source.text)
            if is_hook and not has_new_name and not _is_called_by_tests(source, node.name):
                yield node


def _is_pytest_class(owner: ast.ClassDef) -> bool:
    has_tests = any(getattr(member, "name", "").startswith("test") for member in owner.body)
    is_unittest = any("TestCase" in ast.unparse(base) for base in owner.bases)
    return not is_unittest and (has_tests or bool(re.search("Test|Base|Mixin", owner.name)))


def _is_called_by_tests(source: Source, hook: str) -> bool:
    scopes = scopes_of(source)
    mentions = (node for node in scopes.all(ast.Attribute) if dotted_name(node) == f"self.{hook}")
    return any(getattr(scopes.home(node), "name", "") != hook for node in mentions)


def _rename(source: Source, hook: ast.FunctionDef) -> Iterator[Edit]:
    """The hook itself, and its calls of a base class's hook."""
    suffix = "_module" if scopes_of(source).parents[hook] is source.tree else "_method"
    yield source.insert(source.text.index(hook.name, source.start(hook)) + len(hook.name), suffix)
    for node in ast.walk(hook):
        if isinstance(node, ast.Attribute) and re.fullmatch(rf"(super\(.*\)|[A-Z]\w*)\.{hook.name}", ast.unparse(node)):
            yield source.insert(source.end(node), suffix)
