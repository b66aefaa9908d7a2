"""What the change shows about a new signature: the calls that the author updated, and the function's own body."""

import ast
from typing import NamedTuple

from heal_action.analysis.changes.alignment import aligned, same_places
from heal_action.analysis.changes.function_uses import Certainty, Use, uses_in
from heal_action.analysis.changes.records import SignatureChanged
from heal_action.analysis.changes.stale_uses import bound_call
from heal_action.analysis.inference import assigned
from heal_action.analysis.scopes import scopes_of
from heal_action.core.memo import memoize
from heal_action.project.project import is_test
from heal_action.repair import Context
from heal_action.repair.support.names.queries import changes, codebase, vocabulary


class UpdatedCall(NamedTuple):
    """A call that the author wrote for the new signature, with its arguments by parameter."""

    use: Use
    before: dict[str, ast.expr]
    """Empty if the call is new."""
    after: dict[str, ast.expr]

    def names(self, parameter: str) -> bool:
        return self.use.call is not None and any(keyword.arg == parameter for keyword in self.use.call.keywords)


@memoize
def updated_calls(context: Context, change: SignatureChanged) -> list[UpdatedCall]:
    """Those outside tests first."""
    base, found = codebase(context), []
    for source in (source for source in changes(context).files if change.called_name in source.text):
        earlier = base.earlier(source)
        edited = aligned(earlier, source).successors if earlier else {}
        old = [use for use in uses_in(base.before, earlier, change, change.old.scope) if use.call] if earlier else []
        unchanged = {ast.dump(use.call) for use in old if use.call}
        for use in uses_in(base.now, source, change, change.new.scope):
            if (
                use.call
                and ast.dump(use.call) not in unchanged
                and (now := bound_call(change, change.new_function, use)).fits
            ):
                statement = scopes_of(source).statement_of(use.node)
                was = [each for each in old if edited.get(scopes_of(each.source).statement_of(each.node)) is statement]
                before = bound_call(change, change.old_function, was[0]).arguments if len(was) == 1 else {}
                if not _may_be_a_librarys(context, change, use, was):
                    found.append(UpdatedCall(use, before, now.arguments))
    return sorted(found, key=lambda call: is_test(call.use.source.path))


def _may_be_a_librarys(context: Context, change: SignatureChanged, use: Use, was: list[Use]) -> bool:
    """`table.get(key)` on an unknown object may be a dictionary's, unless the new signature called for its edit."""
    if use.certainty is Certainty.RESOLVED or not bound_call(change, change.old_function, use).fits:
        return False
    needed_no_edit = all(bound_call(change, change.new_function, each).fits for each in was)
    return needed_no_edit and vocabulary(context).is_external(change.called_name)


def keeps_value(context: Context, change: SignatureChanged, old: str, new: str) -> set[bool]:
    """For the updated calls: whether each passes for the new parameter what it passed for the old one."""
    calls = (call for call in updated_calls(context, change) if old in call.before and new in call.after)
    # A variable that the caller only passes on is often renamed with the parameter.
    return {
        ast.unparse(call.after[new]) in (was := ast.unparse(call.before[old]), was.replace(old, new)) for call in calls
    }


def former_value(change: SignatureChanged, name: str) -> ast.expr | None:
    """What the old body computed where the new one reads the parameter, if that was no mere variable."""
    old, new = change.old.source, change.new.source
    stores = scopes_of(old).bindings(change.old_function).get(name, ())
    found = [assigned(old, node) for node in stores if isinstance(node, ast.Name)]
    reads = set(scopes_of(new).reads(change.new_function, name))
    pairs = (pair for pair in same_places(old, new) if pair[1] in reads)
    if not found:
        found = [was for was, _ in pairs if isinstance(was, ast.expr) and not isinstance(was, ast.Name)]
        found = found if len(found) == len(reads) else []
    return found[0] if len({value and ast.dump(value) for value in found}) == 1 else None
