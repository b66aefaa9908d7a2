"""Python imports this at start-up, because heal puts its folder on `PYTHONPATH`."""

import os
import sys


def _boot() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    if "HEAL_PROBE" in os.environ and sys.version_info[:2] >= (3, 9):
        probe = sys.modules["_heal_probe"] = type(sys)("_heal_probe")
        probe.__path__ = [os.path.dirname(here)]
        if os.environ["HEAL_PROBE"] == "standby":
            __import__("_heal_probe.standby").standby.wait()
        __import__("_heal_probe.attach").attach.attach()
    # The environment may have a sitecustomize of its own, which this one hides.
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


_boot()
