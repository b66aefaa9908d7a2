"""Something else takes the place of a definition. Its users were not updated, and must not follow."""

import ast
from collections.abc import Iterator
from random import Random

from healbench import slips
from healbench.cases import NOUNS, VERBS, parses
from healbench.lookalikes.case import LookAlike, Package, appended, named, owner, shuffled
from healbench.projects import Overlay
from healbench.slips import Edit, Function, Module, body_nodes

QUALIFIERS = ("legacy", "admin", "remote", "draft", "backup", "staging", "public")


def other_name(old: str, rng: Random) -> str:
    """An unrelated name, or one that keeps a part of the old one. It is written in the same case."""
    qualifier, noun = rng.choice(QUALIFIERS), rng.choice(NOUNS)
    lead, stem = old[: len(old) - len(old.lstrip("_"))], old.lstrip("_")
    if stem[0].isupper() and not stem.isupper():
        return lead + rng.choice([qualifier.title() + stem, qualifier.title() + noun.title()])
    name = rng.choice([f"{rng.choice(VERBS)}_{noun}", f"{qualifier}_{stem}", f"{stem}_{qualifier}"])
    return lead + (name.upper() if stem.isupper() else name)


def caller(package: Package, module: Module, function: Function, arguments: str, rng: Random) -> Overlay:
    if home := owner(module, function):
        return package.user(module, home.name, f"{{}}().{function.name}({arguments})", rng)
    return package.user(module, function.name, f"{{}}({arguments})", rng)


def other_behaviour(module: Module, function: Function, rng: Random) -> list[Edit]:
    """Edits of which each makes the function do something else."""
    edits = list(slips.logic(module, function, rng))
    nodes = list(body_nodes(function))
    raised = {part for node in nodes if isinstance(node, ast.Raise | ast.JoinedStr) for part in ast.walk(node)}
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in raised | prose:
            edits.append(module.replace(node, repr(node.value + rng.choice(QUALIFIERS))))
        elif isinstance(node, ast.Attribute) and node not in raised:
            edits.append(Edit(module.end(node) - len(node.attr), module.end(node), f"{rng.choice(NOUNS)}s"))
    return edits


def _replaced(package: Package, module: Module, function: Function, edit: Edit, rng: Random) -> Iterator[LookAlike]:
    text = module.edited(named(module, function, other_name(function.name, rng)), edit)
    if parses(text) and ast.dump(ast.parse(module.edited(edit))) != ast.dump(module.tree):
        yield LookAlike(caller(package, module, function, "*values", rng), {module.path: text})


def similar_function(package: Package, rng: Random) -> Iterator[LookAlike]:
    for module, function in package.functions(rng):
        if edits := other_behaviour(module, function, rng):
            yield from _replaced(package, module, function, rng.choice(edits), rng)


def other_result(package: Package, rng: Random) -> Iterator[LookAlike]:
    """The new function does the same work, but returns nothing, yields, or is a coroutine."""
    for module, function in package.functions(rng):
        last = function.body[-1]
        if isinstance(last, ast.Return) and last.value and isinstance(function, ast.FunctionDef):
            start, top = module.start(last), module.start(function)
            edits = [Edit(start, start + len("return "), word) for word in ("", "yield ")] + [Edit(top, top, "async ")]
            yield from _replaced(package, module, function, rng.choice(edits), rng)


def other_signature(package: Package, rng: Random) -> Iterator[LookAlike]:
    """The new function has the same body, but its parameters stand in another order, or have another default."""
    for module, function in package.functions(rng):
        parameters = [parameter for parameter in function.args.args if parameter.arg not in ("self", "cls")]
        edits = [module.replace(default, "-7") for default in function.args.defaults]
        if len(parameters) > 1:
            first, second = parameters[:2]
            edits.append(Edit(module.start(first), module.end(second), f"{module.text(second)}, {module.text(first)}"))
        if edits:
            yield from _replaced(package, module, function, rng.choice(edits), rng)


