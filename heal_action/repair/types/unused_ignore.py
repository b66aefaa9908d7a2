"""Removes a `type: ignore`, or those of its codes, that silences nothing."""

import re
from collections.abc import Iterator

from heal_action.analysis.guarded import version_guarded
from heal_action.repair import Basis, Context, Edit, Evidence, Explanation, Finding, Kind, Repair, repairer

_COMMENT = re.compile(r"[ \t]*#\s*type:\s*ignore(?:\[([^]]*)])?(?=[ \t]*(?:#|$))")


@repairer("types.unused-ignore", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if finding.kind is not Kind.UNUSED_IGNORE:
        return
    source = context.project.source(finding.path)
    line, start = source.line(finding.line), source.offset(finding.line)
    if not (comments := list(_COMMENT.finditer(line))):
        return
    if version_guarded(source, finding.line):
        cause = "This comment may be needed on another Python, platform or set of packages."
        yield Explanation(cause, "If so, add `unused-ignore` to its codes; if not, remove it.", final=True)
        return
    comment, unused = comments[-1], finding.facts.codes
    if kept := [code for code in re.findall(r"[\w-]+", comment[1] or "") if unused and code not in unused]:
        edit = Edit(source.path, start + comment.start(1), start + comment.end(1), ", ".join(kept))
    else:
        edit = Edit(source.path, start + comment.start(), start + comment.end(), "")
    # What an import needs depends on the packages at hand, and the checker may run with others than the project's.
    is_doubtful = bool(re.match(r"\s*(import|from) ", line)) and not context.session.interpreter.tool(finding.source)
    evidence = Evidence(Basis.PROJECT_TOOL, broken=not is_doubtful)
    reason = f"{finding.source} finds nothing for it to silence."
    yield Repair("Remove an unused `type: ignore`", reason, evidence, (edit,))
