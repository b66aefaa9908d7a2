"""Adds the hook to `.pre-commit-config.yaml`."""

from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.project.checks import PRE_COMMIT
from heal_action.project.config_files import lookup
from heal_action.project.files import write_atomically
from heal_action.setup.detection import Origin
from heal_action.setup.yaml_edits import Document, LayoutError

_HOOK_IDS = {"heal", "heal-static", "heal-push"}
_TYPES = "default_install_hook_types"
_STAGES = ("pre-commit", "pre-merge-commit")
_LOCAL_HOOK = """\
- repo: local
  hooks:
    - id: heal
      name: heal
      entry: heal fix --hook commit
      language: system
      stages: [pre-commit, pre-merge-commit]
      always_run: true
      require_serial: true
      verbose: true
"""


def add(top: Path, origin: Origin | None) -> str:
    """It goes last, so that it sees the files as the formatters leave them."""
    file = top / PRE_COMMIT
    document = Document(file, default="repos:\n")
    original, repos = document.text, lookup(document.data, ["repos"], list)
    ids = {lookup(hook, ["id"], str) for repo in repos for hook in lookup(repo, ["hooks"], list)}
    entry = f"- repo: {origin.url}\n  rev: '{origin.commit}'\n  hooks:\n    - id: heal\n" if origin else _LOCAL_HOOK
    types = f"[{', '.join(_STAGES)}]"
    try:
        if is_new := _HOOK_IDS.isdisjoint(ids):
            document.append(["repos"], entry)
        if _TYPES not in document.data:
            document.set([_TYPES], types)
        for stage in _STAGES:
            if stage not in document.data[_TYPES]:
                document.append([_TYPES], f"- {stage}")
    except LayoutError:
        raise HealError(
            f"{file.name} has no plain `repos:` list to add to. Add this by hand, with `{_TYPES}: {types}`:\n{entry}"
        ) from None
    if document.text == original:
        return f"{file.name} has the hook already."
    write_atomically(file, document.text.encode())
    done = f"Added the hook to {file.name}." if is_new else f"{file.name} has the hook already; added `{_TYPES}`."
    local = " It runs the `heal` on PATH, so everyone who commits needs it installed." * (is_new and not origin)
    return f"{done}{local} Run `pre-commit install` to turn it on."
