"""Moves a regular expression's inline flags to its start, where Python 3.11 requires them."""

import ast
import re
from collections.abc import Iterator

from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.records import Confidence, Edit, Finding, Repair
from heal_action.repair.base import Context, repairer
from heal_action.repair.drift import places

_FLAGS = re.compile(r"(?<!\\)\(\?[aiLmsux]+\)")
_OPENING = re.compile(r"""[a-zA-Z]*(?:'''|\"\"\"|['"])""")


@repairer(order=23, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not finding.failure or "global flags not at the start" not in finding.message:
        return
    for frame in reversed(finding.failure.frames):
        if frame.in_project and (source := context.project.readable(frame.path)):
            usage = usage_of(source)
            patterns = [node for node in _patterns(usage) if places.may_run(context, usage, node)]
            if edits := [edit for node in patterns for edit in _moving(usage, node)]:
                reason = "They applied to the whole pattern wherever they stood, and must now come first."
                yield Repair("Move inline flags to the start of the pattern", reason, Confidence.SURE, tuple(edits))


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
