"""pytest's own objects live as long as the process. Looking for garbage among them takes a sixth of a short run."""

import gc
import os
import sys

from . import channel

_WHILE_PYTEST_STARTS = 200_000
_usual = gc.get_threshold()[0]


def pytest_starts() -> None:
    if gc.get_threshold()[0] == _usual:
        gc.set_threshold(_WHILE_PYTEST_STARTS)


def pytest_has_started() -> None:
    """Nothing of the project's is set aside, since its tests may look for their objects with `gc`."""
    if gc.get_threshold()[0] == _WHILE_PYTEST_STARTS:
        gc.set_threshold(_usual)
    root = os.path.join(channel.request["root"], "")
    files = [str(vars(each).get("__file__")) for each in list(sys.modules.values()) if type(each) is type(os)]
    if not any(file.startswith(root) and "-packages" not in file and not file.endswith("pytest") for file in files):
        gc.freeze()
