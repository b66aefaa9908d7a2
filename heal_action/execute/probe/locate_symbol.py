"""Whether dotted names exist, the error for those that do not, and where they may have moved."""

from __future__ import annotations

import importlib
import os
import re
import sys
import warnings
from types import ModuleType
from typing import Any

MAX_MODULES_TRIED = 12
MAX_FILES_READ = 3000
_NOT_LIBRARY_CODE = re.compile(r"(^|\.)(tests?|testing_\w+|conftest|setup|__main__|_?vendor\w*|examples?)(\.|$)")


def answer(question: dict[str, list[str]]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    return {
        "lookup": {name: look_up(name)[:3] for name in question.get("lookup", ())},
        "search": {name: _search(name) for name in question.get("search", ())},
    }


def look_up(name: str) -> tuple[str, str, str, object]:
    """The longest part that is a module, the first part that is missing, the error, and the object."""
    value: object = None
    module = dotted = ""
    for part in name.split("."):
        owner, dotted = dotted, f"{dotted}.{part}".lstrip(".")
        try:
            value = _get_member(value, owner, part)
        except (ImportError, AttributeError) as error:
            # A module that fails on an import of its own is broken, not gone.
            is_broken = isinstance(error, ImportError) and not f"{dotted}.".startswith(f"{error.name or dotted}.")
            return module, "" if is_broken else dotted, str(error)[:2000], None
        except BaseException:  # Importing runs other people's code; nothing is known then.
            return module, "", "", None
        # `isinstance` would wake a lazy object.
        if module == owner and issubclass(type(value), ModuleType) and dotted in sys.modules:
            module = dotted
    return module, "", "", value


def _get_member(value: object, owner: str, part: str) -> object:
    if not owner:
        return importlib.import_module(part)
    try:
        return getattr(value, part)
    except (ImportError, AttributeError) as error:
        if not hasattr(value, "__path__"):
            raise
        try:
            return importlib.import_module(f"{owner}.{part}")
        except ModuleNotFoundError as missing:
            raise (error if missing.name == f"{owner}.{part}" else missing) from None


def _search(name: str) -> list[str]:
    """The best public name of each distinct object in the package that has the same last name."""
    top, last = name.partition(".")[0], name.rpartition(".")[2]
    package = look_up(top)[3]
    values: list[object] = []
    for module in _defining_modules(top, list(getattr(package, "__path__", ())), last)[:MAX_MODULES_TRIED]:
        value = look_up(f"{module}.{last}")[3]
        if value is not None and not isinstance(value, ModuleType) and not any(value is other for other in values):
            values.append(value)
    return [public for public in (_public_name(value, top, last) for value in values) if public]


def _defining_modules(top: str, folders: list[str], name: str) -> list[str]:
    definition = re.compile(rf"^(?:(?:class|def) {name}\b|{name} *[:=]|from \S+ import .*\b{name}\b)".encode(), re.M)
    files = [
        (root, os.path.join(folder, file))
        for root in folders
        for folder, _, names in os.walk(root)
        for file in names
        if file.endswith(".py")
    ]
    found = []
    for root, path in files[:MAX_FILES_READ]:
        module = f"{top}.{os.path.relpath(path, root)[:-3].replace(os.sep, '.')}".removesuffix(".__init__")
        if not _NOT_LIBRARY_CODE.search(module):
            with open(path, "rb") as file:
                if definition.search(file.read()):
                    found.append(module)
    return sorted(found, key=lambda module: (module.count("."), module))


def _public_name(value: object, top: str, name: str) -> str:
    origin = str(getattr(value, "__module__", "") or top)
    exporters = [
        module
        for module, contents in list(sys.modules.items())
        if module.partition(".")[0] in (top, origin.partition(".")[0]) and "._" not in f".{module}"
        if getattr(contents, "__dict__", {}).get(name) is value
        # A module that merely imports it for its own use does not export it.
        if origin == top or f"{origin}.".startswith(f"{module}.") or name in vars(contents).get("__all__", ())
    ]
    return f"{min(exporters, key=lambda module: (module.count('.'), module))}.{name}" if exporters else ""
