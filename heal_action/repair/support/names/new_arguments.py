"""Finds what a call should pass for a parameter that the change added, or made required. It never invents a value."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from heal_action.analysis.changes.alignment import aligned, same_places
from heal_action.analysis.changes.examples import variables_as_in
from heal_action.analysis.changes.function_uses import Use, uses_in
from heal_action.analysis.changes.records import SignatureChanged
from heal_action.analysis.changes.stale_uses import bound_call, is_named_after
from heal_action.analysis.imports import Import
from heal_action.analysis.inference import Class, Instance, assigned
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import (
    Function,
    dotted_name,
    has_side_effects,
    identifier,
    parameters,
    positional_parameters,
)
from heal_action.core.memo import memoize
from heal_action.edits.code_writer import CannotWriteError, CodeWriter
from heal_action.project.project import is_test
from heal_action.repair import Basis, Confidence, Context, Evidence
from heal_action.repair.support.names.follow_ups import place
from heal_action.repair.support.names.queries import changes, codebase, symbols


class UpdatedCall(NamedTuple):
    """A call that the author wrote for the new signature, with its arguments by parameter."""

    use: Use
    before: dict[str, ast.expr]
    """Empty if the call is new."""
    after: dict[str, ast.expr]

    def names(self, parameter: str) -> bool:
        return self.use.call is not None and any(keyword.arg == parameter for keyword in self.use.call.keywords)


class NewArgument(NamedTuple):
    text: str
    evidence: Evidence
    why: str
    imports: tuple[Import, ...] = ()
    is_named: bool = False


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
                found.append(UpdatedCall(use, before, now.arguments))
    return sorted(found, key=lambda call: is_test(call.use.source.path))


def keeps_value(context: Context, change: SignatureChanged, old: str, new: str) -> set[bool]:
    """For the updated calls: whether each passes for the new parameter what it passed for the old one."""
    calls = (call for call in updated_calls(context, change) if old in call.before and new in call.after)
    # A variable that the caller only passes on is often renamed with the parameter.
    return {
        ast.unparse(call.after[new]) in (was := ast.unparse(call.before[old]), was.replace(old, new)) for call in calls
    }


def default_of(function: Function, name: str) -> ast.expr | None:
    args = function.args
    pairs = [*zip(positional_parameters(function)[::-1], args.defaults[::-1], strict=False)]
    return next(
        (value for each, value in (*pairs, *zip(args.kwonlyargs, args.kw_defaults, strict=True)) if each.arg == name),
        None,
    )


def new_argument(context: Context, change: SignatureChanged, use: Use, name: str) -> NewArgument | None:
    examples = [call for call in updated_calls(context, change) if name in call.after]
    # What a test passes is made up for the test.
    alike = [call for call in examples if is_test(call.use.source.path) <= is_test(use.source.path)]
    learned = [found for call in alike if (found := _as_in(context, change, use, name, call))]
    at_hand = list(_at_hand(context, change, use, name))
    is_named = any(call.names(name) for call in examples[:1])
    if learned and (not at_hand or any(found.text == at_hand[0].text for found in learned) or len(at_hand) > 1):
        texts = [found.text for found in learned]
        best = max(
            learned, key=lambda found: (found.evidence.confidence is not Confidence.GUESS, texts.count(found.text))
        )
        if (
            len(set(texts)) > 1
            and not any(each.text == best.text for each in at_hand)
            and texts.count(best.text) * 2 <= len(texts)
        ):
            return None
        differs = len(set(texts)) > 1 or any(each.text != best.text for each in at_hand)
        return best._replace(
            evidence=best.evidence.with_doubt("another value fits too", when=differs), is_named=is_named
        )
    if former := _as_before(context, change, use, name):
        return former._replace(is_named=is_named)
    if len(at_hand) == 1:
        return at_hand[0]._replace(is_named=is_named)
    if default := default_of(change.old_function, name):
        with suppress(CannotWriteError):
            writer = CodeWriter(codebase(context), use.source, use.node)
            evidence = Evidence(Basis.SAME_BEHAVIOUR, doubt="the default may have gone because it was wrong")
            text = writer.copy(change.old.source, default, {}) if isinstance(change.old.scope, Function) else ""
            return (
                NewArgument(text, evidence, f"`{text}` was its default.", tuple(writer.imports), is_named)
                if text
                else None
            )
    return None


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


def _as_before(context: Context, change: SignatureChanged, use: Use, name: str) -> NewArgument | None:
    if not (value := former_value(change, name)):
        return None
    own = dict(bound_call(change, change.old_function, use).arguments)
    if isinstance(use.node, ast.Attribute) and change.owner and change.new_function.name != "__init__":
        own.setdefault("self", use.node.value)
    parts: dict[ast.AST, ast.expr] = {
        part: own[part.id] for part in ast.walk(value) if isinstance(part, ast.Name) and part.id in own
    }
    writer = CodeWriter(codebase(context), use.source, use.node)
    with suppress(CannotWriteError):
        text = writer.copy(change.old.source, value, parts)
        evidence = Evidence(Basis.SAME_BEHAVIOUR, doubt="the parameter may be there for other values")
        why = f"For `{name}` the function itself had `{ast.unparse(value)[:60]}`."
        return None if writer.borrowed else NewArgument(text, evidence, why, tuple(writer.imports))
    return None


def _as_in(context: Context, change: SignatureChanged, use: Use, name: str, example: UpdatedCall) -> NewArgument | None:
    """The example's value, with this call's arguments in place of the example's."""
    value = example.after[name]
    known: dict[str, ast.expr] = {}
    own = bound_call(change, change.old_function, use).arguments
    pairs = [
        (node, own[parameter]) for parameter, node in (example.before or example.after).items() if parameter in own
    ]
    if isinstance(example.use.node, ast.Attribute) and isinstance(use.node, ast.Attribute) and change.owner:
        pairs.append((example.use.node.value, use.node.value))
    for pattern, node in pairs:
        known |= {} if isinstance(pattern, ast.Constant) else variables_as_in(pattern, node)
    parts: dict[ast.AST, ast.expr] = {
        part: known[text] for part in ast.walk(value) if (text := ast.dump(part)) in known
    }
    kept = {node for parameter, node in own.items() if parameter not in change.lost}
    if any(has_side_effects(node) and node in kept for node in parts.values()):
        return None
    writer = CodeWriter(codebase(context), use.source, use.node)
    try:
        text = writer.copy(example.use.source, value, parts)
    except CannotWriteError:
        return None
    # The example's other arguments use the variable in a way that this call's do not, so it may be another thing.
    in_others = {identifier(part) for pattern, _ in pairs for part in ast.walk(pattern)} - {"self"}
    if not has_members(context, use, text) or (writer.borrowed & in_others and not isinstance(value, ast.Name)):
        return None
    is_own = bool(parts or writer.borrowed)
    is_passed_on = writer.borrowed <= {"self"} | _parameters_around(use) and is_named_after(value, name)
    is_tied = (is_own and not writer.borrowed) or is_passed_on or (writer.borrowed and _is_beside(use, example.use))
    evidence = Evidence(Basis.UPDATED_USE).with_doubt(
        "this caller may need another value", when=not (is_own and is_tied)
    )
    why = f"{place(example.use.source, value)} passes `{example.use.source.segment(value)[:60]}` for `{name}`."
    return NewArgument(text, evidence, why, tuple(writer.imports))


