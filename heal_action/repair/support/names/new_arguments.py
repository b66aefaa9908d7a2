"""Finds what a call should pass for a parameter that the change added, or made required. It never invents a value."""

import ast
from contextlib import suppress
from typing import NamedTuple

from heal_action.analysis.changes.examples import variables_as_in
from heal_action.analysis.changes.function_uses import Use
from heal_action.analysis.changes.records import SignatureChanged
from heal_action.analysis.changes.stale_uses import bound_call, is_named_after
from heal_action.analysis.imports import Import
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import (
    Function,
    default_of,
    has_side_effects,
    identifier,
    parameters,
)
from heal_action.edits.code_writer import CannotWriteError, CodeWriter
from heal_action.project.project import is_test
from heal_action.repair import Basis, Confidence, Context, Evidence
from heal_action.repair.support.names.follow_ups import place
from heal_action.repair.support.names.queries import codebase
from heal_action.repair.support.names.updated_calls import UpdatedCall, former_value, updated_calls
from heal_action.repair.support.names.values_at_hand import has_members, values_at_hand


class NewArgument(NamedTuple):
    text: str
    evidence: Evidence
    why: str
    imports: tuple[Import, ...] = ()
    is_named: bool = False


def new_argument(context: Context, change: SignatureChanged, use: Use, name: str) -> NewArgument | None:
    examples = [call for call in updated_calls(context, change) if name in call.after]
    # What a test passes is made up for the test.
    alike = [call for call in examples if is_test(use.source.path) or not is_test(call.use.source.path)]
    learned = [found for call in alike if (found := _as_in(context, change, use, name, call))]
    at_hand = list(values_at_hand(context, change, use, name))
    best = _agreed(learned, at_hand) or _as_before(context, change, use, name)
    if not best and len(at_hand) == 1:
        evidence = Evidence(Basis.ONLY_FIT, doubt="only its name or its type speaks for the value")
        best = NewArgument(at_hand[0], evidence, f"`{at_hand[0]}` is at hand for `{name}`.")
    if not best and not learned:
        best = _old_default(context, change, use, name)
    return best._replace(is_named=any(call.names(name) for call in examples[:1])) if best else None


def _agreed(learned: list[NewArgument], at_hand: list[str]) -> NewArgument | None:
    """What most examples give. A single value at hand outweighs those that give another."""
    texts = [found.text for found in learned]
    fitting = [found for found in learned if found.text in at_hand]
    if not fitting and len(at_hand) != 1:
        fitting = [found for found in learned if texts.count(found.text) * 2 > len(texts)]
    if not fitting:
        return None
    best = min(fitting, key=lambda found: found.evidence.confidence is Confidence.GUESS)
    return best._replace(evidence=best.evidence.with_doubt("another value fits too", when=len({*texts, *at_hand}) > 1))


def _old_default(context: Context, change: SignatureChanged, use: Use, name: str) -> NewArgument | None:
    writer = CodeWriter(codebase(context), use.source, use.node)
    with suppress(CannotWriteError):
        if isinstance(change.old.scope, Function) and (default := default_of(change.old_function, name)):
            text = writer.copy(change.old.source, default, {})
            evidence = Evidence(Basis.SAME_BEHAVIOUR, doubt="the default may have gone because it was wrong")
            return NewArgument(text, evidence, f"`{text}` was its default.", tuple(writer.imports))
    return None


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
