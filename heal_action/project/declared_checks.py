"""The checks that the project declares in pre-commit, its workflows, tox, nox, a Makefile or a justfile.

Each question names a word, and only the files that hold it are parsed. A malformed file declares nothing.
"""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from heal_action.core.memo import memoize
from heal_action.project.config_files import MalformedError, lookup, parse_ini, parse_yaml, read_text
from heal_action.project.project import Project
from heal_action.project.source import parse

PRE_COMMIT = ".pre-commit-config.yaml"
_WORKFLOWS = ".github/workflows/*.y*ml"


class Hook(NamedTuple):
    id: str
    repo: str
    args: tuple[str, ...]
    entry: str
    """The command of a local hook."""


def hooks(project: Project, *ids: str) -> list[Hook]:
    """The pre-commit hooks that have one of these ids."""
    return [hook for name in ids for hook in _declared(project, PRE_COMMIT, name, _hooks) if hook.id == name]


def commands(project: Project, word: str) -> list[str]:
    """The command lines that hold `word`, without comments. A workflow step that uses an action is its name."""
    scripts = [script for files, read in _COMMAND_READERS.items() for script in _declared(project, files, word, read)]
    lines = re.sub(r"#.*", "", "\n".join(scripts)).splitlines()
    return [line.strip() for line in lines if word in line]


def runs(project: Project, program: str, *arguments: str) -> bool:
    """Whether a command runs `program` with one of `arguments` first. A make target such as `ruff-format` counts."""
    pattern = re.compile(rf"\b{re.escape(program)}(?: +|-)(?:{'|'.join(map(re.escape, arguments))})(?!\w)")
    return any(map(pattern.search, commands(project, program)))


def uses(project: Project, *tools: str) -> bool:
    """Whether any hook or command names one of these tools."""
    for tool in tools:
        names = [f"{hook.id} {hook.repo}" for hook in _declared(project, PRE_COMMIT, tool, _hooks)]
        if re.search(rf"\b{re.escape(tool)}\b", "\n".join(names + commands(project, tool))):
            return True
    return False


def has_scheduled_workflow(project: Project) -> bool:
    return bool(_declared(project, _WORKFLOWS, "cron", _schedules))


def _declared(project: Project, files: str, word: str, read: Callable[[str], Iterator[Any]]) -> list[Any]:
    return [item for text in _texts(project, files) if word in text for item in _items(project, text, read)]


@memoize
def _texts(project: Project, files: str) -> list[str]:
    folders = dict.fromkeys([project.root, project.git.top if project.git else project.root])
    texts = []
    for path in sorted(path for folder in folders for path in folder.glob(files)):
        with suppress(MalformedError):
            texts.append(read_text(path))
    return texts


@memoize
def _items(project: Project, text: str, read: Callable[[str], Iterator[Any]]) -> list[Any]:
    try:
        return list(read(text))
    except MalformedError:
        return []


def _hooks(text: str) -> Iterator[Hook]:
    for repo in lookup(parse_yaml(text), ["repos"], list):
        for hook in lookup(repo, ["hooks"], list):
            args = tuple(word for word in lookup(hook, ["args"], list) if isinstance(word, str))
            yield Hook(lookup(hook, ["id"], str), lookup(repo, ["repo"], str), args, lookup(hook, ["entry"], str))


def _schedules(text: str) -> Iterator[object]:
    yield from lookup(parse_yaml(text), ["on", "schedule"], list)


def _hook_commands(text: str) -> Iterator[str]:
    return (" ".join([hook.entry, *hook.args]) for hook in _hooks(text) if hook.entry)


def _workflow_commands(text: str) -> Iterator[str]:
    for job in lookup(parse_yaml(text), ["jobs"], dict).values():
        for step in lookup(job, ["steps"], list):
            yield lookup(step, ["run"], str) or lookup(step, ["uses"], str)


def _tox_commands(text: str) -> Iterator[str]:
    for section in parse_ini(text).values():
        yield from (value for option, value in section.items() if option.startswith("commands"))


def _nox_commands(text: str) -> Iterator[str]:
    """The literal arguments of each `session.run`. The file is never run."""
    for node in ast.walk(parse(text) or ast.Pass()):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "run":
            yield " ".join(str(argument.value) for argument in node.args if isinstance(argument, ast.Constant))


def _lines(text: str) -> Iterator[str]:
    """All of them, since a recipe's command may be in a variable."""
    return iter(text.splitlines())


_COMMAND_READERS = {
    PRE_COMMIT: _hook_commands,
    _WORKFLOWS: _workflow_commands,
    "tox.ini": _tox_commands,
    "noxfile.py": _nox_commands,
    "Makefile": _lines,
    "justfile": _lines,
}
