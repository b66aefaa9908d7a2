"""What both kinds of case share: environments, a commit that raises the pins, and heal's run on it."""

import fcntl
import hashlib
import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from healbench.projects import CACHE
from healbench.replay.clone import Clone, Run

MIGRATED = ("applied", "suggested")
WRONG = "wrong"
PINS = "constraints-upgrade.txt"


class Result(NamedTuple):
    library: str
    outcome: str
    """`applied`, `suggested`, `in part`, `explained`, `wrong`, `wrong suggestion`, or `invalid` for a bad case."""
    is_named: bool = False
    output: str = ""


def environment(python: str, *installs: Sequence[str]) -> Path:
    """The interpreter of one that is built once. Each install is a list of arguments for `uv pip install`."""
    venv = CACHE / "upgrades" / hashlib.sha256(repr((python, installs)).encode()).hexdigest()[:12]
    venv.parent.mkdir(parents=True, exist_ok=True)
    with venv.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (venv / "ready").exists():
            subprocess.run(["uv", "venv", "--quiet", "--clear", "--no-project", "--python", python, venv], check=True)
            for arguments in installs:
                subprocess.run(
                    [
                        "uv",
                        "pip",
                        "install",
                        "--quiet",
                        "--no-config",
                        "--compile-bytecode",
                        "--python",
                        venv,
                        *arguments,
                    ],
                    check=True,
                )
            (venv / "ready").touch()
    return venv / "bin" / "python"


def raise_pins(clone: Clone, old: str, new: str) -> None:
    for pins in (old, new):
        (clone.root / PINS).write_text("\n".join(pins.split()) + "\n")
        clone.git("add", "--all")
        clone.git("commit", "--quiet", "--no-verify", "--message", f"Use {pins}")


def repair(clone: Clone, heal: str, *flags: str) -> tuple[Run, dict]:
    report = clone.git_folder / "upgrade-report.json"
    run = clone.run([heal, "fix", "--since", "HEAD~1", "--python", str(clone.python), "--report", str(report), *flags])
    return run, json.loads(report.read_text()) if report.exists() else {"verdict": "crashed", "suggestions": []}


def is_named(output: str, old: str, new: str) -> bool:
    """Whether heal says that the project fails with one of the raised releases."""
    raised = (pin.split("==") for pin in set(new.split()) - set(old.split()))
    return any(re.search(rf"fails with {name} {re.escape(version)}", output, re.IGNORECASE) for name, version in raised)
