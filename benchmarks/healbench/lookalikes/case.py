"""A look-alike, the package that it is made in, and the judge of what a tool did with it."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TypeVar

from healbench import cases
from healbench.judge import touched
from healbench.projects import Overlay, Project, git
from healbench.slips import Edit, Function, Module

T = TypeVar("T")


@dataclass(frozen=True)
class LookAlike:
    base: Overlay
    change: Overlay
    fixes: tuple[Overlay, ...] = ()
    """What the author meant, in each fair wording. With none, every edit is wrong."""


@dataclass(frozen=True)
class Package:
    project: Project

    @cached_property
    def modules(self) -> list[Module]:
        return [module for module in cases.modules(self.project) if cases.parses(module.source.decode("latin-1"))]

    @cached_property
    def sources(self) -> list[Module]:
        folder = self.project.package + "/"
        return [m for m in self.modules if m.path.startswith(folder) and not re.search("test|__main__", m.path)]

    @cached_property
    def words(self) -> Counter[str]:
        return Counter(word for module in self.modules for word in re.findall(r"\w+", module.edited()))

    def path(self, name: str) -> str:
        return f"{self.project.package}/{name}"

    def dotted(self, path: str) -> str:
        return path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def top_level(self, kind: type[T], rng: Random) -> list[tuple[Module, T]]:
        return shuffled([(m, node) for m in self.sources for node in m.tree.body if isinstance(node, kind)], rng)

    def functions(self, rng: Random) -> list[tuple[Module, Function]]:
        """Methods too, but none that Python calls by itself."""
        found = [(m, f) for m in self.sources for f in m.functions if not f.name.startswith("__")]
        return shuffled(found, rng)

    def user(self, module: Module, name: str, use: str, rng: Random) -> Overlay:
        """One more module, so that `name` surely has a use outside its own file. `{}` in `use` stands for it."""
        home = self.dotted(module.path)
        head, reference = rng.choice([(f"from {home} import {name}", name), (f"import {home}", f"{home}.{name}")])
        return {self.path("usage.py"): f"{head}\n\n\ndef use(*values):\n    return {use.format(reference)}\n"}


def shuffled(items: list[T], rng: Random) -> list[T]:
    return rng.sample(items, len(items))


def owner(module: Module, function: Function) -> ast.ClassDef | None:
    return next((n for n in module.tree.body if isinstance(n, ast.ClassDef) and function in n.body), None)


def named(module: Module, node: Function | ast.ClassDef, name: str) -> Edit:
    """Gives a definition another name, and updates no use."""
    start = module.start(node) + module.text(node).index(f" {node.name}") + 1
    return Edit(start, start + len(node.name), name)


def appended(module: Module, text: str) -> Edit:
    return Edit(len(module.source), len(module.source), f"\n\n{text}\n")


def statements(text: str) -> Counter[str]:
    """The lines of a module without regard to layout, and a line for each imported name."""
    with warnings.catch_warnings(action="ignore"):
        try:
            text = ast.unparse(ast.parse(text))
        except SyntaxError:
            return Counter(text.splitlines())
    found: Counter[str] = Counter()
    for line in text.splitlines():
        head, keyword, names = line.partition("import ")
        is_import = re.fullmatch(r" *(from \S+ )?", head) and keyword
        found.update([f"{head}import {name}" for name in names.split(", ")] if is_import else [line])
    return found


def wrong_files(case: LookAlike, root: Path) -> Iterator[str]:
    """The edited files that are not the author's fix, nor a part of it."""
    committed = set(git(root, "ls-files").splitlines())
    for path in sorted(touched(root)):
        if not path.endswith(".py"):
            continue
        if path not in committed or not (root / path).exists():
            yield path
            continue
        before, after = git(root, "show", f"HEAD:{path}"), (root / path).read_text()
        if not any(_is_part_of(before, after, text) for fix in case.fixes if (text := fix.get(path))):
            yield path


def _is_part_of(before: str, after: str, wanted: str) -> bool:
    old, new, right = map(statements, (before, after, wanted))
    if not cases.parses(before):
        return new == right
    return new - old <= right - old and old - new <= old - right
