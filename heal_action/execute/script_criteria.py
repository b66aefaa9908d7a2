"""What a configured script needs before it runs, and what counts as its success."""

import re
from collections.abc import Mapping
from pathlib import Path

from heal_action.core.records import Failure
from heal_action.core.settings import Script
from heal_action.execute.process import Finished

_UNMET = "UnmetCriterion"


def missing_variables(script: Script, environment: Mapping[str, str]) -> Failure | None:
    """An empty one is missing too, since that is what CI makes of an unknown secret."""
    names = [name for name in script.required_env if not environment.get(name)]
    return Failure("MissingVariable", f"{script.path} needs {', '.join(names)}") if names else None


def verdict(
    script: Script, folder: Path, done: Finished, failures: dict[str, Failure]
) -> tuple[bool, dict[str, Failure]]:
    """Whether it succeeded, and its failures. An uncaught exception is a failure, even where status 1 is accepted."""
    if done.killed or (done.status and "" in failures) or (done.status and done.status not in script.success_codes):
        return False, failures
    unmet = _unmet(script, folder, done)
    return (False, {"": unmet}) if unmet else (True, {})


def _unmet(script: Script, folder: Path, done: Finished) -> Failure | None:
    if done.status not in script.success_codes:
        return Failure(_UNMET, f"{script.path} exited with status {done.status}, which is not in `success-codes`")
    if not re.search(script.success_output, done.output.replace("\r\n", "\n"), re.MULTILINE):
        return Failure(_UNMET, f"the output of {script.path} does not match `{script.success_output}`")
    absent = [name for name in script.success_files if not (folder / name).exists()]
    return Failure(_UNMET, f"{script.path} did not create {', '.join(absent)}") if absent else None
