"""Whether dotted names exist, what is said about those that do not, and where they may have gone."""

from __future__ import annotations

import importlib
import os
import re
import sys
import warnings
from types import ModuleType
from typing import Any

MOST_MODULES_TRIED = 12
MOST_FILES_READ = 3000
_NOT_LIBRARY_CODE = re.compile(r"(^|\.)(tests?|testing_\w+|conftest|setup|__main__|_?vendor\w*|examples?)(\.|$)")


def answer(question: dict[str, list[str]]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    return {
        "look": {name: _look(name)[:3] for name in question.get("look", ())},
        "search": {name: _search(name) for name in question.get("search", ())},
    }


def _look(name: str) -> tuple[str, str, str, object]:
    """The longest part that is a module, the first part that is missing, the error, and the object."""
    thing: object = None
    module = done = ""
    for part in name.split("."):
        owner, done = done, f"{done}.{part}".lstrip(".")
        try:
            thing = _step(thing, owner, part)
        except (ImportError, AttributeError) as error:
            # A module that fails on an import of its own is broken, not gone.
            is_broken = isinstance(error, ImportError) and not f"{done}.".startswith(f"{error.name or done}.")
            return module, "" if is_broken else done, str(error)[:2000], None
        except BaseException:  # Importing runs other people's code; nothing is known then.
            return module, "", "", None
        if module == owner and isinstance(thing, ModuleType) and done in sys.modules:
            module = done
    return module, "", "", thing


def _step(thing: object, owner: str, part: str) -> object:
    if not owner:
        return importlib.import_module(part)
    try:
        return getattr(thing, part)
    except (ImportError, AttributeError) as error:
        if not hasattr(thing, "__path__"):
            raise
        try:
            return importlib.import_module(f"{owner}.{part}")
        except ModuleNotFoundError as missing:
            raise (error if missing.name == f"{owner}.{part}" else missing) from None


def _search(name: str) -> list[str]:
    """The best public name of each distinct thing in the package that is called the same."""
    top, last = name.partition(".")[0], name.rpartition(".")[2]
    package = _look(top)[3]
    things: list[object] = []
    for module in _defining(top, list(getattr(package, "__path__", ())), last)[:MOST_MODULES_TRIED]:
        thing = _look(f"{module}.{last}")[3]
        if thing is not None and not isinstance(thing, ModuleType) and not any(thing is each for each in things):
            things.append(thing)
    return [home for home in (_public_name(thing, top, last) for thing in things) if home]


def _defining(top: str, folders: list[str], name: str) -> list[str]:
    definition = re.compile(rf"^(?:(?:class|def) {name}\b|{name} *[:=]|from \S+ import .*\b{name}\b)".encode(), re.M)
    files = [
        (root, os.path.join(folder, file))
        for root in folders
        for folder, _, names in os.walk(root)
        for file in names
        if file.endswith(".py")
    ]
    found = []
    for root, path in files[:MOST_FILES_READ]:
        module = f"{top}.{os.path.relpath(path, root)[:-3].replace(os.sep, '.')}".removesuffix(".__init__")
        if not _NOT_LIBRARY_CODE.search(module):
            with open(path, "rb") as file:
                if definition.search(file.read()):
                    found.append(module)
    return sorted(found, key=lambda module: (module.count("."), module))


def _public_name(thing: object, top: str, name: str) -> str:
    origin = str(getattr(thing, "__module__", "") or top)
    holders = [
        module
        for module, contents in list(sys.modules.items())
        if module.partition(".")[0] in (top, origin.partition(".")[0]) and "._" not in f".{module}"
        if getattr(contents, "__dict__", {}).get(name) is thing
        # A module that merely imports it for its own use is no home.
        if origin == top or f"{origin}.".startswith(f"{module}.") or name in vars(contents).get("__all__", ())
    ]
    return f"{min(holders, key=lambda module: (module.count('.'), module))}.{name}" if holders else ""
