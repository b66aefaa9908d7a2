"""Works out what replaces a removed name or member, from what its releases do and say."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from heal_action.analysis.call_binding import bind
from heal_action.analysis.syntax_tree import Function
from heal_action.core.evidence import Basis
from heal_action.diagnose.hints import Hint, is_dotted, read_hint
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import interfaces, notices, recommended, wrappers
from heal_action.diagnose.upgrades.interfaces import Api
from heal_action.diagnose.upgrades.removals import Removal
from heal_action.execute.session import Session

_IS_THE_SAME = re.compile(r"renamed|alias|\bmoved\b|imported from", re.IGNORECASE)


class Migration(NamedTuple):
    rules: Sequence[Rule] = ()
    quotes: Sequence[str] = ()
    """The library's own words."""


class Seen(NamedTuple):
    """What the project and its runs show of a removal."""

    calls: Sequence[ast.Call]
    messages: Sequence[str]
    """Errors and warnings that name it, from runs with either release."""
    has_failed: bool
    attributes: Collection[str] = ()
    """Those of the object that lacked it."""


def of(session: Session, removal: Removal, seen: Seen) -> Migration:
    missing = None if removal.is_member else interfaces.describe(session, None, [removal.name])[removal.name]
    said = [each for each in (*seen.messages, missing.error if missing else "") if notices.IS_NOTICE.search(each)]
    apis: list[Api] = []
    for release in interfaces.older_releases(session, removal.upgrade):
        if not (found := removal.apis(session, release)):
            continue
        apis, own = found, [text for api in found for text in notices.about(api)]
        if not removal.is_member:
            module = interfaces.describe(session, release, [apis[0].symbol.module])[apis[0].symbol.module]
            own += [text for text in module.warnings if notices.IS_NOTICE.search(text)]
        said = list(dict.fromkeys([*own, *said]))
        # Where several classes have the member, they must agree.
        each = [_rules(session, removal, api, said, seen) for api in apis]
        if own or each[0]:
            agree = all([rule[:2] for rule in rules] == [rule[:2] for rule in each[0]] for rules in each)
            return Migration(each[0] if agree else (), said)
    return Migration(() if apis else list(_told(session, removal, Api(removal.upgrade.new), said, seen))[:1], said)


def _rules(session: Session, removal: Removal, old: Api, said: Sequence[str], seen: Seen) -> list[Rule]:
    found = list(_aliases(session, removal, old, said))[:1]
    found = found or wrappers.rules(session, removal.name, old, removal.upgrade.new, seen.calls)
    found = found or list(_told(session, removal, old, said, seen))[:1]
    if not removal.is_member:
        return found
    added = (member for rule in found for member in re.findall(r"self\.(\w+)", rule.new))
    is_new = any(not removal._replace(name=f"self.{member}").apis(session, old.release) for member in added)
    return [rule._replace(needs=removal.upgrade.new.name * is_new) for rule in found]


def _aliases(session: Session, removal: Removal, old: Api, said: Sequence[str]) -> Iterator[Rule]:
    """Another name that the old release had for the same object, and that the new one kept."""
    names = [name for name in old.symbol.aliases if name.startswith(f"{removal.owner}.") or not removal.is_member]
    names = [name for name in names if name != f"{removal.owner}.{removal.last_name}"]
    now, words = interfaces.describe(session, None, names), set(re.findall(r"\w+", " ".join(said)))
    for name in sorted(names, key=lambda name: name.rpartition(".")[2] not in words | {removal.last_name}):
        if now[name].kind and not now[name].warnings:
            new = f"self.{name.rpartition('.')[2]}" if removal.is_member else name.removeprefix("builtins.")
            yield Rule(removal.name, new, basis=Basis.SAME_DEFINITION, reason=f"In {old.release} they are one object.")


def _told(session: Session, removal: Removal, old: Api, said: Sequence[str], seen: Seen) -> Iterator[Rule]:
    for hint in map(read_hint, said):
        for choice in hint.choices:
            rules = [_recommended(session, removal, old, hint, code, seen) for code in choice]
            # Of several, it takes none, unless they all stand for one value.
            names = [rule.new for rule in rules if rule and rule.is_rename and not removal.is_member]
            values = {symbol.value for symbol in interfaces.describe(session, None, names).values()}
            if rules[0] and (len(rules) == 1 or (len(names) == len(rules) and len(values) == 1 and all(values))):
                yield rules[0]._replace(basis=Basis.LIBRARY_MESSAGE, reason=f"The library says “{hint.quote}”.")


def _recommended(session: Session, removal: Removal, old: Api, hint: Hint, code: str, seen: Seen) -> Rule | None:
    if not is_dotted(code):
        return recommended.as_rule(session, removal, old, hint, code)
    name, new = recommended.successor(session, removal, old, hint, code)
    if not new and name.removeprefix("self.") in seen.attributes:  # Only the instances have it.
        new = Api(removal.upgrade.new)
    is_known = old.symbol.kind or old.definition
    if not new or (is_known and old.is_callable != new.is_callable):
        return None
    if old.symbol.value and old.symbol.value == new.symbol.value:
        return Rule(removal.name, name)
    if (doubt := _difference(old, new, seen.calls)) is None:
        return None
    is_the_same = _IS_THE_SAME.search(hint.quote) or name.rpartition(".")[2] == removal.last_name
    if not (doubt or seen.has_failed or is_the_same) and new.is_callable:
        doubt = "no test shows that it gives the same kind of result"
    return Rule(removal.name, name, caveat=doubt or "the replacement is read from the message", likely=not doubt)


def _difference(old: Api, new: Api, calls: Sequence[ast.Call]) -> str | None:
    """Why these calls may mean something else to `new`. None if they surely do."""
    results = [api.definition.node for api in (old, new) if api.definition]
    returns = {ast.unparse(each.returns) for each in results if isinstance(each, Function) and each.returns}
    doubt = "it returns another type" if len(returns) > 1 else ""
    for call in calls if new.signature else ():
        assert new.signature
        now = bind(new.signature, call)
        before = bind(old.signature, call).arguments if old.signature else now.arguments
        renamed = [name for name, value in before.items() if now.arguments.get(name) is not value]
        if not now.fits or any(name in new.signature.names for name in renamed):
            return None
        doubt = "its parameters have other names" if renamed and not new.signature.positional_only else doubt
    return doubt
