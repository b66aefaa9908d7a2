"""Imports pytest before heal needs the run, and then waits for its arguments and variables on standard input."""

import marshal
import os
import sys
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder, all_suffixes

_HEALS = ("_heal_probe", "sitecustomize", "__main__")
_MODULES = tuple(all_suffixes())


def wait() -> None:
    """Afterwards the process is as if it had just started, or it has started anew."""
    # A wrapper around pytest may add arguments, or start another Python first.
    os.write(1, b"standby" if sys.argv[-1] == "--version" else b"unusable")
    try:
        is_fresh = not PathFinder.find_spec("sitecustomize") and _import_pytest()
    except Exception:  # The run will show it.
        is_fresh = False
    if not (message := sys.stdin.buffer.read()):
        os._exit(0)
    argv, arguments, variables = marshal.loads(message)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if not is_fresh:
        os.execve(argv[0], argv, variables)
    sys.argv[-1:] = arguments
    getattr(sys, "orig_argv", [""])[-1:] = arguments
    os.environ.clear()
    os.environ.update(variables)
    invalidate_caches()


def _import_pytest() -> bool:
    """False if that has loaded any code which a repair might edit, or which the project's folder would hide."""
    import gc

    gc.disable()
    import_module("pytest")
    for plugin in sys.modules["_pytest.config"].default_plugins:
        import_module(f"_pytest.{plugin}")
    gc.enable()
    library = os.path.dirname(os.__file__)
    own = {name.partition(".")[0] for name in os.listdir(".") if "." not in name or name.endswith(_MODULES)}
    others = {name: module for name, module in sys.modules.items() if name.partition(".")[0] not in _HEALS}
    files = [getattr(module, "__file__", None) or library for module in others.values()]
    return own.isdisjoint(others) and all(file.startswith(library) or "-packages" in file for file in files)
