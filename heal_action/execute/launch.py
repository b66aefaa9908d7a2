"""How a script is started: the program that its shebang or suffix names."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.core.records import Command
from heal_action.execute.session import Session

_BY_SUFFIX = {".bash": "bash", ".zsh": "zsh", ".js": "node", ".mjs": "node", ".cjs": "node"}
_PYTHON = re.compile(r"python[\d.]*(?:\.exe)?")


def configured(session: Session, name: str, arguments: Sequence[str] = ()) -> Command:
    """The command of a script in the settings. `arguments` replace the configured ones."""
    script, root = session.settings.scripts[name], session.project.root
    if not (root / script.path).is_file():
        raise HealError(f"{script.path} does not exist. Correct `scripts.{name}.path`.")
    if not (root / script.cwd).is_dir():
        raise HealError(f"{script.cwd} is not a folder. Correct `scripts.{name}.cwd`.")
    # The system resolves `..` from where the folder really is.
    folder = (root / script.cwd).resolve()
    words = argv(session, os.path.relpath(root / script.path, folder), folder)
    return Command((*words, *(arguments or script.args)), script.cwd, script.timeout, name)


def argv(session: Session, script: str, folder: Path) -> tuple[str, ...]:
    """The words that start `script` from `folder`. It need not be executable."""
    file = folder / script
    program, *flags = _shebang(file) or [""]
    suffix = file.suffix.lower()
    if _PYTHON.fullmatch(os.path.basename(program)) or (not program and suffix in (".py", ".pyw")):
        program = session.interpreter.executable
    elif program and not os.path.isfile(program):  # Written for a system that keeps it elsewhere.
        program = os.path.basename(program)
    elif not program and suffix == ".sh":
        program = "bash" if shutil.which("bash") else "sh"
    program = program or _BY_SUFFIX.get(suffix, "")
    if program:
        return (program, *flags, os.path.join(os.curdir, script) if script.startswith("-") else script)
    if os.access(file, os.X_OK):
        return (os.path.abspath(file),)
    raise HealError(
        f"heal cannot tell what runs {script}. Give it a shebang line, or name the program: "
        f"`heal run -- PROGRAM {script}`."
    )


def _shebang(file: Path) -> list[str]:
    with file.open("rb") as stream:
        line = os.fsdecode(stream.readline(1024).removeprefix(b"\xef\xbb\xbf"))
    try:
        words = shlex.split(line[2:]) if line.startswith("#!") else []
    except ValueError:
        return []
    if words and os.path.basename(words[0]) == "env":
        rest = [word for word in words[1:] if word != "-S"]
        # With options or assignments of its own, env has work to do.
        return words[:1] + rest if rest and (rest[0].startswith("-") or "=" in rest[0]) else rest
    return words
