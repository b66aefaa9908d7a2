"""Gives an argument in the form that a library's error or warning shows, there and in calls like it."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import partial

from heal_action.analysis.syntax_tree import dotted_name, identifier
from heal_action.diagnose.hints import Hint, read_hint, spelled_out
from heal_action.diagnose.removals import lookups
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import interfaces, receivers, recommended
from heal_action.diagnose.upgrades.removals import Removal, Use, owner_at
from heal_action.diagnose.upgrades.suspects import Upgrade, involved, upgrades
from heal_action.edits import templates
from heal_action.edits.name_imports import NameWriter
from heal_action.execute.releases import providing
from heal_action.project.source import parse
from heal_action.repair import Basis, Context, Edit, Finding, Repair, Tier, repairer
from heal_action.repair.support.drift import locations, upgrade_evidence
from heal_action.repair.support.drift.call_edits import rule_edit
from heal_action.repair.support.drift.use_edits import UseEdit, combine

_CAVEAT = "the replacement is read from the message"
_QUOTED_CALL = re.compile(r"`+([\w.]+\([^`]*\))`+")
_WRAPPED_TEXT = re.compile(r"""([\w.]+)\((['"])(.+?)(?:\.\.\.)?\2\)""")

Editor = Callable[[Use], UseEdit | None]


@repairer("drift.changed-argument", tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    failure, source = finding.failure, locations.source_of(finding, context)
    messages = (finding.message, *upgrade_evidence.warnings_at(finding, context))
    # Each form needs a message that shows a call.
    if not (failure and source and any(re.search(r"\w\([^)]", each) for each in messages)):
        return
    if not (libraries := involved(context.session, failure)):
        return
    upgraded = upgrades(context.session)
    library = next((upgraded[each.name] for each in libraries if each.name in upgraded), Upgrade(libraries[0], "", ""))
    calls = [use for node in locations.nodes_at(finding, source) if (use := Use(source, node)).call]
    for message in messages:
        hint = read_hint(message)
        for use in calls:
            is_of_a_library = providing(context.session, use.name) or not isinstance(use.node, ast.Attribute)
            name = use.name if is_of_a_library else f"self.{identifier(use.node)}"
            owner = owner_at(failure, use.node) if isinstance(use.node, ast.Attribute) else ""
            subject = Removal(library, name, owner=owner if name.startswith("self.") else "")
            for form in (_rewritten, _wrapped, _unpacked):
                if (edit := form(context, subject, use, message, hint)) and (own := edit(use)):
                    others = list(filter(None, map(edit, _calls_like(context, subject, use, edit))))
                    for group in (others, [own]) if len(others) > 1 else ([own],):
                        yield combine(context, group, f"The library says “{hint.quote}”.")


def _calls_like(context: Context, subject: Removal, use: Use, edit: Editor) -> list[Use]:
    editable = set(locations.editable_sources(context, [subject.last_name]))
    if subject.is_member:
        uses, doubtful = receivers.divided(context.session, subject, use, lambda other: bool(edit(other)))
        upgrade_evidence.mention(context, doubtful, f"{subject.upgrade.new} refuses this argument of {subject}")
    else:
        uses, _ = upgrade_evidence.uses_like(context, subject, use)
    return [each for each in uses if each.source in editable and locations.may_run(context, *each)]


def _rule(old: str, new: str) -> Rule:
    return Rule(old, new, caveat=_CAVEAT, likely=True, basis=Basis.LIBRARY_MESSAGE)


def _rewritten(context: Context, subject: Removal, use: Use, message: str, hint: Hint) -> Editor | None:
    """If using `f(obj, copy=False)`, replace it with `g(obj)`."""
    quoted = [spelled_out(code) for code in _QUOTED_CALL.findall(message) if parse(code)]
    old = next((code for code in quoted if code.startswith(f"{subject.name}(")), "")
    new = next((code for choice in hint.choices for code in choice if len(choice) == 1 and code in quoted), old)
    if not old or new == old or "..." in old + new:
        return None
    calls = [ast.parse(code, mode="eval").body for code in (old, new)]
    for call in calls:
        if not isinstance(call, ast.Call) or not dotted_name(call.func):
            return None
        call.args.append(ast.Starred(ast.Name("rest")))
    rule = _rule(*map(ast.unparse, calls))
    target = interfaces.named(context.session, subject.upgrade.new, rule.new.partition("(")[0])
    removed = {each.arg for each in getattr(calls[0], "keywords", ())}

    def edit(other: Use) -> UseEdit | None:
        given = [each.arg or "" for each in other.call.keywords if each.arg not in removed] if other.call else []
        if target and target.signature and not (target.signature.has_kwargs or all(map(target.takes, given))):
            return None
        return rule_edit(context, other.source, other.node, rule) if isinstance(other.node, ast.expr) else None

    return edit if target else None


def _wrapped(context: Context, subject: Removal, use: Use, message: str, hint: Hint) -> Editor | None:
    """'SELECT 1' should be declared as text('SELECT 1')."""
    shown = _WRAPPED_TEXT.search(message)
    texts = [_text(use, each) for each in use.call.args] if use.call and shown else []
    start = shown[3].replace("\\n", "\n").replace("\\'", "'") if shown else ""
    at = next(
        (at for at, text in enumerate(texts) if text and (text.startswith(start) or start.startswith(text))), None
    )
    if at is None or not shown or shown[1] == subject.last_name:
        return None
    near = subject.owner or subject.name if not subject.is_member or subject.owner else min(subject.upgrade.new.modules)
    if not (wrapper := recommended.full_name(context.session, f"{near.partition('.')[0]}._", hint, shown[1])):
        return None
    rule = _rule(f"{subject.name}(value)", f"{subject.name}({wrapper}(value))")

    def edit(other: Use) -> UseEdit | None:
        if not other.call or len(other.call.args) <= at or not _text(other, value := other.call.args[at]):
            return None
        writer = NameWriter(other.source, value, partial(lookups.module_of, context.session))
        edits = templates.rewrite(other.source, value, {"value": [value]}, f"{wrapper}(value)", writer.write)
        return UseEdit(other.source, other.node, (rule,), edits, tuple(writer.imports)) if edits else None

    return edit


def _text(use: Use, node: ast.AST | None) -> str:
    """How a string starts, also if a variable holds it. Empty for anything else."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr([first, *_]) | ast.BinOp(first) | ast.Call(ast.Attribute(first, "format")):
            return _text(use, first)
        case ast.Name():
            values = [
                _text(use, each) for each in receivers.values_of(use.source, node) if not isinstance(each, ast.Name)
            ]
            return values[0] if values and all(values) else ""
    return ""


def _unpacked(context: Context, subject: Removal, use: Use, message: str, hint: Hint) -> Editor | None:
    """Did you mean select(a, b), and not select([a, b])?"""
    if subject.is_member or not re.search(rf"\b{subject.last_name}\(", message):
        return None
    now = interfaces.named(context.session, subject.upgrade.new, subject.name)
    if not (now and now.signature and now.signature.has_varargs and not now.signature.positional):
        return None
    rule = _rule(f"{subject.name}(items)", f"{subject.name}(*items)")

    def edit(other: Use) -> UseEdit | None:
        source, call = other.source, other.call
        if not call or len(call.args) != 1 or not all(now.takes(each.arg or "") for each in call.keywords):
            return None
        start, end = source.start(items := call.args[0]), source.end(items)
        values = receivers.values_of(source, items) if isinstance(items, ast.Name) else [items]
        if (
            isinstance(items, ast.List)
            and items.elts
            and not (call.keywords and "," in source.text[source.end(items.elts[-1]) : end])
        ):
            return UseEdit(
                source,
                other.node,
                (rule,),
                (Edit(source.path, start, start + 1, ""), Edit(source.path, end - 1, end, "")),
            )
        if values and all(isinstance(each, ast.List | ast.ListComp | ast.Tuple) for each in values):
            return UseEdit(source, other.node, (rule,), (source.insert(start, "*"),))
        return None

    return edit
