"""What a file's changed lines show without reading any other file. Most need no more analysis, or its imports."""

import ast
from bisect import bisect_left, bisect_right
from collections import Counter

from heal_action.core.lazy_regex import lazy_regex
from heal_action.project.diffs import edited_part
from heal_action.project.project import Project
from heal_action.project.source import Source

MEMBER_OR_KEYWORD = lazy_regex(r"(?<=\.)\w+|\b\w++(?==[^=])")
_MAY_DEFINE = lazy_regex(
    r"[^\s#]|(?: {1,4}|\t)\w+ *[:=,]"  # in a module or a class
    r"|\s*(?:(?:async|def|class|from|import)\b|self\.\w+.*=|.*\bas |[*\w]+ *[:=].*[,:]$)"
)
_LISTED = lazy_regex(
    r"\s*(?:@.*property|def __init__|return\b.*,)|\s+[*/\w]+(?::[^=]*)?(?:=.*)?(?:,|\).*:)(?: *#.*)?$| {4}\w+:"
)
"""A property, an initialiser, a result, a parameter or a field. It matters if one comes, goes or moves."""
_DEFINING = lazy_regex(r"""\s*(?:async |def |@|[A-Z_]+ =)|.*(["']: |name=|["']--)""")
"""It matters if one goes."""


def may_break_a_reference(project: Project) -> bool:
    """False only if each changed file in scope stays where it was, and shows none of the signs."""
    if project.edited or (project.git_changes and project.git_changes.merge_parents):
        return True
    in_place = {change.new for change in project.changes if change.old == change.new}
    for path in (path for path in project.touched if path.endswith((".py", ".pyi")) or path in project.checked):
        source, earlier = project.readable(path), project.baseline_source(path) if path in in_place else None
        if not (source and earlier) or may_lose_names(earlier, source) or may_change_uses(earlier, source):
            return True
        if _may_write_a_reference(earlier, source):
            return True
    return False


def may_lose_names(earlier: Source | None, source: Source) -> bool:
    return any(map(_MAY_DEFINE.match, _removed_lines(earlier, source)))


def may_change_uses(earlier: Source | None, source: Source) -> bool:
    if not earlier or earlier.data == source.data:
        return False
    edited = edited_part(earlier.lines, source.lines)
    before, now = (list(filter(_LISTED.match, map(str.rstrip, lines))) for lines in edited)
    return (before != now and bool(source.tree)) or any(map(_DEFINING.match, _removed_lines(earlier, source)))


def written_lines(earlier: Source | None, source: Source) -> set[int]:
    if earlier and earlier.data == source.data:
        return set()
    old = {line.strip() for line in earlier.lines} if earlier else set()
    return {at for at, line in enumerate(source.lines, 1) if line.strip() not in old}


def _may_write_a_reference(earlier: Source, source: Source) -> bool:
    if not (written := sorted(written_lines(earlier, source))):
        return False
    text = "\n".join(map(source.line, written))
    words = set(MEMBER_OR_KEYWORD.findall(text))
    if "'" in text or '"' in text or (words and words - set(MEMBER_OR_KEYWORD.findall(earlier.text))):
        return True
    pending: list[ast.AST] = [source.tree] if source.tree else []
    while pending:
        for node in ast.iter_child_nodes(pending.pop()):
            first = min(getattr(each, "lineno", 1) for each in (node, *getattr(node, "decorator_list", ())))
            if bisect_left(written, first) < bisect_right(written, getattr(node, "end_lineno", written[-1])):
                if isinstance(node, ast.Import | ast.ImportFrom | ast.Call):
                    return True
                pending.append(node)
    return False


def _removed_lines(earlier: Source | None, source: Source) -> Counter[str]:
    if not earlier or earlier.data == source.data:
        return Counter()
    before, now = edited_part(earlier.lines, source.lines)
    removed = Counter(map(str.rstrip, before)) - Counter(map(str.rstrip, now))
    return removed if removed and source.tree else Counter()
