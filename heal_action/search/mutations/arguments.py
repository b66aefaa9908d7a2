"""Argument order, `*` and `**`, and an argument that was left out. None is dropped, and no value is made up."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from heal_action.core.records import Edit
from heal_action.search.mutant import Mutant, quoted
from heal_action.search.mutations.operators import swapped
from heal_action.search.mutations.other_call_sites import files_with
from heal_action.search.mutations.site import Site
from heal_action.search.outline import Function, Outline, last_name

MAX_SWAPPED = 6
_MISSING = re.compile(r"(?<![\w.<>])([\w.<>]+)\(\) missing \d required [\w-]+ arguments?: (.*)")


def order(site: Site) -> Iterator[Mutant]:
    for node in (node for node in site.nodes if isinstance(node, ast.Call | ast.Tuple)):
        members = (
            node.elts if isinstance(node, ast.Tuple) else [*node.args, *(keyword.value for keyword in node.keywords)]
        )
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
        used = {last_name(node) for node in ast.walk(call)}
        for name, prefix in packed.items():
            if name not in used:
                yield site.within(call, 3.0, _appended(site.file, call, prefix + name))


def _given(call: ast.Call) -> list[ast.expr | ast.keyword]:
    return [*call.args, *call.keywords]


def _appended(file: Outline, call: ast.Call, argument: str) -> Edit:
    source = file.source
    last = max(_given(call), key=source.end, default=None)
    if last is None:
        return source.insert(source.end(call) - 1, argument)
    if source.end(last) == source.end(call):  # A lone generator shares the call's brackets.
        return source.replace(last, f"({source.segment(last)}, {argument})")
    closing = re.match(r"[\s)]*\)(?=\s*,?\s*\)$)", source.text[source.end(last) : source.end(call)])
    return source.insert(source.end(last) + (closing.end() if closing else 0), f", {argument}")


class _Callee(NamedTuple):
    name: str
    positional: list[str]
    """Without `self`."""
    named: list[str]
    calls: list[tuple[Outline, ast.Call]]

    def argument(self, call: ast.Call, parameter: str) -> ast.expr | None:
        by_position = dict(zip(self.positional, call.args, strict=False))
        return by_position.get(parameter) or next(
            (keyword.value for keyword in call.keywords if keyword.arg == parameter), None
        )

    def lacks(self, call: ast.Call, parameter: str) -> bool:
        unpacks = any(isinstance(given, ast.Starred) for given in call.args) or any(not k.arg for k in call.keywords)
        return not unpacks and not self.argument(call, parameter)

    def passing(self, file: Outline, call: ast.Call, values: dict[str, str]) -> list[Edit]:
        """By position where that is possible, and else by name."""
        source, given, edits = file.source, list(call.args), []
        waiting: list[str] = []
        named = dict(values)
        for parameter in self.positional:
            if parameter in values and (given or not call.keywords):
                waiting.append(named.pop(parameter))
            elif given:
                start = source.start(given.pop(0))
                edits += [source.insert(start, ", ".join([*waiting, ""]))] * bool(waiting)
                waiting = []
            else:
                break
        waiting += [f"{parameter}={value}" for parameter, value in named.items()]
        return [*edits, _appended(file, call, ", ".join(waiting))] if waiting else edits


def _callee(site: Site, name: str, files: list[Outline]) -> _Callee:
    calls = [(file, call) for file in files for call in file.calls if last_name(call.func) == name]
    definition = next((file.definitions[name] for file in files if name in file.definitions), None)
    if isinstance(definition, ast.ClassDef):
        fields = [last_name(field.target) for field in definition.body if isinstance(field, ast.AnnAssign)]
        definition = next((f for f in definition.body if isinstance(f, Function) and f.name == "__init__"), None)
        if not definition:
            return _Callee(name, fields, fields, calls)
    if not definition:
        named = dict.fromkeys(keyword.arg for _, call in calls for keyword in call.keywords if keyword.arg)
        return _Callee(name, [], list(named), calls)
    arguments = definition.args
    positional = [
        parameter.arg for parameter in (*arguments.posonlyargs, *arguments.args) if parameter.arg not in ("self", "cls")
    ]
    return _Callee(name, positional, [*positional, *(parameter.arg for parameter in arguments.kwonlyargs)], calls)


def _values(site: Site, callee: _Callee, parameter: str) -> dict[str, tuple[float, str]]:
    """What could be passed here, with its cost and its evidence. A constant would be a decision, so is never one."""
    found: dict[str, tuple[float, str]] = {}
    for owner, value in site.values.items():
        if parameter in value.attributes and value.module != "builtins":
            found[f"{owner}.{parameter}"] = 1.0, f"`{owner}` has a `{parameter}`"
    if "self" in site.variables:
        for member in sorted(site.file.attributes.get("self", set()) & {parameter, f"_{parameter}"}):
            found[f"self.{member}"] = 0.6, f"the object has a `{member}`"
    for file, call in callee.calls:
        if given := callee.argument(call, parameter):
            local = set(file.reads(given)) & file.scope(call)
            if local and local <= set(site.variables):
                found[file.source.segment(given)] = 0.0, f"{file.source.path}:{call.lineno} passes the same"
    if parameter in site.variables:
        found[parameter] = 0.0, f"`{parameter}` is in scope"
    return found


def required(site: Site) -> Iterator[Mutant]:
    """They are passed by every caller that lacks them and can, since tests seldom reach them all."""
    for function, listed in {found.groups() for error in site.errors if (found := _MISSING.match(error.message))}:
        called = [last_name(call.func) for call in site.find(ast.Call)]
        names = [name for name in called if name in function.split(".")] or called * function.endswith("__init__")
        for callee in (_callee(site, name, files_with(site, name)) for name in dict.fromkeys(names)):
            reported = re.findall(r"'(\w+)'", listed)
            # Python names the last parameters, though it may be an earlier one that is new.
            others = combinations(callee.positional[:MAX_SWAPPED], len(reported))
            for missing in dict.fromkeys([tuple(reported), *others]):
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
        call: callee.passing(file, call, values)
        for file, call in callee.calls
        if callee.lacks(call, last) and needed <= file.scope(call)
        if set(values.values()).isdisjoint(map(file.source.segment, call.args))
    }
    summary = f"Pass {' and '.join(map(quoted, values.values()))} to `{callee.name}`"
    if len(edits) > 1:
        everywhere = [edit for group in edits.values() for edit in group]
        yield site.mutant(f"{summary} in {len(edits)} calls", cost - 0.5, *everywhere, kind="oversight", why=why)
    if here := [edit for call, group in edits.items() if call in site.nodes for edit in group]:
        yield site.mutant(summary, cost, *here, kind="oversight", why=why)


def optional(site: Site) -> Iterator[Mutant]:
    """One that has a default, so that leaving it out raises nothing."""
    unread = [name for name in site.variables if site.function and not site.file.reads(site.function)[name]]
    for call in site.find(ast.Call):
        callee = _callee(site, last_name(call.func), [site.file])
        for parameter in callee.named:
            if callee.lacks(call, parameter):
                for value, (cost, why) in _values(site, callee, parameter).items():
                    edit = _appended(site.file, call, f"{parameter}={value}")
                    yield site.mutant(f"Pass {quoted(value)} to `{callee.name}`", cost + 2.0, edit, why=why)
        # The definition may be in another file, or in a library.
        for name in unread:
            if name not in ("self", "cls", "_") and name not in callee.named:
                for argument in (f"{name}={name}", name):
                    yield site.within(call, 3.2, _appended(site.file, call, argument))


OPERATORS = (order, stars, required, optional)
