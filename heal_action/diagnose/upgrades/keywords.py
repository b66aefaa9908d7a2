"""Works out what becomes of an argument that a function no longer takes."""

import ast
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from heal_action.analysis.call_binding import bind
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, identifier
from heal_action.core.evidence import Basis
from heal_action.diagnose.hints import Hint, read_hint
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import interfaces, notices, recommended
from heal_action.diagnose.upgrades.interfaces import Api
from heal_action.diagnose.upgrades.migrations import Migration, Seen
from heal_action.diagnose.upgrades.release_source import source_of
from heal_action.diagnose.upgrades.removals import POSITIONAL, Removal
from heal_action.execute.session import Session

VALUE = "value"
"""In a rule: what the argument was given."""
_NEEDLESS = re.compile(r"no effect|(is|be) ignored|safely (be )?remove|not used|unused|does nothing", re.IGNORECASE)
_BY_MESSAGE = "the replacement is read from the message"


def of(session: Session, removal: Removal, seen: Seen) -> Migration:
    """A rule without `*rest` is about that one argument: `f(old=value)` becomes `f(new=g(value))`, or `f()`."""
    said = [message for message in seen.messages if notices.IS_NOTICE.search(message)]
    if not (now := removal.apis(session, removal.upgrade.new)):
        return Migration((), said)
    apis: list[Api] = []
    for release in interfaces.older_releases(session, removal.upgrade):
        apis = [api for api in removal.apis(session, release) if api.takes(removal.keyword)]
        if removal.keyword == POSITIONAL:
            return Migration(list(_by_name(removal, removal.apis(session, release), now, seen.calls)), said)
        own = [text for api in apis for text in notices.about_keyword(api, removal.keyword)]
        said = list(dict.fromkeys([*own, *said]))
        if rules := [rule for api in apis[:1] for rule in _rules(session, removal, api, now, said, seen)]:
            return Migration(rules, said)
        if own:
            break
    said += [text for api in now for text in notices.about_keyword(api, removal.keyword) if text not in said]
    old = next(iter(apis), None)
    if said or not old:
        return Migration(_rules(session, removal, old, now, said, seen), said)
    releases = (removal.upgrade.new, old.release)
    elsewhere = [text for each in releases for text in source_of(each).strings_about(removal.keyword)]
    rules = _rules(session, removal, old, now, list(filter(notices.IS_NOTICE.search, elsewhere)), seen)
    doubt = "the library says this of another function"
    return Migration([rule._replace(caveat=doubt, likely=False) for rule in rules if "=" in rule.new])


def _rules(
    session: Session, removal: Removal, old: Api | None, now: Sequence[Api], said: Sequence[str], seen: Seen
) -> list[Rule]:
    pattern = f"{removal.name}({removal.keyword}={VALUE})"
    if old and (effect := _effect(old, removal.keyword)) is not None and (not effect or _all_take(now, effect)):
        does = f"passes it on as `{effect}`" if effect else "warns of it"
        template = f"{removal.name}({effect}={VALUE})" if effect else f"{removal.name}()"
        return [Rule(pattern, template, basis=Basis.SAME_DEFINITION, reason=f"{old.release} only {does}.")]
    for hint in map(read_hint, said):
        rules = [rule for choice in hint.choices for rule in _told(session, removal, now, hint, choice, seen)]
        if not hint.choices and _NEEDLESS.search(hint.quote):
            rules = [Rule(pattern, f"{removal.name}()", caveat=_BY_MESSAGE, likely=True)]
        if rules:
            keyword = re.search(r"\((\w+)=", rules[0].new)
            needs = removal.upgrade.new.name if old and keyword and not old.takes(keyword[1]) else ""
            reason = f"The library says “{hint.quote}”."
            return [rule._replace(basis=Basis.LIBRARY_MESSAGE, reason=reason, needs=needs) for rule in rules]
    return []


