"""Reads GitHub workflows, and the actions and workflows of the repository that they call."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from heal_action.project.checks.files import Files
from heal_action.project.checks.records import Origin, TestStep
from heal_action.project.checks.steps import CONDITIONAL, MAY_FAIL, TOP, UNKNOWN, Step, strings, variables
from heal_action.project.config_files import lookup, parse_yaml

_NOT_ON_CHANGES = "runs only on a release, a schedule or by hand"
_MAX_COMBINATIONS = 100
_RUFF = ("ruff", "ruff {args} {src}", {"args": "check", "src": ""})
_ACTIONS: dict[str, tuple[str, str, dict[str, str]]] = {
    "astral-sh/ruff-action": _RUFF,
    "chartboost/ruff-action": _RUFF,
    "psf/black": ("black", "black {options} {src}", {"options": "--check --diff", "src": "."}),
    "isort/isort-action": ("isort", "isort {configuration} {sort-paths}",
                           {"configuration": "--check-only", "sort-paths": "."}),
    "jakebailey/pyright-action": ("pyright", "cd {working-directory}; pyright {extra-args}",
                                  {"working-directory": ".", "extra-args": ""}),
    "pre-commit/action": ("pre-commit", "pre-commit run {extra_args}", {"extra_args": "--all-files"}),
    "j178/prek-action": ("prek", "prek run {extra-args}", {"extra-args": "--all-files"}),
}  # fmt: skip
"""The package, the command, and the defaults of the inputs."""
_SET_UP = re.compile(r"^actions/|setup|install|cache|codecov|coveralls")
_Values = dict[str, str]


def triggers(document: Any) -> dict[str, Any]:
    return lookup(document, ["on"], dict) or dict.fromkeys(strings(lookup(document, [], dict).get("on")))


def steps(files: Files, path: str) -> Iterator[Step]:
    events = triggers(files.parsed(path, parse_yaml))
    push = {str(key).removesuffix("-ignore") for key in lookup(events, ["push"], dict)}
    on_push = "push" in events and ("tags" not in push or "branches" in push)
    if on_push or events.keys() & {"pull_request", "pull_request_target", "merge_group"}:
        yield from _workflow(files, path, Step(Origin(path)), {}, 0)
    elif "workflow_call" not in events:
        yield from _workflow(files, path, Step(Origin(path), reason=_NOT_ON_CHANGES), {}, 0)


def _workflow(files: Files, path: str, start: Step, given: _Values, depth: int) -> Iterator[Step]:
    document = files.parsed(path, parse_yaml)
    inputs = _inputs(lookup(document, ["on", "workflow_call"], dict), given)
    for name, job in lookup(document, ["jobs"], dict).items():
        listed = lookup(job, ["steps"], list)
        compares = re.search(r"git (diff.*--(exit-code|quiet)|status.*--porcelain)", str(listed))
        folders = [lookup(table, ["defaults", "run", "working-directory"], str) for table in (job, document)]
        for matrix in matrix_rows(lookup(job, ["strategy", "matrix"], dict)):
            known = {"github.workspace": TOP} | inputs | matrix
            step = _enter(job, _enter(document, start, known), known)
            step = step.but(services=tuple(lookup(job, ["services"], dict)), fails_on_change=bool(compares))
            if (called := lookup(job, ["uses"], str)).startswith("./") and depth < 4:
                yield from _workflow(files, called[2:], step.but(env={}), _rendered(job, "with", known), depth + 1)
            elif called:
                yield step.but(origin=Origin(path, f"job {name}"), words=(called,))
            for index, item in enumerate(listed):
                origin, position = Origin(path, f"job {name}, step {index + 1}"), TestStep(path, name, index)
                given_to = _rendered(item, "with", known) if "/checkout@" in lookup(item, ["uses"], str) else {}
                other = UNKNOWN not in given_to.get("repository", UNKNOWN) and not given_to.get("path")
                step = step.unless(other, "checks another repository")
                here = step.but(origin=origin, position=position)
                yield from _step(files, item, here, known, folders[0] or folders[1], depth)


def _step(files: Files, item: Any, step: Step, known: _Values, folder: str, depth: int) -> Iterator[Step]:
    step = _enter(item, step, known)
    step = step.but(position=None) if step.reason else step
    known = known | {f"env.{name}": value for name, value in step.env.items()}
    action, given = lookup(item, ["uses"], str).partition("@")[0], _rendered(item, "with", known)
    if script := lookup(item, ["run"], str):
        step = step.inside(render(lookup(item, ["working-directory"], str) or folder, known))
        is_shell = re.match(r"$|bash|sh|pwsh|\$", lookup(item, ["shell"], str))
        yield step.but(script=render(script, known)) if is_shell else step.but(words=(f"({item['shell']} script)",))
    elif action.lower() in _ACTIONS:
        package, command, defaults = _ACTIONS[action.lower()]
        version = given.get("version", "").lstrip("v=")
        script = command.format_map({name: " ".join(value.split()) for name, value in (defaults | given).items()})
        yield step.but(script=script, requirements=(f"{package}=={version}",) if version else ())
    elif action.startswith("./") and depth < 4 and (found := files.find(action, "action.y*ml")):
        document = files.parsed(found[0], parse_yaml)
        known = {"github.workspace": TOP, "github.action_path": f"{TOP}/{action}"} | _inputs(document, given)
        for index, inner in enumerate(lookup(document, ["runs", "steps"], list)):
            yield from _step(files, inner, step.calls(found[0], f"step {index + 1}"), known, "", depth + 1)
    elif action and not _SET_UP.search(action):
        yield step.but(words=(action,))


def _enter(table: Any, step: Step, known: _Values) -> Step:
    """Applies the keys that workflows, jobs and steps share."""
    known = known | {f"env.{name}": value for name, value in step.env.items()}
    step = step.but(env=step.env | _rendered(table, "env", known))
    step = step.unless(is_false(lookup(table, ["if"], str), known), CONDITIONAL)
    return step.unless(render(lookup(table, ["continue-on-error"], str), known).lower() == "true", MAY_FAIL)


def is_false(condition: str, known: _Values) -> bool:
    """Whether it is false for every push and pull request, on Linux. What cannot be told is taken as true."""

    def term_is_false(term: str) -> bool:
        term = term.strip()
        if compared := re.fullmatch(r"([\w.-]+)\s*([=!])=\s*'?([^']*)'?", term):
            name, operator, value = compared.groups()
            if re.match(r"[a-z]+\.", value) and not term.endswith("'"):
                value = known.get(value, UNKNOWN)
            if name == "github.event_name":
                return operator == "=" and value not in ("push", "pull_request", "merge_group")
            actual = ({"runner.os": "Linux"} | known).get(name, UNKNOWN)
            return UNKNOWN not in actual + value and (actual.lower() == value.lower()) != (operator == "=")
        return known.get(term, term) in ("false", "failure()") or bool(
            re.match(r"(startsWith|contains).*'refs/tags", term)
        )

    condition = condition.strip().removeprefix("${{").removesuffix("}}")
    if re.search(r"(?<!\w)\(", condition):
        return False
    return all(any(map(term_is_false, option.split("&&"))) for option in condition.split("||"))


def matrix_rows(table: dict[str, Any]) -> list[_Values]:
    axes = {
        name: items for name, items in table.items() if isinstance(items, list) and name not in ("include", "exclude")
    }
    rows = (
        [dict(zip(axes, row, strict=True)) for row in islice(product(*axes.values()), _MAX_COMBINATIONS)]
        if axes
        else []
    )
    excluded = [each for each in lookup(table, ["exclude"], list) if isinstance(each, dict)]
    rows = [row for row in rows if not any(each.items() <= row.items() for each in excluded)]
    extras = [extra for extra in lookup(table, ["include"], list) if isinstance(extra, dict)]
    added = []
    for extra in extras:
        fitting = [row for row in rows if all(row[name] == extra[name] for name in extra.keys() & axes.keys())]
        added += [] if fitting else [extra]
        for row in fitting:
            row.update(extra)
    unset = {name: "" for extra in extras for name in extra}
    return [dict(_flattened("matrix", unset | row)) for row in rows + added or [{}]]


def _flattened(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}", inner)
    elif isinstance(value, str):
        yield name, render(value, {})


def _inputs(table: Any, given: _Values) -> _Values:
    defaults = {
        name: render(lookup(each, ["default"], str), {}) for name, each in lookup(table, ["inputs"], dict).items()
    }
    return {f"inputs.{name}": value for name, value in (defaults | given).items()}


def _rendered(table: Any, key: str, known: _Values) -> _Values:
    return {name: render(value, known) for name, value in variables(lookup(table, [key], dict)).items()}


def render(text: str, known: _Values) -> str:
    def value(match: re.Match[str]) -> str:
        options = (option.strip() for option in match[1].split("||"))
        found = (each[1:-1] if re.fullmatch(r"'[^']*'", each) else known.get(each, UNKNOWN) for each in options)
        return next(filter(None, found), "")

    return re.sub(r"\$\{\{(.*?)\}\}", value, text, flags=re.S)
