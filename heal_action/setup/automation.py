"""Adds the pre-commit hook and the GitHub workflows to a project."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from heal_action.core.errors import HealError
from heal_action.project.checks import PRE_COMMIT
from heal_action.project.config_files import MalformedError, lookup, parse_yaml
from heal_action.project.files import write_atomically
from heal_action.project.project import Project
from heal_action.setup import detection

WORKFLOWS = {
    "pull-request": ("heal.yml",),
    "forks": ("heal-forks.yml", "heal-publish.yml"),
    "nightly": ("heal-nightly.yml",),
}
PLACEHOLDER = "OWNER/heal@v1"
_HOOK_IDS = {"heal", "heal-static", "heal-push"}
_TEMPLATES = Path(__file__).with_name("templates")
_LOCAL_HOOK = """\
- repo: local
  hooks:
    - id: heal
      name: heal
      entry: heal fix --hook commit
      language: system
      stages: [pre-commit]
      always_run: true
      require_serial: true
      verbose: true
"""


def add_hook(top: Path) -> str:
    """Inserts lines at the head of `repos`, so that the file's comments and layout stay."""
    file = top / PRE_COMMIT
    try:
        text = file.read_bytes().decode() if file.exists() else "repos:\n"
    except UnicodeError:
        raise HealError(f"{file.name} is not UTF-8. Save it as UTF-8.") from None
    repos = _repos(text)
    ids = (lookup(hook, ["id"], str) for repo in repos for hook in lookup(repo, ["hooks"], list))
    if not _HOOK_IDS.isdisjoint(ids):
        return f"{file.name} has the hook already."
    origin = detection.origin()
    entry = f"- repo: {origin.url}\n  rev: {origin.commit}\n  hooks:\n    - id: heal\n" if origin else _LOCAL_HOOK
    with suppress(MalformedError):
        edited = _with_first_repo(text, entry)
        if _repos(edited) == parse_yaml(entry) + repos:
            write_atomically(file, edited.encode())
            return f"Added the hook to {file.name}. Run `pre-commit install` to turn it on."
    raise HealError(f"{file.name} has no plain `repos:` list to add to. Add this by hand:\n{entry}")


def _repos(text: str) -> list[object]:
    return list(lookup(parse_yaml(text, PRE_COMMIT), ["repos"], list))


def _with_first_repo(text: str, entry: str) -> str:
    """Unchanged if there is no `repos` key."""
    document = yaml.compose(text, yaml.SafeLoader)
    for key, repos in document.value if isinstance(document, yaml.MappingNode) else ():
        if key.value == "repos":
            if not repos.value:  # Such as `[]`.
                text = text[: repos.start_mark.index].rstrip(" ") + text[repos.end_mark.index :]
            indent = " " * (repos.start_mark.column if repos.value else 2)
            newline = "\r\n" if "\r\n" in text else "\n"
            line, _, rest = text[key.end_mark.index :].partition(newline)
            added = [indent + added_line for added_line in entry.splitlines()]
            return newline.join([text[: key.end_mark.index] + line, *added, rest])
    return text


def add_workflows(project: Project, top: Path, kind: str, *, force: bool) -> Iterator[str]:
    origin = detection.origin()
    on_github = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", origin.url) if origin else None
    install = json.dumps(detection.install_command(project))
    if kind == "forks" and (top / ".github" / "workflows" / "heal.yml").exists():
        yield "The two workflows for forks cover every pull request, so delete .github/workflows/heal.yml."
    for name in WORKFLOWS[kind]:
        file = top / ".github" / "workflows" / name
        if file.exists() and not force:
            yield f".github/workflows/{name} exists already; --force replaces it."
            continue
        text = (_TEMPLATES / name).read_text(encoding="utf-8")
        text = re.sub(r"(?<=- run: ).*# heal:install", install.replace("\\", "\\\\"), text)
        if origin and on_github:
            text = re.sub(rf"{PLACEHOLDER}.*", f"{on_github[1]}@{origin.commit}", text)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, text.encode())
        todo = "" if on_github else f" Replace {PLACEHOLDER} in it with the repository that you got heal from."
        yield f"Wrote .github/workflows/{name}.{todo}"
