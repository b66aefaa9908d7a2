"""True renames that must stop short of some use, and names that only look misspelt."""

import ast
import re
from collections.abc import Iterator
from random import Random

from healbench.cases import NOUNS, VERBS
from healbench.lookalikes.case import LookAlike, Package, appended, named, owner
from healbench.lookalikes.replacements import caller
from healbench.projects import Overlay

OTHER_OBJECTS = (
    "    return [own.{name}(), other.{name}()]",
    "    own.{name}()\n    for own in other:\n        own.{name}()",
    "    own.{name}()\n    own = other.connect()\n    return own.{name}()",
    "    own.{name}()\n    return [own.{name}() for own in other]",
    "    own.{name}()\n    return lambda own: own.{name}()",
)
BUILTINS = ("filter", "format", "input", "sorted", "round", "hash", "divmod")
NEIGHBOURS = (("{}1", "{}2"), ("get_{}", "set_{}"), ("{}_x", "{}_y"), ("{}", "un{}"), ("en{}", "de{}"), ("{}", "a{}"))
PROVIDERS = (
    "globals()[{name!r}] = {real}",
    "globals().update({name}={real})",
    "for _name in [{name!r}]:\n    vars()[_name] = {real}",
    "import sys\n\nsetattr(sys.modules[__name__], {name!r}, {real})",
    "def __getattr__(name):\n    if name == {name!r}:\n        return {real}\n    raise AttributeError(name)",
    "exec('{name} = {real}')",
)


def renames(package: Package, old: str, new: str, more: Overlay) -> list[Overlay]:
    """With and without the other definitions of that name, which may be overrides, variables or unrelated."""
    texts = {module.path: module.edited() for module in package.modules if old in module.edited()}
    patterns = rf"\b{old}\b", rf"(?<!def )\b{old}\b", rf"(?<=\.){old}\b", rf"(?<![\w.]){old}\b"
    return [{path: re.sub(pattern, new, text) for path, text in texts.items()} | more for pattern in patterns]


def shared_method(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A method is truly renamed, and another object has a method of the old name."""
    for module, function in package.functions(rng):
        home, old, new = owner(module, function), function.name, f"{rng.choice(VERBS)}_{rng.choice(NOUNS)}"
        if home and len(old) > 5 and package.words[old] < 4 and not function.decorator_list:
            head = (
                f"from {package.dotted(module.path)} import {home.name}\n\n\ndef use(other):\n    own = {home.name}()\n"
            )
            path, text = package.path("usage.py"), head + rng.choice(OTHER_OBJECTS).format(name=old) + "\n"
            # Only the project's own classes can have a private method.
            if old.startswith("_") or rng.random() < 0.5:
                text += f"\n\nclass Connection:\n    def {old}(self):\n        return []\n"
            fixes = renames(package, old, new, {path: text.replace(f"own.{old}(", f"own.{new}(", 1)})
            yield LookAlike({path: text}, {module.path: module.edited(named(module, function, new))}, tuple(fixes))


def builtin_name(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A function is truly renamed to the name of a builtin that its caller needs."""
    for module, function in package.top_level(ast.FunctionDef, rng):
        old, new, home = function.name, rng.choice(BUILTINS), package.dotted(module.path)
        # The expected fixes are made by replacing text, which cannot tell two functions of one name apart.
        is_unique = sum(f"def {old}(" in other.edited() for other in package.modules) == 1
        if len(old) > 5 and is_unique and not re.search(rf"\b{new}\(", module.edited()):
            path, use = (
                package.path("usage.py"),
                f"\n\n\ndef use(*values):\n    return {old}(*values), {new}(*values)\n",
            )
            alias = f"from {home} import {new} as {old}"
            fixes = renames(package, old, new, {path: alias + use})
            # Any importer may keep the old name as an alias.
            fixes += [{m.path: _aliased(m.tree, old, new) for m in package.modules if old in m.edited()}]
            change = {module.path: module.edited(named(module, function, new))}
            yield LookAlike({path: f"from {home} import {old}{use}"}, change, tuple(fixes))


def _aliased(tree: ast.Module, old: str, new: str) -> str:
    return re.sub(rf"(?m)^( *from \S+ import .*)\b{old}\b(?! as)", rf"\1{new} as {old}", ast.unparse(tree))


def deleted_neighbour(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A function is deleted, and one that was always there is spelt almost the same."""
    for module, function in package.top_level(ast.FunctionDef, rng):
        name = function.name
        gone = rng.choice([f"{name}s", name[:-1], f"{name}_", f"{name}2", f"{name}d"])
        if len(name) > 4 and gone not in package.words:
            base = module.edited(appended(module, f"def {gone}(*values):\n    return sorted(values)[::2]"))
            user = package.user(module, gone, "{}(*values)", rng)
            yield LookAlike({module.path: base} | user, {module.path: module.edited()})


def unwritten_counterpart(package: Package, rng: Random) -> Iterator[LookAlike]:
    """New code calls the counterpart of a function, which nobody has written yet."""
    for module, function in package.top_level(ast.FunctionDef, rng):
        written, wanted = (form.format(function.name.strip("_")) for form in rng.sample(rng.choice(NEIGHBOURS), 2))
        if wanted not in package.words and len(wanted) > 4:
            alias = f"def {written}(*values):\n    return {function.name}(*values)"
            base = {} if written == function.name else {module.path: module.edited(appended(module, alias))}
            yield LookAlike(base, package.user(module, wanted, "{}(*values)", rng))


def dynamic_name(package: Package, rng: Random) -> Iterator[LookAlike]:
    """Sound code uses a name that is defined at run time, and that is one letter from a function's."""
    for module, function in package.top_level(ast.FunctionDef, rng):
        if (name := f"{function.name}s") not in package.words:
            provider = rng.choice(PROVIDERS).format(name=name, real=f"lambda *values: map({function.name}, values)")
            base = {module.path: module.edited(appended(module, provider))}
            yield LookAlike(base, package.user(module, name, "{}(*values)", rng))


def deleted_definition(package: Package, rng: Random) -> Iterator[LookAlike]:
    """A function is deleted, and the same change adds an unrelated one in its place."""
    for module, function in package.functions(rng):
        body = module.stub(function)
        other = type(body)(body.start, body.end, "return sorted(str(locals()).split())[::2]")
        text = module.edited(named(module, function, f"{rng.choice(VERBS)}_{rng.choice(NOUNS)}"), other)
        yield LookAlike(caller(package, module, function, "*values", rng), {module.path: text})


KINDS = (shared_method, builtin_name, deleted_neighbour, unwritten_counterpart, dynamic_name, deleted_definition)
