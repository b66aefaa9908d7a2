"""The pre-commit hook and the GitHub workflows."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.project.files import write_atomically
from heal_action.project.project import Project
from heal_action.setup import detection

WORKFLOWS = {
    "pull-request": ("heal.yml",),
    "forks": ("heal-forks.yml", "heal-publish.yml"),
    "nightly": ("heal-nightly.yml",),
}
PLACEHOLDER = "OWNER/heal@v1"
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
    """Adds an entry at the head of the list, where no YAML that follows can change its meaning."""
    file = top / ".pre-commit-config.yaml"
    text = file.read_bytes().decode(errors="surrogateescape") if file.exists() else "repos:\n"
    if re.search(r"id: *heal\b", text):
        return f"{file.name} has the hook already."
    origin = detection.origin()
    entry = f"- repo: {origin.url}\n  rev: {origin.commit}\n  hooks:\n    - id: heal\n" if origin else _LOCAL_HOOK
    head = re.search(r"^repos:[ \t]*(?:\[\])?[ \t]*(?:#[^\r\n]*)?(\r?\n|\Z)", text, re.MULTILINE)
    if not head:
        raise HealError(f"{file.name} has no `repos:` line to add to. Add this by hand:\n{entry}")
    first = re.match(r"(?:\s*#.*)*\s*?^( *)- ", text[head.end() :], re.MULTILINE)
    newline = head[1] or "\n"
    lines = "".join(f"{first[1] if first else '  '}{line}{newline}" for line in entry.splitlines())
    opening = head[0].replace(" []", "", 1).rstrip("\r\n") + newline
    write_atomically(
        file, (text[: head.start()] + opening + lines + text[head.end() :]).encode(errors="surrogateescape")
    )
    return f"Added the hook to {file.name}. Run `pre-commit install` to turn it on."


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
