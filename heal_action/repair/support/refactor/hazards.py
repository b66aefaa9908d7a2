"""The cases in which one of ruff's fixes would change behaviour that tests may miss, or would be no gain."""

import ast
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from heal_action.analysis.syntax_tree import enclosing
from heal_action.diagnose.complexity import is_elif
from heal_action.diagnose.refactorings import lost_last_use
from heal_action.project.source import Source
from heal_action.repair import Context, Finding, Kind
from heal_action.repair.support.needed_imports import reason_to_keep

MAX_LINES_MOVED = 15
"""One level less is not worth rewriting a longer block for."""
_BLOCKS = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.Try, ast.With, ast.AsyncWith)
_ALWAYS_BOOL = (ast.Is, ast.IsNot, ast.In, ast.NotIn)
_REEXPORTING_MODULE = re.compile(r"compat|(^|/)_?(api|imports|shims?|types?|typing)\.py$")
_HARMLESS_CALLS = {"isinstance", "issubclass", "callable", "len"}


class Site(NamedTuple):
    source: Source
    finding: Finding
    statement: ast.stmt
    """The innermost one at the finding's line."""

    @property
    def new_text(self) -> str:
        return "".join(edit.text for edit in self.finding.fix)

    def nodes(self) -> Iterator[ast.AST]:
        """Within the expression or statement that the finding points at."""
        start = self.source.offset(self.finding.line, self.finding.column)
        located = (node for node in ast.walk(self.statement) if isinstance(node, ast.expr | ast.stmt))
        there = [node for node in located if self.source.start(node) == start]
        return ast.walk(next((node for node in there if isinstance(node, ast.expr)), self.statement))


def rules_out(finding: Finding, context: Context) -> bool:
    if finding.kind is Kind.UNUSED_IMPORT:
        return bool(_REEXPORTING_MODULE.search(finding.path) or reason_to_keep(finding, context))
    if not (is_ruled_out := _RULED_OUT.get(finding.code)):
        return False
    site = _site(finding, context)
    return site is None or is_ruled_out(site)


def caveat(finding: Finding, context: Context) -> str:
    """Why it can only be suggested; empty if there is no such reason."""
    if finding.kind is Kind.UNUSED_IMPORT and not _is_private_import(finding, context):
        return "code outside the project may import the name from here"
    if finding.code == "C419" and (site := _site(finding, context)) and _has_effects(site):
        return "the calls in it would no longer be made for every item"
    if finding.code in ("SIM103", "SIM210") and (site := _site(finding, context)) and _may_not_be_bool(site):
        return "a comparison may give something other than a `bool`, as it does for arrays"
    return ""


def _is_private_import(finding: Finding, context: Context) -> bool:
    """Nobody gets `os` or a name of `typing` through another module, and an import in use was no re-export."""
    is_standard = finding.name in sys.stdlib_module_names or finding.name.startswith("typing.")
    return is_standard or lost_last_use(context.project, finding)


def _site(finding: Finding, context: Context) -> Site | None:
    source = context.project.source(finding.path)
    chain = enclosing(source, finding.line)
    return Site(source, finding, chain[-1]) if chain else None


def _may_not_be_bool(site: Site) -> bool:
    """ruff takes every comparison for a `bool`."""
    branch = next(site.nodes())
    test = branch.test if isinstance(branch, ast.If | ast.IfExp) else branch
    comparisons = (node for node in ast.walk(test) if isinstance(node, ast.Compare))
    overloadable = any(not isinstance(operator, _ALWAYS_BOOL) for node in comparisons for operator in node.ops)
    return overloadable and not re.match(r"(return )?bool\(", site.new_text)


def _has_effects(site: Site) -> bool:
    calls = (node for node in site.nodes() if isinstance(node, ast.Call))
    has_unknown_call = any(getattr(call.func, "id", "") not in _HARMLESS_CALLS for call in calls)
    return has_unknown_call or any(isinstance(node, ast.NamedExpr | ast.Await) for node in site.nodes())


def _flattens_nothing(site: Site) -> bool:
    """Dropping an `else` is a matter of taste, unless a short guard stands before a nested block."""
    branch = site.statement
    if not isinstance(branch, ast.If) or not re.match(r"\s*else\b", site.source.line(site.finding.line)):
        return True
    chain = enclosing(site.source, site.finding.line)
    in_a_chain = len(chain) > 1 and is_elif(chain[-2], branch)
    is_nested = any(isinstance(statement, _BLOCKS) for statement in branch.orelse)
    return in_a_chain or len(branch.body) > 2 or not is_nested or _moves_too_much(site)


def _moves_too_much(site: Site) -> bool:
    return site.new_text.count("\n") > MAX_LINES_MOVED


def _has_comment(site: Site) -> bool:
    return "#" in site.source.line(site.finding.line)


def _keeps_an_object_alive(site: Site) -> bool:
    """`folder = TemporaryDirectory()` must stay referenced."""
    if site.source.line(site.finding.line).lstrip().startswith("except"):
        return False
    value = site.statement.value if isinstance(site.statement, ast.Assign | ast.AnnAssign) else None
    plain_data = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Load
    return value is None or not all(isinstance(node, plain_data) for node in ast.walk(value))


def _may_pass_a_tuple(site: Site) -> bool:
    calls = [node for node in site.nodes() if isinstance(node, ast.Call)]
    affixes = [node.args[0] for node in calls if getattr(node.func, "attr", "").endswith("swith") and node.args]
    return not all(isinstance(affix, ast.Constant) for affix in affixes)


def _has_complex_fields(site: Site) -> bool:
    """An f-string with quotes or long expressions between its braces reads worse than `format`."""
    return "\n" in site.new_text or bool(re.search(r"""\{([^{}]*["' ][^{}]*|[^{}]{40,})\}""", site.new_text))


def _mixes_operators(site: Site) -> bool:
    """The merged test would be harder to read than the branches were."""
    first, last = site.finding.fix[0].start, site.finding.fix[-1].end
    edited = site.source.edited(site.finding.fix)
    end = max(first, last + len(edited.text) - len(site.source.text))
    header = re.split(r":[ \t]*(?:#.*)?\r?\n", edited.text[site.source.offset(site.finding.line) : end])[0]
    return "\n" in header or len(set(re.findall(r"\b(and|or)\b", header))) > 1


_RULED_OUT: dict[str, Callable[[Site], bool]] = {
    **dict.fromkeys(("RET505", "RET506", "RET507", "RET508"), _flattens_nothing),
    "C408": lambda site: site.new_text not in ("{}", "[]", "()"),
    "C416": lambda site: site.new_text.startswith("dict("),  # `dict` treats a mapping differently from its keys.
    "F841": lambda site: _keeps_an_object_alive(site) or _has_comment(site),
    "PIE790": _has_comment,
    "PLR5501": _moves_too_much,
    "SIM103": lambda site: "not (" in site.new_text,
    "PIE810": _may_pass_a_tuple,
    "SIM102": _mixes_operators,
    "SIM114": _mixes_operators,
    "UP032": _has_complex_fields,
}