def _is_beside(use: Use, other: Use) -> bool:
    return scopes_of(use.source).functions_around(use.node) == scopes_of(other.source).functions_around(other.node)


def _parameters_around(use: Use) -> set[str]:
    return {each.arg for function in scopes_of(use.source).functions_around(use.node) for each in parameters(function)}


def _own_class(use: Use) -> Class | None:
    receiver = scopes_of(use.source).receiver(use.node)
    return Class(use.source, receiver[1]) if receiver and receiver[0].arg == "self" else None


def has_members(context: Context, use: Use, text: str) -> bool:
    """Whether this class has what the code asks of `self`."""
    nodes = (node for node in ast.walk(ast.parse(f"({text})")) if isinstance(node, ast.Attribute))
    wanted, owner = {node.attr for node in nodes if identifier(node.value) == "self"}, _own_class(use)
    return not wanted or (owner is not None and wanted <= symbols(context).member_names(owner))


def _holders(use: Use) -> Iterator[ast.expr]:
    """The objects that the call's function takes attributes of, such as `self.config`."""
    for function in scopes_of(use.source).functions_around(use.node)[:1]:
        nodes = (node.value for node in ast.walk(function) if isinstance(node, ast.Attribute))
        yield from (node for node in nodes if dotted_name(node).startswith("self."))


def _at_hand(context: Context, change: SignatureChanged, use: Use, name: str) -> Iterator[NewArgument]:
    """A variable of the parameter's name; or else a member of that name, or what has the parameter's type."""
    now, owner, scopes = symbols(context), _own_class(use), scopes_of(use.source)
    evidence = Evidence(Basis.ONLY_FIT, doubt="only its name or its type speaks for the value")
    writer = CodeWriter(codebase(context), use.source, use.node)

    def found(text: str) -> NewArgument:
        return NewArgument(text, evidence, f"`{text}` is at hand for `{name}`.")

    with suppress(CannotWriteError):
        yield found(writer.local(name))
        return
    if owner and (members := [each for each in (name, f"_{name}") if each in now.member_names(owner)]):
        yield found(f"self.{members[0]}")
        return
    for holder in _holders(use):
        meant = now.resolve(use.source, holder)
        if isinstance(meant, Instance) and name in now.member_names(meant.of):
            yield found(f"{use.source.segment(holder)}.{name}")
            return
    if len(alike := [each for each in scopes.local_names(use.node) if words(each) == words(name)[-1:]]) == 1:
        with suppress(CannotWriteError):
            yield found(writer.local(alike[0]))
            return
    declared = next((each for each in parameters(change.new_function) if each.arg == name), None)
    wanted = (
        now.of_binding(change.new.source, declared) if declared and isinstance(change.new.scope, Function) else None
    )
    for variable in sorted(scopes.local_names(use.node)):
        meant = now.of_binding(use.source, scopes.lookup(use.node, variable)[0])
        with suppress(CannotWriteError):
            if isinstance(meant, Instance) and isinstance(wanted, Instance) and wanted.of in now.mro(meant.of):
                yield found(writer.local(variable))
            elif isinstance(meant, Instance) and name in now.member_names(meant.of):
                yield found(f"{writer.local(variable)}.{name}")
