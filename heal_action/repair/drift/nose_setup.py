"""Renames nose's `setup` and `teardown`, which pytest 8 no longer calls."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.project.project import is_test
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift.use_edits import editable

_HOOKS = ("setup", "teardown")


@repairer("drift.nose-setup", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not finding.failure or not finding.tests or "::" not in finding.tests[0]:
        return
    path = finding.tests[0].partition("::")[0]
    source = context.project.readable(path)
    if not source or not re.search(r"^class \w+\(\w|def (setup|teardown)\(", source.text, re.MULTILINE):
        return
    usages = [usage_of(each) for each in editable(context, _HOOKS) if is_test(each.path)]
    hooks = [(usage, node) for usage in usages for node in _hooks(usage)]
    sets_it = any(finding.name in _assigned(node) for _, node in hooks)
    if not (sets_it or any(usage.source is source for usage, _ in hooks)) or not _has_pytest_8(context):
        return
    edits = [edit for usage in usages for edit in _renamings(usage)]
    reason = "pytest 8 stopped calling nose's `setup` and `teardown`."
    confidence = Confidence.SURE if sets_it else Confidence.LIKELY
    yield Repair("Give `setup` and `teardown` the names that pytest calls", reason, confidence, tuple(edits))


def _has_pytest_8(context: Context) -> bool:
    major = context.session.interpreter.packages().get("pytest", "").partition(".")[0]
    return major.isdigit() and int(major) >= 8


def _hooks(usage: Usage) -> Iterator[ast.FunctionDef]:
    """Fixtures, helpers that tests call, and hooks that have a modern twin are not among them."""
    for node in usage.nodes:
        if isinstance(node, ast.FunctionDef) and node.name in _HOOKS and not node.decorator_list:
            owner = usage.parents[node]
            is_method = isinstance(owner, ast.ClassDef) and _is_pytest_class(usage, owner)
            is_function = owner is usage.tree and not any(getattr(each, "id", "") == node.name for each in usage.nodes)
            has_twin = re.search(rf"\b{node.name}_(method|module)\b", usage.source.text)
            is_hook = (is_method or is_function) and len(node.args.args) == is_method
            if is_hook and not has_twin and not _is_called_by_tests(usage, node.name):
                yield node


def _is_pytest_class(usage: Usage, owner: ast.ClassDef) -> bool:
    has_tests = any(getattr(each, "name", "").startswith("test") for each in owner.body)
    is_unittest = any("TestCase" in ast.unparse(base) for base in owner.bases)
    return (
        owner in usage.tree.body and not is_unittest and (has_tests or bool(re.search("Test|Base|Mixin", owner.name)))
    )


def _is_called_by_tests(usage: Usage, hook: str) -> bool:
    mentions = (each for each in usage.nodes if isinstance(each, ast.Attribute) and ast.unparse(each) == f"self.{hook}")
    return any(getattr(usage.scope(each), "name", "") != hook for each in mentions)


def _assigned(hook: ast.FunctionDef) -> set[str]:
    stored = (node for node in ast.walk(hook) if isinstance(getattr(node, "ctx", None), ast.Store))
    return {getattr(node, "attr", "") or getattr(node, "id", "") for node in stored} - {""}


def _renamings(usage: Usage) -> Iterator[Edit]:
    source = usage.source
    for hook in _hooks(usage):
        suffix = "_module" if usage.parents[hook] is usage.tree else "_method"
        yield source.insert(source.text.index(hook.name, source.start(hook)) + len(hook.name), suffix)
        base_hook = re.compile(rf"(super\(.*\)|[A-Z]\w*)\.{hook.name}")
        for node in ast.walk(hook):
            if isinstance(node, ast.Attribute) and base_hook.fullmatch(ast.unparse(node)):
                yield source.insert(source.end(node), suffix)
