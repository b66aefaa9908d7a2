"""Reads the task tables of poe, PDM, Hatch, taskipy, Rye and pixi."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from heal_action.project.checks.files import Files
from heal_action.project.checks.steps import MAY_FAIL, UNKNOWN, Step, split_options, strings, variables
from heal_action.project.checks.tools import program_of
from heal_action.project.config_files import lookup, parse_toml

RUNNERS = {"poe": "poe", "task": "task", "pdm": "pdm run", "hatch": "hatch run", "rye": "rye run", "pixi": "pixi run"}
_TABLES = {
    "poe": "poe.tasks",
    "task": "taskipy.tasks",
    "pdm": "pdm.scripts",
    "rye": "rye.scripts",
    "pixi": "pixi.tasks",
}
_PLACEHOLDER = re.compile(r"\{args(?::([^{}]*))?\}|\$\{?POE_EXTRA_ARGS\}?")


def commands(files: Files, start: Step) -> list[tuple[str, ...]]:
    """What starts each task."""
    return [(*words.split(), name) for runner, words in RUNNERS.items() for name in _tasks(files, start, runner)[1]]


def steps(files: Files, step: Step) -> Iterator[Step]:
    runner = program_of(step.words[0]).replace("poethepoet", "poe")
    valued = ["-e", "--environment", "-p", "--project", "--venv"]
    words = split_options(step.words[1:], valued, stop=True)[1]
    is_run = words[:1] == ["run"] and runner not in ("poe", "task")
    words = split_options(words[is_run:], valued, stop=True)[1]
    name, *passed = [word for word in words if not word.startswith("+")] or [""]
    path, tasks = _tasks(files, step, runner)
    scope = ""
    if runner == "hatch" and is_run:
        environment, _, name = name.rpartition(":")
        scope = f"{environment.partition('.')[0] or 'default'}:"
        table = _hatch(files, step)[1].get(scope[:-1])
        env = step.env | variables(lookup(table, ["env-vars"], dict))
        step = step.but(env=env, requirements=tuple(strings(lookup(table, ["dependencies"], list))))
    task = tasks.get(scope + name, tasks.get(f"default:{name}"))
    # A script may have the name of the program that it runs.
    if task is None or (step.origin.place == f"task {scope}{name}"):
        built_in = ("pytest", *passed) if (runner, name) in (("hatch", "test"), ("rye", "test")) else None
        yield step.but(words=(name, *passed) if is_run else built_in or (" ".join(step.words),))
        return
    step = step.calls(path, f"task {scope}{name}", env=step.env | variables(lookup(task, ["env"], dict)))
    step = step.inside(lookup(task, ["cwd"], str) or lookup(task, ["working_dir"], str))
    for line, may_name_task in _lines(task, runner):
        command = line.removeprefix("- ")
        extra = shlex.join(passed).replace("\\", "\\\\")
        command, count = _PLACEHOLDER.subn(extra or r"\1", command)
        command = re.sub(
            r"(?<!\$)\{[^{}]*\}", UNKNOWN, command if count else f"{command.rstrip()} {shlex.join(passed)}"
        )
        first = "".join(command.split()[:1])
        if may_name_task and tasks.keys() & {scope + first, f"default:{first}"}:
            command = f"{RUNNERS[runner]} {scope}{command}"
        yield step.but(script=command).unless(line.startswith("- "), MAY_FAIL)


def _lines(task: Any, runner: str, *, listed: bool = False) -> Iterator[tuple[str, bool]]:
    """Each command, and whether it may be the name of another task."""
    if isinstance(task, str):
        yield task, listed or runner == "hatch"
    elif isinstance(task, list):
        if runner in ("pdm", "rye") and not listed:
            yield shlex.join(strings(task)), False
        else:
            yield from (line for item in task for line in _lines(item, runner, listed=True))
    elif isinstance(task, dict):
        for key in ("deps", "depends-on", "sequence", "parallel", "composite", "chain", "ref", "task"):
            yield from _lines(task.get(key), runner, listed=True)
        command = task.get("cmd") or task.get("shell")
        if command:
            text = shlex.join(strings(command)) if isinstance(command, list) else str(command)
            yield text.replace("\n", " ") if "cmd" in task else text, False


def _hatch(files: Files, step: Step) -> tuple[str, dict[str, Any]]:
    own, shared = step.path("hatch.toml"), step.path("pyproject.toml")
    if environments := lookup(files.parsed(own, parse_toml), ["envs"], dict):
        return own, environments
    return shared, lookup(files.parsed(shared, parse_toml), ["tool", "hatch", "envs"], dict)


def _tasks(files: Files, step: Step, runner: str) -> tuple[str, dict[str, Any]]:
    if runner == "hatch":
        path, environments = _hatch(files, step)
        scripts = {name: lookup(table, ["scripts"], dict) for name, table in environments.items()}
        return path, {f"{scope}:{name}": task for scope in scripts for name, task in scripts[scope].items()}
    path, keys = step.path("pyproject.toml"), ["tool", *_TABLES[runner].split(".")]
    if runner == "pixi" and files.text(step.path("pixi.toml")):
        path, keys = step.path("pixi.toml"), ["tasks"]
    table = lookup(files.parsed(path, parse_toml), keys[:-1], dict)
    groups = [*lookup(table, ["feature"], dict).values(), table]
    return path, {name: task for group in groups for name, task in lookup(group, keys[-1:], dict).items()}
