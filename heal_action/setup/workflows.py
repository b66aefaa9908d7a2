"""Writes heal's own workflows, filled in from the project."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from heal_action.project.checks.steps import UNKNOWN, variables
from heal_action.project.checks.workflows import render
from heal_action.project.config_files import lookup
from heal_action.project.files import write_atomically
from heal_action.project.project import Project
from heal_action.setup import install, jobs
from heal_action.setup.detection import Origin

WORKFLOWS = {
    "pull-request": ("heal.yml",),
    "forks": ("heal-forks.yml", "heal-publish.yml"),
    "nightly": ("heal-nightly.yml",),
}
PLACEHOLDER = "OWNER/heal@v1"
_TEMPLATES = Path(__file__).with_name("templates")
_INSTALL = re.compile(r" +- run: .*# heal:install\n")
_SYSTEM_PACKAGES = re.compile(r"(?m)^\s*(sudo apt(?:-get)? [\w .=+&-]+)$")
_FOLDERS = re.compile(r"(?m)^\s*mkdir (?:-p )?([\w./ -]+)$")


def add(project: Project, top: Path, kind: str, origin: Origin | None, *, force: bool) -> Iterator[str]:
    if kind == "forks" and (top / ".github" / "workflows" / "heal.yml").exists():
        yield "The two workflows for forks cover every pull request, so delete .github/workflows/heal.yml."
    job = next(iter(jobs.test_jobs(project, top)), None)
    for name in WORKFLOWS[kind]:
        file = top / ".github" / "workflows" / name
        if file.exists() and not force:
            yield f".github/workflows/{name} exists already; --force replaces it."
            continue
        text = (_TEMPLATES / name).read_text(encoding="utf-8")
        if _INSTALL.search(text):
            text = _filled_in(text, project, top, job)
        action = origin.action if origin else ""
        text = re.sub(rf"{PLACEHOLDER}.*", action or f"{PLACEHOLDER} # TODO: name heal's repository", text)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, text.encode())
        yield f"Wrote .github/workflows/{name}."
        if not action:
            yield (
                f"It cannot run yet: replace {PLACEHOLDER} in it with the repository that you got heal from, "
                "or run this again with --force --source OWNER/REPO@REF."
            )
    if job and (missing := sorted(name for name, value in _environment(job).items() if UNKNOWN in value)):
        yield f"The job `{job.name}` also sets {', '.join(missing)}. Add what the tests need."


def _filled_in(text: str, project: Project, top: Path, job: jobs.Job | None) -> str:
    python, script = jobs.python_version(project, top, job), job.script if job else ""
    lines = [*_SYSTEM_PACKAGES.findall(script), *install.commands(project, top, python, script)]
    lines += [f"mkdir -p {folder}" for folder in _FOLDERS.findall(script)]
    step = "- name: Install the project\n"
    if project.prefix:
        folder = f"working-directory: {json.dumps(project.prefix.rstrip('/'))}\n"
        step += f"  {folder}"
        text += "        with:\n" * ("deliver: none" not in text) + f"          {folder}"
    step += "  run: |\n" + indent("\n".join(lines), "    ") + "\n"
    text = _INSTALL.sub(lambda _: indent(step, " " * 6), text).replace('"3.x"', f'"{python}"')
    if (top / ".gitmodules").exists():
        text = text.replace(
            "persist-credentials: false\n", "persist-credentials: false\n          submodules: recursive\n"
        )
    if job:
        known = {name: value for name, value in _environment(job).items() if UNKNOWN not in value}
        shared = {"services": _rendered(lookup(job.table, ["services"], dict), job), "env": known}
        if shared := {
            key: table
            for key, table in shared.items()
            if table and UNKNOWN not in json.dumps(table, ensure_ascii=False)
        }:
            text = text.replace(
                "    steps:\n", indent(yaml.safe_dump(shared, sort_keys=False), "    ") + "    steps:\n"
            )
    return text


def _environment(job: jobs.Job) -> dict[str, str]:
    """The variables that the tests get, without those that steer the job's own tools."""
    tables = (variables(lookup(table, ["env"], dict)) for table in (job.workflow, job.table, job.steps[-1]))
    pairs = (pair for table in tables for pair in table.items())
    own = re.compile("UV_|TOX|NOX|COVERAGE|CODECOV|COVERALLS|GITHUB_|GH_|.*_COLORS?$")
    return {name: render(value, job.rows[0]) for name, value in pairs if not own.match(name)}


def _rendered(value: Any, job: jobs.Job) -> Any:
    if isinstance(value, dict):
        return {key: _rendered(inner, job) for key, inner in value.items()}
    return [_rendered(inner, job) for inner in value] if isinstance(value, list) else render(str(value), job.rows[0])
