"""Hooks into a test runner at the moment when it is imported."""

from __future__ import annotations

import os
import sys


class RunnerWatch:
    """An entry for `sys.meta_path`. It finds nothing itself, so the import goes on as usual."""

    def __init__(self, pytest_plugin: str, unittest_module: str) -> None:
        self._plugin, self._unittest_module = pytest_plugin, unittest_module

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest.config":
            # Set this late, and unset by the plugin, so that it never reaches a Python that lacks the probe.
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [self._plugin, os.environ.get("PYTEST_PLUGINS")]))
        elif name == "unittest.main" and "_pytest" not in sys.modules:
            __import__(self._unittest_module, fromlist=["attach"]).attach()

    def invalidate_caches(self) -> None:
        pass