def _all_take(apis: Sequence[Api], keyword: str) -> bool:
    return all(api.signature and keyword in api.signature.keywords for api in apis)


def _told(
    session: Session, removal: Removal, now: Sequence[Api], hint: Hint, choice: Sequence[str], seen: Seen
) -> Iterator[Rule]:
    name, old = removal.name, removal.keyword
    given = (each.value for call in seen.calls for each in call.keywords if each.arg == old)
    # `fillna(method="ffill")` became `ffill()`.
    methods = {code.rpartition(".")[2] for code in choice} if removal.is_member else set()
    for option in sorted(methods.intersection(getattr(each, "value", None) for each in given)):
        if interfaces.members(session, removal.upgrade.new, option, removal.owner):
            yield Rule(f"{name}(*rest, {old}={option!r})", f"self.{option}(*rest)", caveat=_BY_MESSAGE, likely=True)
    fitting = {
        keyword: code for keyword, _, code in (each.partition("=") for each in choice) if _all_take(now, keyword)
    }
    doubt = "the library names more than one replacement" if len(choice) > 1 else ""
    for keyword in get_close_matches(old, fitting, 2) if doubt else fitting:
        code = re.sub(r"\.\.\.|<\w+>", VALUE, fitting[keyword]) or VALUE
        template, unknown = recommended.with_full_names(session, removal.owner or name, hint, code, {VALUE, old})
        template = re.sub(rf"\b{old}\b(?!=)", VALUE, template)
        # A fixed value is the advice for one value of the old argument.
        pattern = f"{name}({old}={VALUE if VALUE in template else True})"
        if template and not unknown:
            yield Rule(pattern, f"{name}({keyword}={template})", caveat=doubt or _BY_MESSAGE, likely=not doubt)


def _effect(old: Api, keyword: str) -> str | None:
    """The parameter whose value it became, or empty if it did nothing. None if it did more."""
    node = old.definition.node if old.definition else None
    if not (old.definition and isinstance(node, Function) and old.signature and keyword in old.signature.names):
        return None
    scopes, effects = scopes_of(old.definition.source), set()
    for read in scopes.reads(node, keyword):
        match scopes.statement_of(read):
            case ast.Assign([ast.Name(other)], ast.Name()) if other in old.signature.names:
                effects.add(other)
            case ast.If(body=body, orelse=[]) if all(_only_passes_on(each, keyword) for each in body):
                pass
            case statement if not notices.is_warning(statement):
                return None
    looks_at_all = any(identifier(getattr(each, "func", None)) == "locals" for each in ast.walk(node))
    if looks_at_all or len(effects) > 1 or not notices.about_keyword(old, keyword):
        return None
    return "".join(effects)


def _only_passes_on(statement: ast.stmt, keyword: str) -> bool:
    return notices.is_warning(statement) or (
        isinstance(statement, ast.Assign) and identifier(statement.value) == keyword
    )


def _by_name(removal: Removal, old: Sequence[Api], now: Sequence[Api], calls: Sequence[ast.Call]) -> Iterator[Rule]:
    """Arguments that must now be named get the names that their positions had."""
    for count in sorted({len(call.args) for call in calls}, reverse=True):
        call = ast.Call(ast.Name("f"), [ast.Name(f"a{at}") for at in range(count)], [])
        before = {
            api.signature.positional[:count] for api in old if api.signature and not bind(api.signature, call).surplus
        }
        after = {api.signature.positional for api in now if api.signature}
        if len(before) == len(after) == 1 and len(names := before.pop()) == count:
            kept = after.pop()
            if names[: len(kept)] == kept and all(_all_take(now, name) for name in names[len(kept) :]):
                arguments = [*kept, *(f"{name}={name}" for name in names[len(kept) :])]
                pattern, template = (f"{removal.name}({', '.join(each)}, *rest)" for each in (names, arguments))
                reason = f"In {old[0].release} these positions had those names."
                yield Rule(pattern, template, basis=Basis.SAME_DEFINITION, reason=reason)
