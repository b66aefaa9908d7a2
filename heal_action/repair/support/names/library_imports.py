"""What the standard library and the installed packages have to offer for an undefined name."""

import ast
import keyword
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache

from heal_action.analysis.imports import Import, origin
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import last_name
from heal_action.analysis.vocabulary import standard_stub
from heal_action.core.records import Confidence
from heal_action.diagnose.context import Context
from heal_action.repair.support.names.evidence import is_being_tested, symbols
from heal_action.repair.support.names.import_offers import Offer, modules_at_hand, weighed
from heal_action.repair.support.names.undefined import Undefined, failure_at
from heal_action.repair.support.names.usual_imports import ALIASES, HABITUAL_HOMES, NEVER, OTHER_HOMES

_STUBS_BEHIND = {"collections.abc": ("_collections_abc",), "os.path": ("posixpath",)}
_DECLARATION = re.compile(r"(?:def |class | as |\"|\n *(?!def |class |async ))(\w+)")
_HIGHER_ORDER = ("map", "filter", "reduce", "partial", "starmap", "accumulate", "filterfalse")


def standard(context: Context, undefined: Undefined) -> Iterator[Offer]:
    name = undefined.name
    whole = [Import(name)] if name in sys.stdlib_module_names and name[0] != "_" else []
    # An underscore keeps an import out of a module's interface.
    whole += [Import(name[1:], None, name)] if name[0] == "_" and name[1:] in sys.stdlib_module_names else []
    whole += [alias for alias in [ALIASES.get(name)] if alias and _is_standard(alias)]
    if found := list(asked(context, undefined, whole, "It is a standard module.")):
        yield from found
        if found[0].confidence is not Confidence.GUESS:
            return
    at_hand = [module for module in modules_at_hand(undefined) if _is_standard(Import(module))]
    is_awaited = any(isinstance(undefined.scopes.parents.get(use.parent), ast.Await) for use in undefined.everywhere)
    # What `typing` repeats of `collections` cannot be called.
    first = ["collections"] if any(usage.call for usage in undefined.usages) else []
    homes = ["asyncio"] if is_awaited else dict.fromkeys([*first, *at_hand, *HABITUAL_HOMES, *OTHER_HOMES])
    members = [Import(home, name) for home in homes if name[0] != "_" and _may_have(home, name)]
    for place, offer in enumerate(asked(context, undefined, members, "The standard library has it there.")):
        if place:
            yield offer._replace(cost=offer.cost + 1 + place, confidence=Confidence.GUESS)
        elif offer.imports[0].module in (*HABITUAL_HOMES, *at_hand) or len(words(name)) > 1:
            is_backed = offer.imports[0].module in at_hand and _is_passed_as_a_function(context, undefined)
            yield offer if offer.cost < 1 or is_backed else offer._replace(confidence=Confidence.GUESS)
        else:  # `parse` or `Event` may as well be something that was never written.
            is_backed = is_being_tested(context, name) and offer.cost < 1
            yield offer._replace(cost=offer.cost + 0.8, confidence=Confidence.LIKELY if is_backed else Confidence.GUESS)


def _may_have(module: str, name: str) -> bool:
    """By its stub, which is much quicker than importing it."""
    stubs = [standard_stub(each) for each in (module.partition(".")[0], *_STUBS_BEHIND.get(module, ()))]
    return not stubs[0] or any(name in stub and name in _declared(stub) for stub in stubs)


@cache
def _declared(stub: str) -> frozenset[str]:
    return frozenset(_DECLARATION.findall(stub))


def _is_passed_as_a_function(context: Context, undefined: Undefined) -> bool:
    """Then a test that reaches it calls it, and would notice a stranger."""
    parent = undefined.here.parent
    takes_one = isinstance(parent, ast.Call) and last_name(parent) in _HIGHER_ORDER
    is_meant = takes_one or getattr(parent, "arg", "") == "key" or keyword.iskeyword(undefined.name.rstrip("_"))
    return is_meant and bool(failure_at(context, undefined))


def aliased(context: Context, undefined: Undefined) -> Iterator[Offer]:
    """A file that has `Sized as SizedABC` or `partial as _partial` dresses its other imports alike."""
    name, scopes = undefined.name, undefined.scopes
    wanted: dict[Import, str] = {}
    for statement in scopes.all(ast.ImportFrom):
        for alias in statement.names:
            before, found, after = (alias.asname or "").partition(alias.name)
            bare = name.removeprefix(before).removesuffix(after)
            if found and not statement.level and bare and bare != name == before + bare + after:
                wanted.setdefault(Import(origin(statement), bare, name), f"`{alias.name} as {alias.asname}`")
    for each, model in wanted.items():
        if symbols(context).locate(undefined.source.path, each.module) is None:
            reason = f"The file imports {model} from the same module."
            yield from asked(context, undefined, [each], reason)


def _is_standard(wanted: Import) -> bool:
    return wanted.module.partition(".")[0] in sys.stdlib_module_names


def installed(context: Context, undefined: Undefined) -> Iterator[Offer]:
    interpreter, name, now = context.session.interpreter, undefined.name, symbols(context)

    def is_installed(each: Import) -> bool:
        is_own = each.module.startswith(".") or now.locate(undefined.source.path, each.module) is not None
        return not is_own and not _is_standard(each) and interpreter.has_module(each.module.partition(".")[0])

    if not interpreter.found:
        return
    # Asking imports a package, so a plain variable is not worth it.
    whole = [Import(name)] if any(usage.attributes for usage in undefined.usages) else []
    whole = list(filter(is_installed, [*whole, *filter(None, [ALIASES.get(name)])]))
    found = list(asked(context, undefined, whole, "It is installed, and that is its usual name.", trusted=True))
    members = [Import(module, name) for module in dict.fromkeys(modules_at_hand(undefined))]
    reason = "It is in a module that this file already imports from."
    yield from found or asked(context, undefined, list(filter(is_installed, members)), reason)


def asked(
    context: Context, undefined: Undefined, imports: Sequence[Import], reason: str, *, trusted: bool = False
) -> Iterator[Offer]:
    """Those that the interpreter finds to suit the uses. A `trusted` import stands where it cannot be asked."""
    imports = [each for each in imports if each.module.partition(".")[0] not in NEVER]
    if not imports:
        return
    is_standard = all(map(_is_standard, imports))
    if not is_standard and trusted:
        yield from (weighed(undefined, (each,), reason, is_module=not each.name) for each in imports)
    if not is_standard and (trusted or context.settings.no_run):
        return
    uses = [(usage.attributes, usage.call and _shape(usage.call)) for usage in undefined.usages]
    by_key = {(each.module if each.name or each.alias else each.bound, each.name): each for each in imports}
    question = {"imports": list(by_key), "uses": uses}
    for module, name, submodules in context.session.interpreter.ask("exporters", question, isolated=is_standard):
        found = by_key[module, name]
        deepest = [each for each in submodules if not any(other.startswith(f"{each}.") for other in submodules)]
        needed = tuple(map(Import, deepest)) if deepest and not (found.name or found.alias) else (found,)
        yield weighed(undefined, needed, reason, is_module=not found.name)


def _shape(call: ast.Call) -> tuple[int | None, list[str]]:
    named = [each.arg for each in call.keywords if each.arg]
    is_unpacked = len(named) < len(call.keywords) or any(isinstance(each, ast.Starred) for each in call.args)
    return None if is_unpacked else len(call.args), named
