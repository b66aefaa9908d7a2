"""Moves a regular expression's inline flags to its start, where Python 3.11 requires them."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.references import qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source
from heal_action.repair import Confidence, Context, Edit, Explanation, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.drift.locations import editable_sources

_FLAGS = re.compile(r"(?<!\\)\(\?[aiLmsux]+\)")
_OPENING_QUOTE = re.compile(r"""[a-zA-Z]*(?:'''|\"\"\"|['"])""")
_REASON = "Inline flags applied to the whole pattern wherever they stood, and since Python 3.11 must come first."


@repairer("drift.regex-flags", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not finding.failure or finding.kind is not Kind.MISPLACED_REGEX_FLAGS:
        return
    sources = editable_sources(context, ["re"])
    if edits := [edit for source in sources for node in _passed_to_re(source) for edit in _move(source, node)]:
        yield Repair("Move inline flags to the start of the pattern", _REASON, Confidence.SURE, tuple(edits))
    yield Explanation(_REASON, "Move them to the start of the finished pattern, or scope them as in `(?i:...)`.")


def _passed_to_re(source: Source) -> Iterator[ast.Constant]:
    """The strings that are the first argument of a function of `re`, alone or before a `%`."""
    for call in scopes_of(source).all(ast.Call):
        callee = qualified_names(source).get(call.func, "")
        if call.args and callee.startswith("re.") and callee != "re.escape":
            first = call.args[0]
            pattern = first.left if isinstance(first, ast.BinOp) and isinstance(first.op, ast.Mod) else first
            if isinstance(pattern, ast.Constant):
                yield pattern


def _move(source: Source, node: ast.Constant) -> Iterator[Edit]:
    text, start = source.segment(node), source.start(node)
    if not (quote := _OPENING_QUOTE.match(text)):
        return
    position = quote.end()
    for flags in _FLAGS.finditer(text):
        if flags.start() == position:
            position = flags.end()
        else:
            yield source.insert(start + position, flags[0])
            yield Edit(source.path, start + flags.start(), start + flags.end(), "")
