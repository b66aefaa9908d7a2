"""Moves a regular expression's inline flags to its start, where Python 3.11 requires them."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Confidence, Edit, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift.use_edits import editable

_FLAGS = re.compile(r"(?<!\\)\(\?[aiLmsux]+\)")
_REASON = "Inline flags applied to the whole pattern wherever they stood, and since Python 3.11 must come first."
_OPENING = re.compile(r"""[a-zA-Z]*(?:'''|\"\"\"|['"])""")


@repairer("drift.regex-flags", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not finding.failure or "global flags not at the start" not in finding.message:
        return
    usages = [usage_of(source) for source in editable(context, ["re"])]
    for strings, confidence in ((_patterns, Confidence.SURE), (_ending_in_flags, Confidence.LIKELY)):
        nodes = [(usage, node) for usage in usages for node in strings(usage)]
        if edits := [edit for usage, node in nodes for edit in _moving(usage, node)]:
            yield Repair("Move inline flags to the start of the pattern", _REASON, confidence, tuple(edits))
    yield Explanation(_REASON, "Move them to the start of the finished pattern, or scope them as in `(?i:...)`.")


def _ending_in_flags(usage: Usage) -> Iterator[ast.Constant]:
    """Patterns that are compiled elsewhere."""
    for node in usage.nodes:
        if (
            isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and re.search(rf"{_FLAGS.pattern}\s*$", node.value)
        ):
            yield from [node] * (not isinstance(usage.parents[node], ast.BinOp | ast.JoinedStr | ast.Expr))


def _patterns(usage: Usage) -> Iterator[ast.Constant]:
    """Strings that are whole patterns, as far as this file shows."""
    for node in usage.nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            parent = usage.parents[node]
            user = usage.parents[parent] if isinstance(getattr(parent, "op", None), ast.Mod) else parent
            is_first = user is parent or getattr(parent, "left", None) is node
            if is_first and isinstance(user, ast.Call) and user.args[:1] in ([node], [parent]):
                callee = usage.names.get(user.func, "")
                if callee.startswith("re.") and callee != "re.escape":
                    yield node


def _moving(usage: Usage, node: ast.Constant) -> Iterator[Edit]:
    source, text = usage.source, usage.source.segment(node)
    opening = _OPENING.match(text)
    position = opening.end() if opening else 0
    start = source.start(node)
    for flags in _FLAGS.finditer(text) if opening else ():
        if flags.start() == position:
            position = flags.end()
        else:
            yield source.insert(start + position, flags[0])
            yield Edit(source.path, start + flags.start(), start + flags.end(), "")
