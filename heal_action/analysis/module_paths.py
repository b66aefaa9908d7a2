"""Which file an import means.

A module is known by its stem: its path without `.py` or `/__init__.py`, such as `src/shop/cart`.
"""

import posixpath
import sys
from collections.abc import Iterable
from functools import cached_property

from heal_action.core.memo import memoize
from heal_action.project.project import is_test

_USUAL_ROOTS = ("src", "lib")
_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


def stem_of(path: str) -> str:
    folder, name = posixpath.split(path)
    name = name.partition(".")[0]
    return folder if name == "__init__" else child(folder, name)


def child(stem: str, *names: str) -> str:
    return "/".join(filter(None, (stem, *names)))


def parent(stem: str) -> str:
    return stem.rpartition("/")[0]


def leaf(stem: str) -> str:
    return stem.rpartition("/")[2]


def folders_above(path: str) -> list[str]:
    """Nearest first, down to the root, which is empty."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in reversed(range(len(parts)))]


def relative_name(importer: str, stem: str) -> str:
    for level, folder in enumerate(folders_above(importer), 1):
        if stem == folder or stem.startswith(f"{folder}/") or not folder:
            return "." * level + stem[len(folder) :].strip("/").replace("/", ".")
    raise AssertionError("the root is above everything")


class Layout:
    """The modules and packages that a list of files makes up."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = frozenset(files)

    @cached_property
    def _folders(self) -> set[str]:
        return {above for folder in set(map(parent, self._files)) for above in folders_above(f"{folder}/")}

    @cached_property
    def stems(self) -> list[str]:
        return sorted(set(map(stem_of, self._files)))

    @cached_property
    def _top_packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for folder in self._folders:
            if self.is_package(folder) and not self.is_package(parent(folder)) and not is_test(f"{folder}/"):
                found.setdefault(leaf(folder), []).append(folder)
        return found

    @cached_property
    def top_names(self) -> set[str]:
        roots = ("", *_USUAL_ROOTS)
        return {*self._top_packages, *(leaf(stem) for stem in (*self.stems, *self._folders) if parent(stem) in roots)}

    def file(self, stem: str) -> str | None:
        return next((path for ending in _ENDINGS if (path := (stem + ending).lstrip("/")) in self._files), None)

    def has_stub(self, path: str) -> bool:
        return f"{path}i" in self._files

    def is_package(self, stem: str) -> bool:
        return child(stem, "__init__.py") in self._files

    def exists(self, stem: str) -> bool:
        return self.file(stem) is not None or stem in self._folders

    def first_missing(self, stem: str) -> str:
        """The outermost part of a module's path that does not exist."""
        return next((folder for folder in reversed(folders_above(stem)[:-1]) if not self.exists(folder)), stem)

    def children(self, stem: str) -> set[str]:
        return {leaf(path) for path in (*self.stems, *self._folders) if path and parent(path) == stem}

    @memoize
    def locate(self, importer: str, module: str) -> str | None:
        """The stem that an import asks for, which need not exist; None if it is not the project's."""
        parts = module.lstrip(".").split(".")
        above = folders_above(importer)
        if level := len(module) - len(module.lstrip(".")):
            return child(above[level - 1], *parts) if level <= len(above) else None
        if parts[0] in sys.stdlib_module_names:
            return None
        top = self._top(importer, above, parts[0])
        # In the namespace package `shop`, `shop.cart` is not a part of the plain module `shop/shop.py`.
        if top and parts[1:] and top not in self._folders and leaf(parent(top)) == parts[0]:
            top = parent(top)
        if not (top and self.file(top)) and (portion := self._in_namespace(parts)):
            return portion
        return top and child(top, *parts[1:])

    def _in_namespace(self, parts: list[str]) -> str | None:
        """The members of a monorepo often share a namespace package, each from a folder of its own."""
        for length in range(2, len(parts) + 1):
            ending = f"/{child(*parts[:length])}"
            found = [path for path in self._top_packages.get(parts[length - 1], ()) if f"/{path}".endswith(ending)]
            if len(found) == 1:
                return child(found[0], *parts[length:])
        return None

    def _top(self, importer: str, above: list[str], name: str) -> str | None:
        roots = [*(folder for folder in above if not folder or not self.is_package(folder)), *_USUAL_ROOTS]
        for root in roots:
            if self.file(child(root, name)) and f"{child(root, name)}.py" != importer:
                return child(root, name)
        if len(packages := self._top_packages.get(name, [])) == 1:
            return packages[0]
        return next((stem for root in ("", *_USUAL_ROOTS) if (stem := child(root, name)) in self._folders), None)

    def name(self, importer: str, stem: str) -> str | None:
        """The absolute name under which a file can import a module."""
        parts = stem.split("/")
        # Directly under `src`, a folder is a package even without an `__init__.py`.
        starts = [1] if parts[0] == "src" and parts[1:] else []
        for start in (*starts, *reversed(range(len(parts)))):
            dotted = ".".join(parts[start:])
            is_inside_a_package = any(map(self.is_package, folders_above("/".join(parts[: start + 1]))[:-1]))
            if not is_inside_a_package and self.locate(importer, dotted) == stem:
                return dotted if all(part.isidentifier() for part in parts[start:]) else None
        return None

    def top_package(self, path: str) -> str | None:
        """The outermost package that holds a file."""
        return next((folder for folder in reversed(folders_above(path)) if self.is_package(folder)), None)