def trivial_definition(package: Package, rng: Random) -> Iterator[LookAlike]:
    """An empty class, or a function that only returns a constant or raises."""
    for module, node in package.top_level(ast.ClassDef, rng):
        for part in shuffled([node, *(part for part in node.body if isinstance(part, Function))], rng):
            body = part.body[bool(ast.get_docstring(part)) :]
            kinds = {type(getattr(statement, "value", statement)) for statement in body}
            if len(body) < 2 and kinds <= {ast.Pass, ast.Raise, ast.Constant} and not part.name.startswith("__"):
                use = "{}()" if part is node else f"{{}}().{part.name}()"
                text = module.edited(named(module, part, other_name(part.name, rng)))
                yield LookAlike(package.user(module, node.name, use, rng), {module.path: text})


def same_value(package: Package, rng: Random) -> Iterator[LookAlike]:
    """Another constant, or another member of a class, that happens to have the same short value."""
    homes = [(m, None, node) for m, node in package.top_level(ast.Assign, rng)]
    homes += [(m, home, node) for m, home in package.top_level(ast.ClassDef, rng) for node in home.body]
    for module, home, node in shuffled(homes, rng):
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            if len(module.text(node.value)) < 20 and target.id.strip("_") and not target.id.startswith("__"):
                name, use = (home.name, f"{{}}.{target.id}") if home else (target.id, "{}")
                text = module.edited(module.replace(target, other_name(target.id, rng)))
                yield LookAlike(package.user(module, name, use, rng), {module.path: text})


def other_parameter(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A parameter gives way to one with the opposite meaning, another unit or another default."""
    for module, function in package.functions(rng):
        optional = list(zip(reversed(function.args.args), reversed(function.args.defaults), strict=False))
        if not optional:
            continue
        parameter, default = rng.choice(optional)
        old = parameter.arg
        uses = [node for node in body_nodes(function) if isinstance(node, ast.Name) and node.id == old]
        new, read, value = rng.choice(
            [
                (f"skip_{old}", "(not {})", None),
                (f"no_{old}", "{}", None),
                (f"{old}_ms", "({} / 1000)", None),
                (other_name(old, rng), "{}", "-7"),
                (other_name(old, rng), "None", None),
            ]
        )
        edits = [module.replace(use, read.format(new) if isinstance(use.ctx, ast.Load) else new) for use in uses]
        edits.append(Edit(module.start(parameter), module.start(parameter) + len(old), new))
        text = module.edited(*edits, *([module.replace(default, value)] if value else []))
        if uses and parses(text):
            yield LookAlike(caller(package, module, function, f"*values, {old}=values[0]", rng), {module.path: text})


def other_module(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A module is deleted, and a new one differs from it in a single value or operator."""
    for module, function in package.functions(rng):
        if "__init__" not in module.path and (edits := other_behaviour(module, function, rng)):
            folder, _, name = module.path.rpartition("/")
            path, text = f"{folder}/{other_name(name.removesuffix('.py'), rng)}.py", module.edited(rng.choice(edits))
            if parses(text) and ast.dump(ast.parse(text)) != ast.dump(module.tree):
                yield LookAlike(caller(package, module, function, "*values", rng), {module.path: None, path: text})


def other_surroundings(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A function leaves its module, and the same text in a new module reads another value."""
    for module, function in package.top_level(ast.FunctionDef, rng):
        name = f"{rng.choice(VERBS)}_{function.name}"
        text = f"SITE = '{{}}'\n\n\ndef {name}(*values):\n    return [SITE, {function.name}(*values), len(values)]"
        base = {module.path: module.edited(appended(module, text.format("staging")))}
        copy = f"from {package.dotted(module.path)} import {function.name}\n\n{text.format('production')}\n"
        change = {module.path: module.edited(appended(module, "SITE = 'staging'")), package.path("live.py"): copy}
        yield LookAlike(base | package.user(module, name, "{}(*values)", rng), change)


KINDS = (
    similar_function,
    other_result,
    other_signature,
    trivial_definition,
    same_value,
    other_parameter,
    other_module,
    other_surroundings,
)
