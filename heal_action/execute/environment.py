"""The environment variables that project code gets."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from heal_action.core.settings import Settings
from heal_action.project.git import REPOSITORY_VARIABLES

PROBE = Path(__file__).with_name("probe")
PROBE_BOOT = str(PROBE / "boot")
_RUNNER_FILES = {"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}
_TOKENS = {"GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"}
_MODEL_KEYS = {"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}
# What pre-commit, prek, pipx and `uv tool` leave in an environment that they made.
_TOOL_MARKERS = (".install_state_v1", ".install_state_v2", ".prek-hook.json", "pipx_metadata.json", "uv-receipt.toml")


def hook_environment() -> Path | None:
    """heal's own virtual environment, if it was made for heal alone and so lacks the project's packages."""
    prefix = Path(sys.prefix)
    return prefix.resolve() if any((prefix / marker).exists() for marker in _TOOL_MARKERS) else None


def search_path() -> str:
    """`PATH`, less heal's private environment."""
    path = os.environ.get("PATH", os.defpath)
    if own := hook_environment():
        return os.pathsep.join(folder for folder in path.split(os.pathsep) if Path(folder).resolve().parent != own)
    return path


def project_environment(settings: Settings, python: str | None = None) -> dict[str, str]:
    withheld = REPOSITORY_VARIABLES | _RUNNER_FILES | _TOKENS | (_MODEL_KEYS if settings.model else set())
    variables = {
        name: value
        for name, value in os.environ.items()
        if name in settings.pass_env or not (name in withheld or name.startswith("HEAL_"))
    }
    variables["PATH"] = search_path()
    if "VIRTUAL_ENV" in variables and Path(variables["VIRTUAL_ENV"]).resolve() == hook_environment():
        del variables["VIRTUAL_ENV"]
    if python:
        scripts = Path(python).parent
        if any((scripts.parent / marker).exists() for marker in ("pyvenv.cfg", "conda-meta")):
            variables["PATH"] = f"{scripts}{os.pathsep}{variables['PATH']}"
        if (scripts.parent / "pyvenv.cfg").exists():
            variables["VIRTUAL_ENV"] = str(scripts.parent)
    return variables


def with_probe(variables: Mapping[str, str]) -> dict[str, str]:
    return {**variables, "PYTHONPATH": os.pathsep.join(filter(None, [PROBE_BOOT, variables.get("PYTHONPATH")]))}
