"""Adds the Action to the job that already runs the tests."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.project.checks import workflows
from heal_action.project.config_files import lookup
from heal_action.project.files import write_atomically
from heal_action.project.project import Project
from heal_action.setup.detection import Origin
from heal_action.setup.jobs import Job, test_jobs
from heal_action.setup.yaml_edits import Document, LayoutError

_INSTEAD = "`heal init --workflow pull-request` writes a workflow of its own."
_PERMISSIONS = {"contents": "read", "pull-requests": "write"}


def host(jobs: list[Job]) -> Job | None:
    return next((job for job in jobs if not _obstacle(job)), None)


def _obstacle(job: Job) -> str:
    if "pull_request" not in workflows.triggers(job.workflow):
        return "does not run on `pull_request`"
    if "head.repo.full_name !=" in lookup(job.table, ["if"], str):
        return "skips pull requests from this repository"
    if runner := re.search(r"(?m)^(?!.*\binstall\b).*?(?<![\w./-])(tox|nox|hatch|docker)(\s|$)", job.script):
        return f"runs them through {runner[1]}, whose environment heal would not have"
    if any("/checkout@" in str(step) and lookup(step, ["with", "path"], str) for step in job.steps):
        return "checks the project out into a folder of its own"
    return "" if job.is_on_linux(job.rows[0]) else "does not run on Linux"


def add(project: Project, top: Path, origin: Origin | None) -> list[str]:
    jobs = test_jobs(project, top)
    if not (job := host(jobs)):
        why = f"The job `{jobs[0].name}` runs the tests, but {_obstacle(jobs[0])}." if jobs else ""
        raise HealError(f"{why or 'No job of this repository was seen to run the tests.'} {_INSTEAD}")
    action, steps = origin.action if origin else "", lookup(job.table, ["steps"], list)
    used = {lookup(step, ["uses"], str).partition("@")[0] for step in steps} - {""}
    if any(name.endswith("/heal") or name == action.partition("@")[0] for name in used):
        return [f"The job `{job.name}` of {job.file} has heal's step already."]
    if not action:  # GitHub would refuse to start the whole job.
        raise HealError("heal does not know its own repository on GitHub. Name it with --source OWNER/REPO@REF.")
    document, step = Document(top / job.file), _step(job, action, project.prefix.rstrip("/"))
    try:
        # Last, since heal changes the tree and runs the tests again, which would spoil a coverage upload.
        document.append(["jobs", job.name, "steps"], step)
        notes = [*_permit(document, job), *_keep_running(document, job)]
    except LayoutError:
        raise HealError(
            f"{job.file} cannot be edited safely: the job `{job.name}` shares parts through an anchor, or is written "
            f"inline. Give it the permission `pull-requests: write`, and add this by hand:\n{step}"
        ) from None
    write_atomically(top / job.file, document.text.encode())
    return [f"Added a step to the job `{job.name}` of {job.file}.", *notes]


def _step(job: Job, action: str, folder: str) -> str:
    tables = (lookup(table, ["defaults", "run"], dict) for table in (job.table, job.workflow))
    named = next(filter(None, (lookup(each, ["working-directory"], str) for each in (job.steps[-1], *tables))), "")
    folder = named if "matrix." in named else folder
    terms = ["!cancelled()", "github.event_name == 'pull_request'", *_one_row(job, folder)]
    lines = ["- name: heal", f"  if: {_scalar('${{ ' + ' && '.join(terms) + ' }}')}", f"  uses: {action}"]
    inputs = {"working-directory": folder} if folder else {}
    for key, table in (("with", inputs), ("env", lookup(job.steps[-1], ["env"], dict))):
        lines += [f"  {key}:", *(f"    {name}: {_scalar(str(value))}" for name, value in table.items())] * bool(table)
    return "\n".join(lines) + "\n"


def _one_row(job: Job, folder: str) -> Iterator[str]:
    """Conditions that one row of the matrix meets for each folder, so that a pull request gets one comment."""
    if "fromjson" in str(lookup(job.table, ["strategy"], dict).get("matrix")).lower():
        yield from ["strategy.job-index == 0"] * ("matrix." not in folder)
        return
    chosen = job.rows[0]
    others = [row for row in job.rows[1:] if workflows.render(folder, row) == workflows.render(folder, chosen)]
    for name, value in chosen.items():
        if any(row.get(name) != value for row in others):
            others = [row for row in others if row.get(name) == value]
            yield f"{name} == " + (value if value in ("true", "false") else "'" + value.replace("'", "''") + "'")


def _permit(document: Document, job: Job) -> Iterator[str]:
    keys, given = ["jobs", job.name, "permissions"], job.table.get("permissions", job.workflow.get("permissions"))
    current = given if isinstance(given, dict) else {}
    needed = {name: level for name, level in _PERMISSIONS.items() if current.get(name) not in (level, "write")}
    if given == "write-all" or not needed:
        return
    if "workflow_call" in workflows.triggers(job.workflow) or given == "read-all":
        # A called job that asks for more than its caller has stops the caller from starting.
        yield "Its permissions are unchanged. For heal to comment, give it and any caller `pull-requests: write`."
        return
    if "permissions" in job.table:
        for name, level in needed.items():
            document.set([*keys, name], level)
    else:
        document.set(
            keys, "".join(f"\n  {name}: {level}" for name, level in (current | needed).items()), before="steps"
        )
    yield "The job now has `pull-requests: write`, for heal's comment."
    if given is None:
        yield "It no longer has the repository's default permissions: add any other that its steps need."


def _keep_running(document: Document, job: Job) -> Iterator[str]:
    strategy = lookup(job.table, ["strategy"], dict)
    if "matrix" in strategy and "fail-fast" not in strategy and job.rows[1:]:
        document.set(["jobs", job.name, "strategy", "fail-fast"], "false")
        yield "Set `fail-fast: false`, so that a failure elsewhere in the matrix does not cancel heal."
    elif strategy.get("fail-fast", "false") != "false":
        yield "With `fail-fast`, a failure elsewhere in the matrix cancels heal. Consider turning it off."


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w$./][^\n#]*", text) and ": " not in text and not re.fullmatch(r"[\d.]+|.*[: ]", text)
    return text if is_plain else json.dumps(text)
