"""Argument order, `*` and `**`, and an argument that was left out. Only a repeated `self` is dropped."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from heal_action.analysis.call_binding import Signature, bind
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, identifier, parameters
from heal_action.core.kinds import CALL_KINDS, Kind
from heal_action.core.records import Edit
from heal_action.project.source import Source
from heal_action.search.lookups import definitions, names_read, used_attributes
from heal_action.search.mutant import Mutant, quoted
from heal_action.search.mutations.operators import swapped
from heal_action.search.mutations.other_call_sites import files_with
from heal_action.search.mutations.site import Site

MAX_SWAPPED = 6


def order(site: Site) -> Iterator[Mutant]:
    for node in (node for node in site.nodes if isinstance(node, ast.Call | ast.Tuple)):
        members = node.elts if isinstance(node, ast.Tuple) else [*node.args, *(named.value for named in node.keywords)]
        for (at, first), (to, second) in combinations(enumerate(members[:MAX_SWAPPED]), 2):
            if site.text(first) != site.text(second):
                alike = isinstance(first, ast.Name) and isinstance(second, ast.Name)
                cost = (1.2 if alike else 1.8) + 0.4 * (to - at - 1) + 0.4 * isinstance(node, ast.Tuple)
                yield site.within(node, cost, *swapped(site, first, second))


def stars(site: Site) -> Iterator[Mutant]:
    signatures = [function.args for function in site.functions]
    packed = {signature.vararg.arg: "*" for signature in signatures if signature.vararg}
    packed |= {signature.kwarg.arg: "**" for signature in signatures if signature.kwarg}
    cost = 2.2 if any(failure.exception == "TypeError" for failure in site.failures) else 3.4
    for call in site.find(ast.Call):
        for argument in (given for given in _given(call) if not getattr(given, "arg", None)):
            value = argument.value if isinstance(argument, ast.Starred | ast.keyword) else argument
            if isinstance(value, ast.Constant):
                continue
            for prefix in ("", "*", "**"):
                if (text := prefix + site.text(value)) != site.text(argument):
                    fits = packed.get(site.text(value)) == prefix
                    edit = site.source.replace(argument, text)
                    yield site.within(call, 0.8 if fits else cost, edit, kind="oversight" if fits else "variation")
        used = {identifier(node) for node in ast.walk(call)}
        for name, prefix in packed.items():
            if name not in used:
                yield site.within(call, 3.0, _appended(site.source, call, prefix + name))


def _given(call: ast.Call) -> list[ast.expr | ast.keyword]:
    return [*call.args, *call.keywords]


def _appended(source: Source, call: ast.Call, argument: str) -> Edit:
    last = max(_given(call), key=source.end, default=None)
    if last is None:
        return source.insert(source.end(call) - 1, argument)
    if source.end(last) == source.end(call):  # A lone generator shares the call's brackets.
        return source.replace(last, f"({source.segment(last)}, {argument})")
    closing = re.match(r"[\s)]*\)(?=\s*,?\s*\)$)", source.text[source.end(last) : source.end(call)])
    return source.insert(source.end(last) + (closing.end() if closing else 0), f", {argument}")


class _Callee(NamedTuple):
    name: str
    signature: Signature
    calls: list[tuple[Source, ast.Call]]

    def lacks(self, call: ast.Call, parameter: str) -> bool:
        bound = bind(self.signature, call)
        return not bound.unpacks and parameter not in bound.arguments

    def passing(self, source: Source, call: ast.Call, values: dict[str, str]) -> list[Edit]:
        """Edits that add the values to a call: by position where that is possible, and else by name."""
        given, edits = list(call.args), []
        waiting: list[str] = []
        named = dict(values)
        for parameter in self.signature.positional:
            if parameter in values and (given or not call.keywords):
                waiting.append(named.pop(parameter))
            elif given:
                start = source.start(given.pop(0))
                edits += [source.insert(start, ", ".join([*waiting, ""]))] * bool(waiting)
                waiting = []
            else:
                break
        waiting += [f"{parameter}={value}" for parameter, value in named.items()]
        return [*edits, _appended(source, call, ", ".join(waiting))] if waiting else edits


def _callee(name: str, sources: list[Source]) -> _Callee:
    every_call = ((source, call) for source in sources for call in scopes_of(source).all(ast.Call))
    calls = [(source, call) for source, call in every_call if identifier(call.func) == name]
    definition = next(filter(None, (definitions(source).get(name) for source in sources)), None)
    if isinstance(definition, ast.ClassDef):
        fields = tuple(identifier(field.target) for field in definition.body if isinstance(field, ast.AnnAssign))
        definition = next((f for f in definition.body if isinstance(f, Function) and f.name == "__init__"), None)
        if not definition:
            return _Callee(name, Signature(fields), calls)
    if not definition:
        named = dict.fromkeys(keyword.arg for _, call in calls for keyword in call.keywords if keyword.arg)
        return _Callee(name, Signature(keyword_only=tuple(named)), calls)
    is_method = any(first.arg in ("self", "cls") for first in parameters(definition)[:1])
    return _Callee(name, Signature.of_function(definition, is_method), calls)


def _values(site: Site, callee: _Callee, parameter: str) -> dict[str, tuple[float, str]]:
    """What could be passed here, with its cost and its evidence. A constant would be a decision, so is never one."""
    found: dict[str, tuple[float, str]] = {}
    for owner, value in site.values.items():
        if parameter in value.attributes and value.module != "builtins":
            found[f"{owner}.{parameter}"] = 1.0, f"`{owner}` has a `{parameter}`"
    if "self" in site.variables:
        for member in sorted(used_attributes(site.source, "self") & {parameter, f"_{parameter}"}):
            found[f"self.{member}"] = 0.6, f"the object has a `{member}`"
    for source, call in callee.calls:
        if given := bind(callee.signature, call).arguments.get(parameter):
            local = set(names_read(given)) & scopes_of(source).local_names(call)
            if local and local <= set(site.variables):
                found[source.segment(given)] = 0.0, f"{source.path}:{call.lineno} passes the same value"
    if parameter in site.variables:
        found[parameter] = 0.0, f"`{parameter}` is in scope"
    return found


def required(site: Site) -> Iterator[Mutant]:
    """Passes missing arguments in every call that lacks them and can, since tests seldom reach them all."""
    for function, reported in {(facts.function, facts.parameters) for facts in site.raised(Kind.MISSING_ARGUMENT)}:
        called = [identifier(call.func) for call in site.find(ast.Call)]
        names = [name for name in called if name in function.split(".")] or called * function.endswith("__init__")
        for callee in (_callee(name, files_with(site, name)) for name in dict.fromkeys(names)):
            # Python names the last parameters, though it may be an earlier one that is new.
            others = combinations(callee.signature.positional[:MAX_SWAPPED], len(reported))
            for missing in dict.fromkeys([reported, *others]):
                choices = [_values(site, callee, parameter).items() for parameter in missing]
                for chosen in islice(product(*choices), MAX_SWAPPED):
                    yield from _passing(site, callee, reported[-1], dict(zip(missing, chosen, strict=True)))


def _passing(
    site: Site, callee: _Callee, last: str, chosen: dict[str, tuple[str, tuple[float, str]]]
) -> Iterator[Mutant]:
    values = {parameter: value for parameter, (value, _) in chosen.items()}
    cost, why = max(evidence for _, evidence in chosen.values())
    needed = set(re.findall(r"(?<![.\w])\w+", " ".join(values.values()))) & set(site.variables)
    edits = {
        call: callee.passing(source, call, values)
        for source, call in callee.calls
        if callee.lacks(call, last) and needed <= scopes_of(source).local_names(call)
        if set(values.values()).isdisjoint(map(source.segment, call.args))
    }
    summary = f"Pass {' and '.join(map(quoted, values.values()))} to `{callee.name}`"
    if len(edits) > 1:
        everywhere = [edit for group in edits.values() for edit in group]
        yield site.mutant(f"{summary} in {len(edits)} calls", cost - 0.5, *everywhere, kind="oversight", why=why)
    if here := [edit for call, group in edits.items() if call in site.nodes for edit in group]:
        yield site.mutant(summary, cost, *here, kind="oversight", why=why)


def optional(site: Site) -> Iterator[Mutant]:
    """An argument that has a default, so that leaving it out raises nothing."""
    unread = [name for name in site.variables if site.function and not names_read(site.function)[name]]
    for call in site.find(ast.Call):
        callee = _callee(identifier(call.func), [site.source])
        for parameter in callee.signature.keywords:
            if callee.lacks(call, parameter):
                for value, (cost, why) in _values(site, callee, parameter).items():
                    edit = _appended(site.source, call, f"{parameter}={value}")
                    yield site.mutant(f"Pass {quoted(value)} to `{callee.name}`", cost + 2.0, edit, why=why)
        # The definition may be in another file, or in a library.
        for name in unread:
            if name not in ("self", "cls", "_") and name not in callee.signature.names:
                for argument in (f"{name}={name}", name):
                    yield site.within(call, 3.2, _appended(site.source, call, argument))


def receiver_passed_again(site: Site) -> Iterator[Mutant]:
    for call in site.find(ast.Call) if site.raised(*CALL_KINDS) else ():
        match call:
            case ast.Call(ast.Attribute(owner), [ast.Name("self"), *rest]) if site.text(owner) in ("self", "super()"):
                arguments = ", ".join([*map(site.text, rest), *map(site.text, call.keywords)])
                yield site.replace(call, f"{site.text(call.func)}({arguments})", 0.3, kind="oversight")


OPERATORS = (order, stars, required, optional, receiver_passed_again)
