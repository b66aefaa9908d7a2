"""Moves pytest hooks from their `py.path` arguments, which pytest 9 removed, to the `pathlib` ones."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift.use_edits import editable

_HOOKS = {
    "pytest_ignore_collect": ("path", "collection_path"),
    "pytest_collect_file": ("path", "file_path"),
    "pytest_pycollect_makemodule": ("path", "module_path"),
    "pytest_report_header": ("startdir", "start_path"),
    "pytest_report_collectionfinish": ("startdir", "start_path"),
}
_MEMBERS = {
    "basename": "{}.name",
    "purebasename": "{}.stem",
    "ext": "{}.suffix",
    "strpath": "str({})",
    "dirname": "str({}.parent)",
}
_TAKE_ANY_PATH = re.compile(r"builtins\.(str|open)|os\.fspath|os\.path\.\w+|pathlib\.Path")


@repairer("drift.pytest-hooks", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not re.search(r"Argument\(s\) \{'(path|startdir)'\} are declared in the hookimpl", finding.message):
        return
    usages = map(usage_of, editable(context, _HOOKS))
    hooks = [(usage, node) for usage in usages for node in usage.nodes if isinstance(node, ast.FunctionDef)]
    if edits := [edit for usage, node in hooks if node.name in _HOOKS for edit in _renamed(usage, node)]:
        reason = "pytest 9 passes the same path as a `pathlib.Path`, under another name."
        yield Repair("Take pytest's `pathlib` arguments in hooks", reason, Confidence.SURE, tuple(edits))


def _renamed(usage: Usage, hook: ast.FunctionDef) -> list[Edit]:
    """Nothing if the hook does something with the path that the two types do differently."""
    source, (old, new) = usage.source, _HOOKS[hook.name]
    edits = [source.replace(each, new) for each in hook.args.args if each.arg == old]
    if not edits or re.search(rf"\b{new}\b", source.segment(hook)):
        return []
    for node in (each for each in ast.walk(hook) if isinstance(each, ast.Name) and each.id == old):
        user = usage.parents[node]
        if isinstance(user, ast.Attribute) and user.attr in _MEMBERS:
            edits.append(source.replace(user, _MEMBERS[user.attr].format(new)))
        elif isinstance(user, ast.Call) and _TAKE_ANY_PATH.fullmatch(usage.names.get(user.func, "")):
            edits.append(source.replace(node, new))
        else:
            return []
    return edits
