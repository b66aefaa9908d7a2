"""Carries a change of a function's parameters to its calls: each argument goes to the parameter that it went to."""

import ast
from collections.abc import Collection, Iterator

from heal_action.analysis.call_binding import Signature
from heal_action.analysis.changes import shapes
from heal_action.analysis.changes.contrasts import types_differ
from heal_action.analysis.changes.function_uses import Use, is_bound
from heal_action.analysis.changes.records import Renamed, SignatureChanged
from heal_action.analysis.changes.stale_uses import bound_call, is_named_after
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, default_of, has_side_effects, parameters
from heal_action.core.evidence import weakest
from heal_action.core.memo import memoize
from heal_action.edits.arguments import Argument, arguments_of, with_arguments
from heal_action.edits.imports import remove_statement
from heal_action.project.project import is_test
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, Trait, repairer
from heal_action.repair.support.names import follow_ups, renames
from heal_action.repair.support.names.follow_ups import UseEdit
from heal_action.repair.support.names.new_arguments import NewArgument, new_argument
from heal_action.repair.support.names.queries import changes, quoted
from heal_action.repair.support.names.updated_calls import former_value, keeps_value, updated_calls


@repairer("names.changed-signature", mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    for change in follow_ups.changes_behind(finding, context, SignatureChanged):
        if _may_be_a_mistake(context, change):
            continue
        before, now = (_parameters(function) for function in (change.old_function, change.new_function))
        summary = f"Finish changing the parameters of `{change.label}`"
        reason = f"The change made them `({now})`; they were `({before})`."
        edits = _edits(context, change)
        yield from follow_ups.gathered(context, finding, summary, reason, list(filter(None, edits.values())))
        left = [use for use, edit in edits.items() if not edit]
        if any(follow_ups.is_at(finding, use.source, use.line) for use in left):
            was, needed = (Signature.of_function(each).required for each in (change.old_function, change.new_function))
            wanted = quoted(sorted(needed - was)) if needed - was else "them"
            cause = (
                f"The change altered the parameters of `{change.label}`, and nothing shows what to pass for {wanted}."
            )
            lines = [f"before: {change.called_name}({before})", f"now:    {change.called_name}({now})"]
            advice = "Update these calls. If they are alike, update one, and heal will follow it."
            yield Explanation(cause, advice, evidence="\n".join([*lines, *follow_ups.listing(left)]))


def _may_be_a_mistake(context: Context, change: SignatureChanged) -> bool:
    """The function still reads a parameter that it lost, has one misspelt, or lacks its `self`."""
    lost = [each for name in change.lost for each in changes(context).of_name(name) if each.new == change.new]
    is_misspelt = any(isinstance(each, Renamed) and renames.is_typo(context, each) for each in lost)
    return is_misspelt or "self" in change.lost or any(each.is_parameter and each.is_still_read for each in lost)


def _parameters(function: Function) -> str:
    signature = Signature.of_function(function)
    names = [
        *(name for name in signature.positional if name not in ("self", "cls")),
        *["*"] * bool(signature.keyword_only),
        *signature.keyword_only,
    ]
    return ", ".join(name if name in signature.required or name == "*" else f"{name}=..." for name in names)


@memoize
def _edits(context: Context, change: SignatureChanged) -> dict[Use, UseEdit | None]:
    return {use: _Call(context, change, use).edit() for use in follow_ups.stale_uses_of(context, change)}


class _Call:
    def __init__(self, context: Context, change: SignatureChanged, use: Use) -> None:
        self._context, self._change, self._use = context, change, use
        self._signature = Signature.of_function(change.new_function, is_bound(change, change.new_function, use))
        self._examples = updated_calls(context, change)
        self._evidence = [Evidence(Basis.SAME_BEHAVIOUR)]

    def edit(self) -> UseEdit | None:
        change, use = self._change, self._use
        was, call = bound_call(change, change.old_function, use), use.call
        if not call or not was.fits or any(isinstance(node, ast.Starred) for node in call.args):
            return None
        values = self._carried_over(was.arguments)
        if values is None:
            return None
        # An optional parameter may stand for what the function used to make of a dropped argument.
        needed = self._signature.required | {name for name in change.added if _is_made_of(change, name, was.arguments)}
        missing = [name for name in self._signature.names if name in needed and name not in values]
        added = {name: new_argument(self._context, change, use, name) for name in missing if not was.unpacks}
        new = {name: argument for name, argument in added.items() if argument}
        wanted = self._arranged(call, values, new, was.extra) if len(new) == len(added) else None
        if wanted is None or wanted == arguments_of(call):
            return None
        self._weigh_order(wanted, call)
        evidence = weakest([*self._evidence, *(argument.evidence for argument in new.values())])
        imports = [wanted for argument in new.values() for wanted in argument.imports]
        why = " ".join(argument.why for argument in new.values())
        edits = [with_arguments(use.source, call, wanted)]
        for statement in _assigned_only_for(
            use, [node for node in was.arguments.values() if node not in values.values()]
        ):
            is_harmless = not has_side_effects(statement) or evidence.shortfall
            edits += [remove_statement(use.source, statement)] if is_harmless and not new else []
        return follow_ups.edit_of(use, edits, evidence, imports, why)

    def _carried_over(self, old: dict[str, ast.expr]) -> dict[str, ast.expr] | None:
        """By their new parameters. None if one would be lost that does something."""
        values = {}
        for name, node in old.items():
            if name in self._signature.names:
                values[name] = node
                self._weigh_type(name, name)
            elif renamed := self._new_name(name):
                values[renamed] = node
                self._weigh_type(name, renamed)
            elif has_side_effects(node) and not self._was_dropped(name, node) and name in _read_by(self._change):
                self._evidence.append(Evidence(Basis.REMOVAL, doubt="the argument may do something that is needed"))
            elif has_side_effects(node) and not self._was_dropped(name, node):
                return None
            else:
                self._evidence.append(self._of_dropping(name, node))
        return values

    def _weigh_type(self, old: str, new: str) -> None:
        versions = ((self._change.old_function, old), (self._change.new_function, new))
        was, now = (
            next(each.annotation for each in parameters(function) if each.arg == name) for function, name in versions
        )
        if types_differ(was, now):
            self._evidence.append(Evidence(Basis.SAME_BEHAVIOUR, doubt=f"`{new}` may now take another kind of value"))

    def _new_name(self, name: str) -> str | None:
        change = self._change
        # The author's own calls show whether the value stays as it is.
        kept = {new: keeps_value(self._context, change, name, new) for new in change.added}
        kept = {new: verdicts for new, verdicts in kept.items() if not former_value(change, new)}
        if len(shown := [new for new, verdicts in kept.items() if verdicts == {True}]) == 1:
            self._evidence.append(Evidence(Basis.UPDATED_USE))
            return shown[0]
        renamed = next((each for each in changes(self._context).of_name(name) if each.new == change.new), None)
        if not isinstance(renamed, Renamed) or kept.get(renamed.new_name) != set():
            return None
        is_one_of_several = len(change.lost) > 1 or len(change.added) > 1
        if renamed.evidence.shortfall and is_one_of_several:
            return None
        self._evidence.append(renamed.evidence)
        return renamed.new_name

    def _was_dropped(self, name: str, node: ast.expr) -> bool:
        """By the author, from a like call outside the tests."""
        examples = (each for each in self._examples if name in each.before and not is_test(each.use.source.path))
        return any(ast.dump(each.before[name]) == ast.dump(node) for each in examples)

    def _of_dropping(self, name: str, node: ast.expr) -> Evidence:
        if self._change.added:
            return Evidence(Basis.REMOVAL, doubt="a new parameter may have taken its place")
        default = default_of(self._change.old_function, name)
        if default and ast.dump(default) == ast.dump(node):
            return Evidence(Basis.REMOVAL)
        # What had no effect may still have been meant to have one, so the author must have dropped it too.
        was_idle = name not in _read_by(self._change) and any(name in each.before for each in self._examples)
        is_shown = self._was_dropped(name, node) and not is_test(self._use.source.path)
        is_sure = is_shown or (was_idle and (isinstance(node, ast.Constant) or is_named_after(node, name)))
        return Evidence(Basis.UPDATED_USE).with_doubt("the callers may need what it did", when=not is_sure)

    def _arranged(
        self, call: ast.Call, values: dict[str, ast.expr], new: dict[str, NewArgument], extra: tuple[ast.AST, ...]
    ) -> list[Argument] | None:
        """What was passed by position still is, as far as the new order allows."""
        signature, given = self._signature, arguments_of(call)
        surplus = [each for each in given if each.value in extra]
        passed: dict[str, ast.expr | str] = {**values, **{name: argument.text for name, argument in new.items()}}
        has_keywords = not call.args and bool(call.keywords)
        by_position = {name for name, node in values.items() if node in call.args}
        by_position |= {name for name, each in new.items() if not each.is_named and not has_keywords}
        by_position |= set(signature.positional[: len(signature.positional) if surplus else signature.positional_only])
        last = max(
            (at for at, name in enumerate(signature.positional) if name in by_position & passed.keys()), default=-1
        )
        ordered = []
        for name in signature.positional[: last + 1]:
            if name not in passed or (name in values and name not in by_position):
                break
            ordered.append(name)
        if surplus and (not signature.has_varargs or len(ordered) < len(signature.positional)):
            return None
        names = {id(value): name for name, value in values.items() if name not in ordered}
        named = [each._replace(keyword=names[id(each.value)]) if id(each.value) in names else each for each in given]
        named = [each for each in named if id(each.value) in names or _is_extra_keyword(each, extra)]
        for name in (name for name in new if name not in ordered):
            earlier = signature.names[: signature.names.index(name)]
            at = max((at + 1 for at, each in enumerate(named) if each.keyword in earlier), default=0)
            named.insert(at, Argument(name, passed[name]))
        head = given[: self._use.is_partial]
        return [*head, *(Argument(None, passed[name]) for name in ordered), *surplus, *named]

    def _weigh_order(self, wanted: list[Argument], call: ast.Call) -> None:
        was, now = (
            [each.value for each in listed if isinstance(each.value, ast.expr) and has_side_effects(each.value)]
            for listed in (arguments_of(call), wanted)
        )
        if [node for node in was if node in now] != now:
            self._evidence.append(Evidence(Basis.SAME_BEHAVIOUR, doubt="the arguments are evaluated in another order"))


def _assigned_only_for(use: Use, dropped: list[ast.expr]) -> Iterator[ast.Assign]:
    """The assignments of the local variables that nothing reads but these arguments."""
    scopes = scopes_of(use.source)
    for node in (node for node in dropped if isinstance(node, ast.Name) and node.id in scopes.local_names(node)):
        stores = scopes.lookup(node, node.id)
        statement = scopes.parents[stores[0]]
        is_single = (
            isinstance(statement, ast.Assign) and statement.targets == stores and len(scopes.block(statement)) > 1
        )
        if (
            isinstance(statement, ast.Assign)
            and is_single
            and scopes.reads(scopes.binder(node, node.id), node.id) == [node]
        ):
            yield statement


def _is_made_of(change: SignatureChanged, name: str, passed: Collection[str]) -> bool:
    parts = ast.walk(value) if (value := former_value(change, name)) else ()
    return any(isinstance(part, ast.Name) and part.id in change.lost and part.id in passed for part in parts)


def _is_extra_keyword(argument: Argument, extra: tuple[ast.AST, ...]) -> bool:
    return any(isinstance(node, ast.keyword) and node.value is argument.value for node in extra)


def _read_by(change: SignatureChanged) -> set[str]:
    """The parameters that the old version may have had a use for."""
    function, scopes = change.old_function, scopes_of(change.old.source)
    names = set(Signature.of_function(function).names)
    if (
        not isinstance(change.old.scope, Function)
        or shapes.has_trivial_body(function)
        or "locals()" in change.old.source.segment(function)
    ):
        return names
    return {name for name in names if scopes.reads(function, name)}
